# A script whose NIC flag reads a variable, beside a store container; capabilities only.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata: {name: engine}
spec:
  targetRef: {kind: StatefulSet, name: engine}
  topology: {preset: dgx-h100}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: engine}
spec:
  replicas: 1
  selector: {matchLabels: {app: engine}}
  template:
    metadata: {labels: {app: engine}}
    spec:
      hostNetwork: true
      containers:
        - name: store-numa0
          image: mooncake
          command: [numactl, -N0, mooncake_client]
        - name: sglang
          image: sglang
          command:
            - sh
            - -c
            - |
              ulimit -l unlimited
              python3 -m sglang.launch_server --tp-size 8 --host $POD_IP \
                --enable-hierarchical-cache --hicache-storage-backend mooncake \
                --disaggregation-mode decode --disaggregation-ib-device $IB_DEVICE_LIST
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: IB_DEVICE_LIST, value: $(RANKWIRE_GPU_DEVICES)}
            - {name: MOONCAKE_MASTER, value: "master:50051"}
          securityContext: {capabilities: {add: [IPC_LOCK, SYS_RESOURCE]}}
          resources: {limits: {nvidia.com/gpu: 8}}
