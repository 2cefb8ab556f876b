# SGLang on one DGX H100, with its KV cache in a Mooncake store. Each of the eight ranks finds its
# own NIC in MOONCAKE_DEVICE.
#
# Needs the weights on each node under /models, and a device plugin that offers rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: qwen
spec:
  targetRef:
    kind: StatefulSet
    name: qwen
  topology:
    preset: dgx-h100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: qwen
spec:
  serviceName: qwen
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: qwen
  template:
    metadata:
      labels:
        app: qwen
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
            - --enable-hierarchical-cache
            - --hicache-storage-backend=mooncake
            - --mooncake-ib-device=$(RANKWIRE_GPU_DEVICES)
          env:
            - name: MOONCAKE_MASTER
              value: mooncake-master:50051
            - name: MOONCAKE_GLOBAL_SEGMENT_SIZE
              value: 256gb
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
  name: qwen
spec:
  clusterIP: None
  selector:
    app: qwen
  ports:
    - name: http
      port: 30000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mooncake-master
spec:
  selector:
    matchLabels:
      app: mooncake-master
  template:
    metadata:
      labels:
        app: mooncake-master
    spec:
      containers:
        - name: master
          image: lmsysorg/sglang:v0.5.18
          # The master uses no GPU, but is linked to the driver's library. CUDA's stub stands in.
          command:
            - sh
            - -c
            - |
              ln -sf /usr/local/cuda/lib64/stubs/libcuda.so /tmp/libcuda.so.1
              LD_LIBRARY_PATH=/tmp:$LD_LIBRARY_PATH exec mooncake_master
          readinessProbe:
            tcpSocket:
              port: 50051
---
apiVersion: v1
kind: Service
metadata:
  name: mooncake-master
spec:
  selector:
    app: mooncake-master
  ports:
    - name: rpc
      port: 50051
