# A start script that detects NICs, fills only unset variables and passes its arguments on.
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata: {name: engine}
spec:
  targetRef: {kind: Deployment, name: engine}
  topology: {preset: dgx-h100}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: engine}
spec:
  replicas: 1
  selector: {matchLabels: {app: engine}}
  template:
    metadata: {labels: {app: engine}}
    spec:
      containers:
        - name: main
          image: vllm
          command:
            - /bin/bash
            - -c
            - |
              if [ "$DETECT_NICS" = true ]; then
                found=()
                for device in /sys/class/infiniband/mlx5_*; do
                  grep -q ACTIVE "$device/ports/1/state" && found+=("$(basename "$device")")
                done
                list=$(IFS=,; echo "${found[*]}")
                export NCCL_IB_HCA=${NCCL_IB_HCA:-$list}
                if [[ -z "${UCX_NET_DEVICES}" ]]; then
                  export UCX_NET_DEVICES="$list"
                fi
              fi
              eval "exec vllm serve /mnt/models --port 8000 $@"
            - --
          args: [--tensor-parallel-size, "8"]
          resources: {limits: {nvidia.com/gpu: 8, rdma/hca: 1}}
