# What the Git repository holds: both kinds of resource, each with pods that get literal values
# (8 GPUs) and pods that get the wrapper (2 GPUs).
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata: {name: target-whole}
spec:
  targetRef: {name: target-whole}
  topology: {preset: dgx-h100}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: target-whole
  labels: {release: first}
spec:
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: target-whole}
  template:
    metadata:
      labels: {app: target-whole}
    spec:
      serviceAccountName: default
      containers:
        - name: sglang
          image: sglang:test
          command: [python3, -m, sglang.launch_server]
          args: [--tp=8, --enable-hierarchical-cache, --hicache-storage-backend=mooncake]
          env: [{name: MOONCAKE_MASTER, value: "mooncake-master:50051"}]
          resources:
            limits: {nvidia.com/gpu: 8, rdma/ib: 1}
---
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata: {name: target-part}
spec:
  targetRef: {name: target-part}
  topology: {preset: dgx-h100}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: target-part
  labels: {release: first}
spec:
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: target-part}
  template:
    metadata:
      labels: {app: target-part}
    spec:
      serviceAccountName: default
      containers:
        - name: sglang
          image: sglang:test
          command: [python3, -m, sglang.launch_server]
          args: [--tp=2, --enable-hierarchical-cache, --hicache-storage-backend=mooncake]
          env: [{name: MOONCAKE_MASTER, value: "mooncake-master:50051"}]
          resources:
            limits: {nvidia.com/gpu: 2, rdma/ib: 1}
---
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata:
  name: selected
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
spec:
  selector:
    matchLabels: {model: selected}
  topology: {preset: dgx-h100}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: selected-whole
  labels: {release: first}
spec:
  selector:
    matchLabels: {app: selected-whole}
  template:
    metadata:
      labels: {app: selected-whole, model: selected}
    spec:
      serviceAccountName: default
      containers:
        - name: sglang
          image: sglang:test
          command: [python3, -m, sglang.launch_server]
          args: [--tp=8, --enable-hierarchical-cache, --hicache-storage-backend=mooncake]
          env: [{name: MOONCAKE_MASTER, value: "mooncake-master:50051"}]
          resources:
            limits: {nvidia.com/gpu: 8, rdma/ib: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: selected-part
  labels: {release: first}
spec:
  selector:
    matchLabels: {app: selected-part}
  template:
    metadata:
      labels: {app: selected-part, model: selected}
    spec:
      serviceAccountName: default
      containers:
        - name: sglang
          image: sglang:test
          command: [python3, -m, sglang.launch_server]
          args: [--tp=2, --enable-hierarchical-cache, --hicache-storage-backend=mooncake]
          env: [{name: MOONCAKE_MASTER, value: "mooncake-master:50051"}]
          resources:
            limits: {nvidia.com/gpu: 2, rdma/ib: 1}
