# Four TP2 instances that share nodes. Which GPUs a pod gets is known only once it is scheduled, so
# Rankwire's wrapper reads the node and chooses the NICs as each engine starts.
#
# Needs a Mooncake master at mooncake-master:50051 (see sglang-hicache.yaml), the weights on each
# node under /models, and a device plugin that offers rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: qwen-tp2
spec:
  targetRef:
    kind: StatefulSet
    name: qwen-tp2
  topology:
    discover: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: qwen-tp2
spec:
  serviceName: qwen-tp2
  replicas: 4
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: qwen-tp2
  template:
    metadata:
      labels:
        app: qwen-tp2
    spec:
      containers:
        - name: sglang
          image: lmsysorg/sglang:v0.5.18
          command: [python3, -m, sglang.launch_server]
          args:
            - --model-path=/models/Qwen3-32B
            - --host=0.0.0.0
            - --port=30000
            - --tp-size=2
            - --enable-hierarchical-cache
            - --hicache-storage-backend=mooncake
            - --mooncake-ib-device=$(RANKWIRE_GPU_DEVICES)
          env:
            - name: MOONCAKE_MASTER
              value: mooncake-master:50051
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
              nvidia.com/gpu: 2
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
  name: qwen-tp2
spec:
  clusterIP: None
  selector:
    app: qwen-tp2
  ports:
    - name: http
      port: 30000
