# Arithmetic, then exec, with a proxy as a sidecar and the user's own NIC choices.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata: {name: engine}
spec:
  targetRef: {kind: LeaderWorkerSet, name: engine}
  topology: {preset: dgx-h100}
  libraries: [UCX, NCCL, NVSHMEM, DeepEP]
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: engine}
spec:
  leaderWorkerTemplate:
    size: 2
    workerTemplate:
      spec:
        initContainers:
          - {name: proxy, image: proxy, restartPolicy: Always}
        containers:
          - name: vllm-worker
            image: vllm
            command: [/bin/bash, -c]
            args:
              - |
                # This pod's first replica.
                FIRST=$(( ${LWS_WORKER_INDEX:-0} * PER_POD ))
                exec vllm serve org/moe -tp "$TP" \
                  --data-parallel-size $((LWS_GROUP_SIZE * PER_POD)) \
                  --data-parallel-size-local $PER_POD --data-parallel-start-rank $FIRST \
                  --data-parallel-hybrid-lb --enable-expert-parallel \
                  --kv_transfer_config '{"kv_connector":"NixlConnector",
                                         "kv_role":"kv_both"}'
            env:
              - {name: TP, value: "1"}
              - {name: PER_POD, value: "8"}
              - {name: VLLM_ALL2ALL_BACKEND, value: deepep_low_latency}
              - {name: NCCL_IB_HCA, value: mlx5}
              - {name: DEEP_EP_DEVICE_TO_HCA_MAPPING, value: "0:mlx5_0:1"}
              - {name: BASH_ENV, value: /vendor/nccl.sh}
            resources: {limits: {nvidia.com/gpu: 8, rdma/roce_gdr: 1}}
