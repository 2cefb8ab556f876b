# vLLM prefill and decode under KServe, with the KV cache moved by NIXL over UCX. KServe writes the
# command, so the resource says what it will be. Leave KSERVE_INFER_ROCE unset: Rankwire does its job.
#
# Needs KServe's LLMInferenceService controller, Rankwire's operator with admission on, and a device
# plugin that offers rdma/ib.
# Apply the InferenceTopology first: pods that exist already are not changed.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: llama
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: llama}
  engine: vLLM
  tensorParallelSize: 8
  topology: {preset: dgx-h100}
---
apiVersion: serving.kserve.io/v1alpha2
kind: LLMInferenceService
metadata:
  name: llama
spec:
  model:
    uri: pvc://models/Llama-3.3-70B-Instruct
    name: llama
  router: {route: {}, scheduler: {}}
  replicas: 1
  parallelism: {tensor: 8}
  template: &wholeNode
    containers:
      - name: main
        env:
          - name: VLLM_ADDITIONAL_ARGS
            value: >-
              --kv-transfer-config '{"kv_connector":"NixlConnector","kv_role":"kv_both"}'
          - name: VLLM_NIXL_SIDE_CHANNEL_HOST
            valueFrom: {fieldRef: {fieldPath: status.podIP}}
        resources:
          limits: {nvidia.com/gpu: 8, rdma/ib: 1}
        securityContext:
          capabilities: {add: [IPC_LOCK]}
  prefill:
    replicas: 1
    parallelism: {tensor: 8}
    template: *wholeNode
