# The size comes from a variable that another controller adds; RDMA by a host mount.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata: {name: engine}
spec:
  targetRef: {kind: LeaderWorkerSet, name: engine}
  topology: {preset: dgx-h100}
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: engine}
spec:
  leaderWorkerTemplate:
    size: 2
    workerTemplate:
      spec:
        hostNetwork: true
        containers:
          - name: ome-container
            image: sglang
            command: [python3, -m, sglang.launch_server, --tp-size, $(PARALLELISM_SIZE), --nnodes, $(LWS_GROUP_SIZE)]
            envFrom: [{secretRef: {name: token}}]
            volumeMounts: [{name: ib, mountPath: /dev/infiniband}]
            resources: {limits: {nvidia.com/gpu: 8}}
        volumes: [{name: ib, hostPath: {path: /dev/infiniband}}]
