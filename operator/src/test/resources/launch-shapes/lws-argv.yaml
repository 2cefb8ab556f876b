# Argv with LeaderWorkerSet's variables, a literal NIC flag and an NCCL exclusion list.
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
          - name: sglang
            image: sglang
            command: [python3, -m, sglang.launch_server, --tp, "16", --nnodes, $(LWS_GROUP_SIZE),
                      --node-rank, $(LWS_WORKER_INDEX), --dist-init-addr, "$(LWS_LEADER_ADDRESS):5000",
                      --disaggregation-mode, prefill, --disaggregation-ib-device, "mlx5_0,mlx5_1"]
            env:
              - {name: NCCL_IB_HCA, value: "^=mlx5_1,mlx5_2"}
              - {name: NCCL_IB_GID_INDEX, value: "3"}
            securityContext: {privileged: true}
            resources: {limits: {nvidia.com/gpu: 8}}
