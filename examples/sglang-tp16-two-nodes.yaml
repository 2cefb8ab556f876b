# One SGLang instance over two DGX H100 nodes, with its KV cache in a Mooncake store.
# The second pod's ranks look up keys 8 to 15 of MOONCAKE_DEVICE.
#
# Needs a Mooncake master at mooncake-master:50051 (see sglang-hicache.yaml), the weights on each
# node under /models, and the RDMA shared device plugin offering rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: deepseek
spec:
  targetRef:
    kind: StatefulSet
    name: deepseek
  tensorParallelSize: 16  # optional: checked against the command's --tp-size
  topology:
    preset: dgx-h100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: deepseek
spec:
  serviceName: deepseek-ranks
  replicas: 2
  # Neither pod is ready until both run.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: deepseek
  template:
    metadata:
      labels:
        app: deepseek
    spec:
      containers:
        - name: sglang
          image: lmsysorg/sglang:v0.5.18
          command: [python3, -m, sglang.launch_server]
          args:
            - --model-path=/models/DeepSeek-R1
            - --trust-remote-code
            - --tp-size=16
            - --nnodes=2
            - --node-rank=$(POD_INDEX)
            - --dist-init-addr=deepseek-0.deepseek-ranks:5000
            - --host=0.0.0.0
            - --port=30000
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
          ports:
            - name: http
              containerPort: 30000
          # On the second node, SGLang answers /health once its ranks have loaded.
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
  name: deepseek-ranks
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: deepseek
---
# Only the first pod serves requests.
apiVersion: v1
kind: Service
metadata:
  name: deepseek
spec:
  selector:
    app: deepseek
    apps.kubernetes.io/pod-index: "0"
  ports:
    - name: http
      port: 30000
