# SGLang under a RoleBasedGroup: prefill on one node, and decode over two. One resource covers both.
#
# Needs RoleBasedGroup's controller, Rankwire's operator with admission on, a router in front of the
# two roles, and a device plugin that offers rdma/ib.
# Apply the InferenceTopology first: pods that exist already are not changed.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: glm
spec:
  selector:
    matchLabels: {rbg.workloads.x-k8s.io/group-name: glm}
  topology: {preset: dgx-h100}
---
apiVersion: workloads.x-k8s.io/v1alpha2
kind: RoleBasedGroup
metadata:
  name: glm
spec:
  roleTemplates:
    - name: whole-node
      template:
        spec:
          containers:
            - name: sglang
              image: lmsysorg/sglang:v0.5.18
              command: [python3, -m, sglang.launch_server]
              resources:
                limits: {nvidia.com/gpu: 8, rdma/ib: 1}
              securityContext:
                capabilities: {add: [IPC_LOCK]}
              volumeMounts:
                - {name: shm, mountPath: /dev/shm}
          volumes:
            - {name: shm, emptyDir: {medium: Memory}}
  roles:
    - name: prefill
      replicas: 1
      standalonePattern:
        templateRef:
          name: whole-node
          patch:
            spec:
              containers:
                - name: sglang
                  args:
                    - --model-path=zai-org/GLM-4.5-FP8
                    - --host=0.0.0.0
                    - --tp-size=8
                    - --disaggregation-mode=prefill
                    - --disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)
    - name: decode
      replicas: 1
      leaderWorkerPattern:
        size: 2
        templateRef:
          name: whole-node
          patch:
            spec:
              containers:
                - name: sglang
                  args:
                    - --model-path=zai-org/GLM-4.5-FP8
                    - --host=0.0.0.0
                    - --tp-size=16
                    - --dp-size=2
                    - --enable-dp-attention
                    - --nnodes=$(RBG_LWP_GROUP_SIZE)
                    - --node-rank=$(RBG_LWP_WORKER_INDEX)
                    - --dist-init-addr=$(RBG_LWP_LEADER_ADDRESS):5000
                    - --disaggregation-mode=decode
                    - --disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)
