# vLLM with its all-reduce on UCC, and each worker's UCX on its own GPU's NIC.
#
# Only the UCC fork of vLLM reads VLLM_USE_UCC, and it needs a PyTorch built with UCC. Build that
# image yourself (see docs/vllm.md) and put its name below.
#
# Needs the weights on each node under /models, and a device plugin that offers rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: llama-ucc
spec:
  targetRef:
    kind: StatefulSet
    name: llama-ucc
  ucc:
    vllmAllReduce: true
  perRankEnv: PythonHook
  fabric:
    rails: Routed  # any NIC reaches any other, which one NIC for each rank needs
  topology:
    preset: dgx-h100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: llama-ucc
spec:
  serviceName: llama-ucc
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: llama-ucc
  template:
    metadata:
      labels:
        app: llama-ucc
    spec:
      containers:
        - name: vllm
          image: vllm-ucc:local
          command: [vllm, serve]
          args:
            - /models/Llama-3.3-70B-Instruct
            - --tensor-parallel-size=8
          env:
            # The hook's folder. If the image sets PYTHONPATH, add its folders after this one.
            - name: PYTHONPATH
              value: /opt/rankwire/python
          ports:
            - name: http
              containerPort: 8000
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
  name: llama-ucc
spec:
  clusterIP: None
  selector:
    app: llama-ucc
  ports:
    - name: http
      port: 8000
