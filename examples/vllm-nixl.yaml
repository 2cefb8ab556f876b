# vLLM prefill and decode on a DGX H100 each, with the KV cache moved by NIXL over UCX. The hook
# gives each worker a UCX_NET_DEVICES with its own GPU's NIC.
#
# Needs a proxy that sends each request to both Services, the weights on each node under /models,
# and a device plugin that offers rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: nixl-prefill
spec:
  targetRef:
    kind: StatefulSet
    name: nixl-prefill
  perRankEnv: PythonHook
  fabric:
    rails: Routed  # any NIC reaches any other, which one NIC for each rank needs
  topology:
    preset: dgx-h100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nixl-prefill
spec:
  serviceName: nixl-prefill
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: nixl-prefill
  template:
    metadata:
      labels:
        app: nixl-prefill
    spec:
      containers:
        - name: vllm
          image: vllm/vllm-openai:v0.27.1
          command: [vllm, serve]
          args:
            - /models/Llama-3.3-70B-Instruct
            - --tensor-parallel-size=8
            - --kv-transfer-config
            - '{"kv_connector":"NixlConnector","kv_role":"kv_producer"}'
          env:
            - name: VLLM_NIXL_SIDE_CHANNEL_HOST
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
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
  name: nixl-prefill
spec:
  clusterIP: None
  selector:
    app: nixl-prefill
  ports:
    - name: http
      port: 8000
---
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: nixl-decode
spec:
  targetRef:
    kind: StatefulSet
    name: nixl-decode
  perRankEnv: PythonHook
  fabric:
    rails: Routed  # any NIC reaches any other, which one NIC for each rank needs
  topology:
    preset: dgx-h100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nixl-decode
spec:
  serviceName: nixl-decode
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: nixl-decode
  template:
    metadata:
      labels:
        app: nixl-decode
    spec:
      containers:
        - name: vllm
          image: vllm/vllm-openai:v0.27.1
          command: [vllm, serve]
          args:
            - /models/Llama-3.3-70B-Instruct
            - --tensor-parallel-size=8
            - --kv-transfer-config
            - '{"kv_connector":"NixlConnector","kv_role":"kv_consumer"}'
          env:
            - name: VLLM_NIXL_SIDE_CHANNEL_HOST
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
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
  name: nixl-decode
spec:
  clusterIP: None
  selector:
    app: nixl-decode
  ports:
    - name: http
      port: 8000
