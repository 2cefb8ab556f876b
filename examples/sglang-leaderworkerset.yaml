# Two TP16 instances as a LeaderWorkerSet, each a leader and a worker on DGX H100 nodes.
#
# Needs the LeaderWorkerSet controller, a Mooncake master at mooncake-master:50051 (see sglang-
# hicache.yaml), the weights on each node under /models, and a device plugin that offers rdma/ib.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: deepseek-lws
spec:
  targetRef:
    kind: LeaderWorkerSet
    name: deepseek-lws
  topology:
    preset: dgx-h100
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: deepseek-lws
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 2
    restartPolicy: RecreateGroupOnPodRestart
    # With no leaderTemplate, this one serves the leader too.
    workerTemplate:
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
              - --nnodes=$(LWS_GROUP_SIZE)
              - --node-rank=$(LWS_WORKER_INDEX)
              - --dist-init-addr=$(LWS_LEADER_ADDRESS):5000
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
# Only leaders serve requests.
apiVersion: v1
kind: Service
metadata:
  name: deepseek-lws-leaders
spec:
  selector:
    leaderworkerset.sigs.k8s.io/name: deepseek-lws
    leaderworkerset.sigs.k8s.io/worker-index: "0"
  ports:
    - name: http
      port: 30000
