# Prefill and decode on a DGX H100 each, with the KV cache moved by Mooncake. SGLang takes these
# NICs from a flag, so the command refers to the injected RANKWIRE_GPU_DEVICES.
#
# Needs the weights on each node under /models, and a device plugin that offers rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: prefill
spec:
  targetRef:
    kind: StatefulSet
    name: prefill
  topology:
    preset: dgx-h100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: prefill
spec:
  serviceName: prefill
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: prefill
  template:
    metadata:
      labels:
        app: prefill
    spec:
      containers:
        - name: sglang
          image: lmsysorg/sglang:v0.5.18
          command: [python3, -m, sglang.launch_server]
          args:
            - --model-path=/models/Qwen3-235B-A22B
            - --host=0.0.0.0
            - --port=30000
            - --tp-size=8
            - --disaggregation-mode=prefill
            - --disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)
          ports:
            - name: http
              containerPort: 30000
          readinessProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 15
            timeoutSeconds: 10
          resources:
            limits:
              nvidia.com/gpu: 8
              rdma/ib: 1
          securityContext:
            capabilities:
              add: [IPC_LOCK]
          volumeMounts:
            - name: models
              mountPath: /models
              readOnly: true
            - name: shm
              mountPath: /dev/shm
      volumes:
        - name: models
          hostPath:
            path: /models
        - name: shm
          emptyDir:
            medium: Memory
---
apiVersion: v1
kind: Service
metadata:
  name: prefill
spec:
  clusterIP: None
  selector:
    app: prefill
  ports:
    - name: http
      port: 30000
---
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: decode
spec:
  targetRef:
    kind: StatefulSet
    name: decode
  topology:
    preset: dgx-h100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: decode
spec:
  serviceName: decode
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: decode
  template:
    metadata:
      labels:
        app: decode
    spec:
      containers:
        - name: sglang
          image: lmsysorg/sglang:v0.5.18
          command: [python3, -m, sglang.launch_server]
          args:
            - --model-path=/models/Qwen3-235B-A22B
            - --host=0.0.0.0
            - --port=30000
            - --tp-size=8
            - --disaggregation-mode=decode
            - --disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)
          ports:
            - name: http
              containerPort: 30000
          readinessProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 15
            timeoutSeconds: 10
          resources:
            limits:
              nvidia.com/gpu: 8
              rdma/ib: 1
          securityContext:
            capabilities:
              add: [IPC_LOCK]
          volumeMounts:
            - name: models
              mountPath: /models
              readOnly: true
            - name: shm
              mountPath: /dev/shm
      volumes:
        - name: models
          hostPath:
            path: /models
        - name: shm
          emptyDir:
            medium: Memory
---
apiVersion: v1
kind: Service
metadata:
  name: decode
spec:
  clusterIP: None
  selector:
    app: decode
  ports:
    - name: http
      port: 30000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: router
spec:
  selector:
    matchLabels:
      app: router
  template:
    metadata:
      labels:
        app: router
    spec:
      containers:
        - name: router
          image: lmsysorg/sglang:v0.5.18
          command: [python3, -m, sglang_router.launch_router]
          args:
            - --pd-disaggregation
            - --prefill
            - http://prefill-0.prefill:30000
            - "8998"
            - --decode
            - http://decode-0.decode:30000
            - --host=0.0.0.0
            - --port=30000
---
apiVersion: v1
kind: Service
metadata:
  name: router
spec:
  selector:
    app: router
  ports:
    - name: http
      port: 30000
