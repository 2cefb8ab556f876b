# Mooncake configured by a file, which wins over MOONCAKE_DEVICE. Applied as it is, each pod fills
# in device_name in a copy as it starts. To fill in the ConfigMap itself:
#
#   rankwire render -f sglang-config-file.yaml | kubectl apply -f -
#
# With --mooncake-ib-device, the store shares the transfer engine and with it the pod's address, so
# the file needs no local_hostname.
#
# Needs a Mooncake master at mooncake-master:50051 (see sglang-hicache.yaml), the weights on each
# node under /models, and a device plugin that offers rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: qwen-file
spec:
  targetRef:
    kind: StatefulSet
    name: qwen-file
  topology:
    preset: dgx-h100
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: qwen-file-mooncake
data:
  mooncake.json: |
    {
      "master_server_address": "mooncake-master:50051",
      "metadata_server": "P2PHANDSHAKE",
      "protocol": "rdma",
      "global_segment_size": "256gb"
    }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: qwen-file
spec:
  serviceName: qwen-file
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: qwen-file
  template:
    metadata:
      labels:
        app: qwen-file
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
            - name: SGLANG_HICACHE_MOONCAKE_CONFIG_PATH
              value: /etc/mooncake/mooncake.json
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
            - name: mooncake
              mountPath: /etc/mooncake
              readOnly: true
      volumes:
        - name: models
          hostPath:
            path: /models
        - name: shm
          emptyDir:
            medium: Memory
        - name: mooncake
          configMap:
            name: qwen-file-mooncake
---
apiVersion: v1
kind: Service
metadata:
  name: qwen-file
spec:
  clusterIP: None
  selector:
    app: qwen-file
  ports:
    - name: http
      port: 30000
