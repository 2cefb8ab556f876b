# DP attention over two DGX H100 nodes: four attention groups of four ranks. A rank looks up its
# place in its group, which two GPUs of a node share, so the hook gives each its own MOONCAKE_DEVICE.
# DeepEP's expert traffic goes over NVSHMEM.
#
# Needs a Mooncake master at mooncake-master:50051 (see sglang-hicache.yaml), the weights on each
# node under /models, and a device plugin that offers rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: deepseek-dp
spec:
  targetRef:
    kind: StatefulSet
    name: deepseek-dp
  perRankEnv: PythonHook
  fabric:
    rails: Routed  # any NIC reaches any other, which one NIC for each rank needs
  topology:
    preset: dgx-h100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: deepseek-dp
spec:
  serviceName: deepseek-dp-ranks
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: deepseek-dp
  template:
    metadata:
      labels:
        app: deepseek-dp
    spec:
      containers:
        - name: sglang
          image: lmsysorg/sglang:v0.5.18
          command: [python3, -m, sglang.launch_server]
          args:
            - --model-path=/models/DeepSeek-R1
            - --host=0.0.0.0
            - --port=30000
            - --trust-remote-code
            - --tp-size=16
            - --dp-size=4
            - --enable-dp-attention
            - --moe-a2a-backend=deepep
            - --nnodes=2
            - --node-rank=$(POD_INDEX)
            - --dist-init-addr=deepseek-dp-0.deepseek-dp-ranks:5000
            - --enable-hierarchical-cache
            - --hicache-storage-backend=mooncake
            - --mooncake-ib-device=$(RANKWIRE_GPU_DEVICES)
          env:
            - name: POD_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
            - name: MOONCAKE_MASTER
              value: mooncake-master:50051
            - name: PYTHONPATH
              value: /opt/rankwire/python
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
# The ranks find each other through this Service before they are ready.
apiVersion: v1
kind: Service
metadata:
  name: deepseek-dp-ranks
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: deepseek-dp
---
# Only the first pod serves requests.
apiVersion: v1
kind: Service
metadata:
  name: deepseek-dp
spec:
  selector:
    app: deepseek-dp
    apps.kubernetes.io/pod-index: "0"
  ports:
    - name: http
      port: 30000
