# A leader that starts Ray and then vLLM, and a worker that only joins Ray.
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
    leaderTemplate:
      spec:
        containers:
          - name: vllm
            image: vllm
            command: [sh, -c, "ray start --head; vllm serve m -tp 8 -pp 2 --distributed-executor-backend ray"]
            resources: {limits: {nvidia.com/gpu: 8, rdma/shared_ib: 1}}
    workerTemplate:
      spec:
        containers:
          - name: vllm
            image: vllm
            command: [sh, -c, "ray start --block --address $(LWS_LEADER_ADDRESS):6379"]
            resources: {limits: {nvidia.com/gpu: 8, rdma/shared_ib: 1}}
