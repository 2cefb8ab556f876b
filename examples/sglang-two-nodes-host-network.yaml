# TP16 on two DGX H100 nodes with no RDMA device plugin: privileged pods on the host's network,
# started by a shell script. The pods start in order, so they must have no readiness probe: the
# first would wait for the second, and the second for the first to be ready.
#
# Needs the weights on each node under /models.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: llama
spec:
  targetRef:
    kind: StatefulSet
    name: llama
  topology:
    preset: dgx-h100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: llama
spec:
  serviceName: llama-ranks
  replicas: 2
  selector:
    matchLabels:
      app: llama
  template:
    metadata:
      labels:
        app: llama
    spec:
      hostNetwork: true
      hostIPC: true
      dnsPolicy: ClusterFirstWithHostNet
      containers:
        - name: sglang
          image: lmsysorg/sglang:v0.5.18
          command: [/bin/bash, -c]
          args:
            - |
              exec python3 -m sglang.launch_server \
                --model-path /models/Llama-3.1-405B-Instruct \
                --tp 16 --nnodes 2 --node-rank "$POD_INDEX" \
                --dist-init-addr llama-0.llama-ranks:5000 \
                --host 0.0.0.0 --port 30000
          env:
            - name: POD_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
          resources:
            limits:
              nvidia.com/gpu: 8
          securityContext:
            privileged: true
          volumeMounts:
            - name: models
              mountPath: /models
              readOnly: true
      volumes:
        - name: models
          hostPath:
            path: /models
---
# The ranks find each other through this Service before they are ready.
apiVersion: v1
kind: Service
metadata:
  name: llama-ranks
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: llama
---
# Only the first pod serves requests.
apiVersion: v1
kind: Service
metadata:
  name: llama
spec:
  selector:
    app: llama
    apps.kubernetes.io/pod-index: "0"
  ports:
    - name: http
      port: 30000
