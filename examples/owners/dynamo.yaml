# SGLang prefill and decode under Dynamo. Prefill has half a node, so its pods get the wrapper;
# decode has a whole node, so its pods get their values written in.
#
# Needs Dynamo's operator, Rankwire's with admission on, and a device plugin that offers rdma/ib.
# Apply the InferenceTopology first: pods that exist already are not changed.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: qwen
spec:
  selector:
    matchLabels: {nvidia.com/dynamo-graph-deployment-name: qwen}
  topology: {preset: dgx-h100}
---
apiVersion: nvidia.com/v1beta1
kind: DynamoGraphDeployment
metadata:
  name: qwen
spec:
  components:
    - name: frontend
      type: frontend
      replicas: 1
      podTemplate:
        spec:
          containers:
            - name: main
              image: &image registry.example.com/sglang-runtime:1.3.0
    - name: prefill
      type: prefill
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: main
              image: *image
              command: [python3, -m, dynamo.sglang]
              args:
                - --model-path=Qwen/Qwen3-32B
                - --tp-size=4
                - --host=0.0.0.0
                - --disaggregation-mode=prefill
                - --disaggregation-transfer-backend=mooncake
                - --disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)
              resources:
                limits: {nvidia.com/gpu: 4, rdma/ib: 1}
              securityContext:
                capabilities: {add: [IPC_LOCK]}
    - name: decode
      type: decode
      replicas: 1
      podTemplate:
        spec:
          containers:
            - name: main
              image: *image
              command: [python3, -m, dynamo.sglang]
              args:
                - --model-path=Qwen/Qwen3-32B
                - --tp-size=8
                - --host=0.0.0.0
                - --disaggregation-mode=decode
                - --disaggregation-transfer-backend=mooncake
                - --disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)
              resources:
                limits: {nvidia.com/gpu: 8, rdma/ib: 1}
              securityContext:
                capabilities: {add: [IPC_LOCK]}
