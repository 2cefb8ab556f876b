# vLLM with wide expert parallelism, in the form that llm-d's guides use: a DisaggregatedSet, with
# prefill on one node and decode over two. The decode size is read from the shell's arithmetic.
#
# Needs the LeaderWorkerSet and DisaggregatedSet controllers, llm-d's router and its sidecar for
# decode (left out here), Rankwire's operator with admission on, and a device plugin for rdma/ib.
# Apply the InferenceTopology first: pods that exist already are not changed.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: qwen-moe
spec:
  selector:
    matchLabels: {llm-d.ai/model: qwen-moe}
  topology: {preset: dgx-h200}
---
apiVersion: disaggregatedset.x-k8s.io/v1
kind: DisaggregatedSet
metadata:
  name: qwen-moe
spec:
  roles:
    - name: prefill
      spec:
        replicas: 1
        leaderWorkerTemplate:
          size: 1
          workerTemplate:
            metadata:
              labels: {llm-d.ai/model: qwen-moe, llm-d.ai/role: prefill}
            spec: &wholeNode
              containers:
                - name: vllm
                  image: registry.example.com/llm-d-cuda:v0.9.0
                  command: [bash, -c]
                  args:
                    - |
                      exec vllm serve Qwen/Qwen3-235B-A22B-FP8 \
                        --enable-expert-parallel --all2all-backend deepep_low_latency \
                        --data-parallel-size $((LWS_GROUP_SIZE * 8)) \
                        --data-parallel-size-local 8 \
                        --data-parallel-start-rank "$((LWS_WORKER_INDEX * 8))" \
                        --data-parallel-address "$LWS_LEADER_ADDRESS" \
                        --data-parallel-hybrid-lb \
                        --kv-transfer-config '{"kv_connector":"NixlConnector","kv_role":"kv_both"}'
                  env:
                    - name: VLLM_NIXL_SIDE_CHANNEL_HOST
                      valueFrom: {fieldRef: {fieldPath: status.podIP}}
                  resources:
                    limits: {nvidia.com/gpu: 8, rdma/ib: 1}
                  securityContext:
                    capabilities: {add: [IPC_LOCK]}
                  volumeMounts:
                    - {name: shm, mountPath: /dev/shm}
              volumes:
                - {name: shm, emptyDir: {medium: Memory}}
    - name: decode
      spec:
        replicas: 1
        leaderWorkerTemplate:
          size: 2
          workerTemplate:
            metadata:
              labels: {llm-d.ai/model: qwen-moe, llm-d.ai/role: decode}
            spec: *wholeNode
