# SGLang over two nodes of eight AMD MI300X, with a RoCE NIC beside each GPU. NIC names and the
# fabric's traffic class differ by site: replace them, or use what rankwire import --this-host prints.
#
# Needs a Mooncake master at mooncake-master:50051 (see sglang-hicache.yaml), the weights on each
# node under /models, and a device plugin that offers rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: deepseek-amd
spec:
  targetRef:
    kind: StatefulSet
    name: deepseek-amd
  libraries: [Mooncake, UCC, UCX, NCCL, MoRI, FBGEMM]
  fabric:
    trafficClass: 104
    tcpInterface: eth0
  topology:
    vendor: AMD
    architecture: gfx942
    gpus:  # as HIP numbers them, which need not be the order of rocm-smi or lspci
      - nics: [bnxt_re0]
      - nics: [bnxt_re1]
      - nics: [bnxt_re2]
      - nics: [bnxt_re3]
      - nics: [bnxt_re4]
      - nics: [bnxt_re5]
      - nics: [bnxt_re6]
      - nics: [bnxt_re7]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: deepseek-amd
spec:
  serviceName: deepseek-amd-ranks
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: deepseek-amd
  template:
    metadata:
      labels:
        app: deepseek-amd
    spec:
      hostNetwork: true  # RoCE needs an address on the fabric
      dnsPolicy: ClusterFirstWithHostNet
      containers:
        - name: sglang
          image: lmsysorg/sglang:v0.5.18-rocm700-mi30x
          command: [python3, -m, sglang.launch_server]
          args:
            - --model-path=/models/DeepSeek-R1
            - --host=0.0.0.0
            - --port=30000
            - --trust-remote-code
            - --tp-size=16
            - --nnodes=2
            - --node-rank=$(POD_INDEX)
            - --dist-init-addr=deepseek-amd-0.deepseek-amd-ranks:5000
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
          readinessProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 15
            timeoutSeconds: 10
          resources:
            limits:
              amd.com/gpu: 8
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
  name: deepseek-amd-ranks
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: deepseek-amd
---
# Only the first pod serves requests.
apiVersion: v1
kind: Service
metadata:
  name: deepseek-amd
spec:
  selector:
    app: deepseek-amd
    apps.kubernetes.io/pod-index: "0"
  ports:
    - name: http
      port: 30000
