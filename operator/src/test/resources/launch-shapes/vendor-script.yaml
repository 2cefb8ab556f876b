# A sourced vendor script, an installer, a network sidecar and GPUs by claim.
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
      resourceClaims: [{name: devices, resourceClaimTemplateName: gpus-and-nics}]
      initContainers:
        - {name: installer, image: nccl-plugin}
      containers:
        - {name: network-daemon, image: daemon}
        - name: serving
          image: sglang
          command: [bash, -c, "source /vendor/set_nccl_env.sh && sglang serve --tp 8"]
          resources: {claims: [{name: devices}]}
