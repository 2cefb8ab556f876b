# Two GPU workers under KubeRay, for an engine that a Ray job or Ray Serve starts later. Their
# command is only `ray start`, so they get lists of the node's compute NICs, and no map by rank.
#
# Needs KubeRay's operator, Rankwire's with admission on, and a device plugin that offers rdma/ib.
# Apply the InferenceTopology first: pods that exist already are not changed.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: ray-llm
spec:
  selector:
    matchLabels: {ray.io/cluster: ray-llm, ray.io/group: gpu}
  libraries: [NCCL, UCX]
  topology: {preset: dgx-h100}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: ray-llm
spec:
  headGroupSpec:
    rayStartParams: {num-gpus: "0"}
    template:
      spec:
        containers:
          - name: head
            image: &image rayproject/ray-llm:2.52.0-py311-cu128
            resources:
              limits: {cpu: 4, memory: 16Gi}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 2
      maxReplicas: 2
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: *image
              resources:
                limits: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, rdma/ib: 1}
              securityContext:
                capabilities: {add: [IPC_LOCK]}
