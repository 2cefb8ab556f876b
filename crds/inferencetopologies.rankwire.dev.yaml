# Generated from the resource types by hack/generate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inferencetopologies.rankwire.dev
spec:
  group: rankwire.dev
  scope: Namespaced
  names:
    kind: InferenceTopology
    plural: inferencetopologies
    singular: inferencetopology
    shortNames:
    - itopo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Target
      type: string
      jsonPath: .status.target
    - name: Up-to-date
      type: string
      jsonPath: .status.podsUpToDate
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Warnings
      type: integer
      jsonPath: .status.warningCount
    - name: Delivery
      type: string
      jsonPath: .status.delivery
      priority: 1
    - name: Rollout
      type: string
      jsonPath: .status.conditions[?(@.type=="RolledOut")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: Gives every rank of an SGLang or vLLM workload the RDMA NICs nearest its GPU.
        required:
        - spec
        properties:
          spec:
            properties:
              targetRef:
                description: The workload to inject. Immutable. Give this or selector.
                properties:
                  kind:
                    default: StatefulSet
                    description: The workload's kind.
                    enum:
                    - Deployment
                    - LeaderWorkerSet
                    - StatefulSet
                    type: string
                  name:
                    description: The workload's name, in this namespace.
                    pattern: ^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$
                    type: string
                  containers:
                    description: The engine containers. By default those with GPUs that start an engine, else the only one with GPUs.
                    items:
                      type: string
                      pattern: ^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                    maxItems: 8
                    minItems: 1
                    type: array
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: targetRef is immutable; create another InferenceTopology for another target
                  rule: self == oldSelf
              selector:
                description: The pods to inject as they are created, whoever owns them. Give this or targetRef.
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                      pattern: ^[A-Za-z0-9_.-]{0,63}$
                    description: Labels that a pod must have.
                    maxProperties: 16
                    type: object
                  matchExpressions:
                    description: Conditions that a pod's labels must meet.
                    items:
                      properties:
                        key:
                          description: The label.
                          pattern: ^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: How it is compared.
                          enum:
                          - DoesNotExist
                          - Exists
                          - In
                          - NotIn
                          type: string
                        values:
                          description: The values, for In and NotIn.
                          items:
                            type: string
                            pattern: ^[A-Za-z0-9_.-]{0,63}$
                          maxItems: 64
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    maxItems: 16
                    type: array
                  containers:
                    description: The engine containers. By default those with GPUs that start an engine, else the only one with GPUs.
                    items:
                      type: string
                      pattern: ^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                    maxItems: 8
                    minItems: 1
                    type: array
                type: object
              engine:
                description: The inference server. Read from the command. A value given here is checked against it, and serves where the command hides or omits it.
                enum:
                - SGLang
                - vLLM
                type: string
              tensorParallelSize:
                description: The engine's --tp-size or --tensor-parallel-size. Read from the command. A value given here is checked against it, and serves where the command hides or omits it.
                maximum: 1024
                minimum: 1
                type: integer
              pipelineParallelSize:
                description: The engine's --pp-size or --pipeline-parallel-size. Read from the command. A value given here is checked against it, and serves where the command hides or omits it.
                maximum: 128
                minimum: 1
                type: integer
              dataParallelSize:
                description: The engine's --dp-size or --data-parallel-size. Read from the command. A value given here is checked against it, and serves where the command hides or omits it.
                maximum: 1024
                minimum: 1
                type: integer
              contextParallelSize:
                description: SGLang's attention context-parallel size, or vLLM's prefill context-parallel size. Read from the command. A value given here is checked against it, and serves where the command hides or omits it.
                maximum: 1024
                minimum: 1
                type: integer
              dataParallelAttention:
                description: SGLang's --enable-dp-attention, which changes the key that a rank looks up in device_name. Read from the command. A value given here is checked against it, and serves where the command hides or omits it.
                type: boolean
              gpusPerPod:
                description: How many of each engine container's GPUs run ranks. By default all that it has, by limit or by claim.
                maximum: 64
                minimum: 1
                type: integer
              topology:
                description: 'The node''s GPUs and NICs: exactly one of gpus, preset, dump, nodeTopologies and discover.'
                properties:
                  gpus:
                    description: 'The node''s GPUs in nvidia-smi order, or as HIP numbers them: all with nics, or all with links.'
                    items:
                      properties:
                        nics:
                          description: This GPU's NICs, used as given.
                          items:
                            type: string
                            pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$
                          maxItems: 128
                          minItems: 1
                          type: array
                        links:
                          additionalProperties:
                            enum:
                            - NODE
                            - PHB
                            - PIX
                            - PXB
                            - SYS
                            type: string
                          description: The distance to each NIC, by name; the planner chooses. A NIC that is not listed is never chosen for this GPU.
                          maxProperties: 128
                          type: object
                        pci:
                          description: The GPU's PCI address.
                          pattern: ^(?:([0-9a-fA-F]{4,8}):)?([0-9a-fA-F]{2}):([0-9a-fA-F]{2})[.]([0-7])$
                          type: string
                        numa:
                          description: The GPU's NUMA node.
                          maximum: 1023
                          minimum: 0
                          type: integer
                      type: object
                      x-kubernetes-validations:
                      - message: a NIC name may have only letters, digits, _, . and -
                        rule: '!has(self.links) || self.links.all(name, name.matches(''^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$''))'
                    maxItems: 64
                    minItems: 1
                    type: array
                  preset:
                    description: A bundled machine, such as dgx-h100.
                    pattern: ^[a-z0-9][a-z0-9.-]{0,62}$
                    type: string
                  dump:
                    description: Pasted output of nvidia-smi topo -m, an NCCL or RCCL topology XML, hwloc XML, or a Mooncake topology JSON.
                    maxLength: 524288
                    type: string
                  nodeTopologies:
                    description: Names of NodeTopology objects. With several, each pod takes the one whose nodeSelector matches its node.
                    items:
                      type: string
                      pattern: ^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$
                    maxItems: 32
                    minItems: 1
                    type: array
                  discover:
                    description: Write {} to read the hardware in each pod as it starts.
                    type: object
                  vendor:
                    description: The GPU vendor. Inferred from the source or the container's GPU resource, else NVIDIA.
                    enum:
                    - AMD
                    - NVIDIA
                    type: string
                  architecture:
                    description: The GPU architecture, such as gfx942. It decides the warp size on AMD.
                    pattern: ^[a-z0-9_]{1,32}$
                    type: string
                  nicDetails:
                    description: Facts about NICs that the source does not give. They win over the source.
                    items:
                      properties:
                        name:
                          description: The RDMA device's name, as in /sys/class/infiniband.
                          pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$
                          type: string
                        port:
                          description: The verbs port; 1 when unset.
                          maximum: 255
                          minimum: 1
                          type: integer
                        linkLayer:
                          description: What the port speaks. Ethernet means RoCE.
                          enum:
                          - EFA
                          - Ethernet
                          - InfiniBand
                          - Slingshot
                          type: string
                        speedGbps:
                          description: The port's speed in Gb/s.
                          maximum: 100000
                          minimum: 1
                          type: integer
                        pci:
                          description: The NIC's PCI address.
                          pattern: ^(?:([0-9a-fA-F]{4,8}):)?([0-9a-fA-F]{2}):([0-9a-fA-F]{2})[.]([0-7])$
                          type: string
                        numa:
                          description: The NIC's NUMA node.
                          maximum: 1023
                          minimum: 0
                          type: integer
                        down:
                          description: Whether the port is down. Such a NIC is never used, but still shows which NICs make up the fabric.
                          type: boolean
                      required:
                      - name
                      type: object
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                  includeNics:
                    description: Names or globs of the compute fabric's NICs. Settles AmbiguousNics.
                    items:
                      type: string
                      pattern: ^[A-Za-z0-9_.*?-]{1,63}$
                    maxItems: 128
                    minItems: 1
                    type: array
                  excludeNics:
                    description: Names or globs of NICs that are never used.
                    items:
                      type: string
                      pattern: ^[A-Za-z0-9_.*?-]{1,63}$
                    maxItems: 128
                    type: array
                type: object
                x-kubernetes-validations:
                - message: give exactly one of gpus, preset, dump, nodeTopologies and discover
                  rule: '[has(self.gpus), has(self.preset), has(self.dump), has(self.nodeTopologies), has(self.discover)].exists_one(given, given)'
                - message: give every GPU either nics or links, the same for all
                  rule: '!has(self.gpus) || self.gpus.all(g, has(g.nics) && !has(g.links)) || self.gpus.all(g, has(g.links) && !has(g.nics))'
              libraries:
                description: 'The libraries to configure. Unset: Mooncake, UCC, UCX and NCCL, and also NVSHMEM, DeepEP and MoRI where the launch uses them.'
                items:
                  enum:
                  - DeepEP
                  - FBGEMM
                  - MoRI
                  - Mooncake
                  - NCCL
                  - NVSHMEM
                  - UCC
                  - UCX
                  type: string
                maxItems: 16
                minItems: 1
                type: array
              fabric:
                default: {}
                description: Fabric settings, written in each library's own variable. Unset, each library chooses.
                properties:
                  rails:
                    description: Routed when any NIC reaches any other; Isolated when a NIC reaches only those of its own rail. Unset, the NodeTopology decides.
                    enum:
                    - Isolated
                    - Routed
                    type: string
                  gidIndex:
                    description: The RoCE GID index.
                    maximum: 255
                    minimum: 0
                    type: integer
                  trafficClass:
                    description: The traffic class.
                    maximum: 255
                    minimum: 0
                    type: integer
                  tcpInterface:
                    description: The network interface for bootstrap and TCP fallback, such as eth0.
                    pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,14}$
                    type: string
                type: object
              mooncake:
                default: {}
                description: Mooncake settings.
                properties:
                  nicScope:
                    default: GPU
                    description: 'Which NICs a rank may use: its GPU''s, its NUMA node''s or the pod''s.'
                    enum:
                    - GPU
                    - NUMA
                    - Pod
                    type: string
                type: object
              ucc:
                default:
                  vllmAllReduce: false
                  sharp: false
                description: UCC settings.
                properties:
                  vllmAllReduce:
                    default: false
                    description: Sets VLLM_USE_UCC=1, which only the UCC fork of vLLM reads.
                    type: boolean
                  transports:
                    description: UCC transports. By default cuda, nccl, ucp and self on NVIDIA; rccl, ucp and self on AMD.
                    items:
                      type: string
                      pattern: ^(cuda|nccl|rccl|ucp|self|sharp|mlx5)$
                    maxItems: 8
                    minItems: 1
                    type: array
                  tune:
                    additionalProperties:
                      type: string
                      pattern: ^[A-Za-z0-9_:,@#\[\]-]{1,512}$
                    description: 'A UCC tuning string for each transport, such as {ucp: "allreduce:0-4k:cuda:inf"}; it becomes UCC_TL_UCP_TUNE.'
                    maxProperties: 8
                    type: object
                  sharp:
                    default: false
                    description: Adds the SHARP transport, on InfiniBand.
                    type: boolean
                type: object
              perRankEnv:
                default: Pod
                description: 'How UCX and UCC device variables reach ranks: one list for the pod, a Python start-up hook, or vLLM''s own mapping.'
                enum:
                - Pod
                - PythonHook
                - VllmNative
                type: string
              verify:
                default: false
                description: Checks the declared topology against the node as each engine starts. A mismatch makes Ready False.
                type: boolean
              mode:
                default: Apply
                description: Preview reports what would change and how many pods would restart, and writes no workload.
                enum:
                - Apply
                - Preview
                type: string
              deletionPolicy:
                default: Restore
                description: 'When this resource is deleted: Restore takes out what was added, which restarts the pods; Retain leaves the workload as it is. Not used with selector.'
                enum:
                - Restore
                - Retain
                type: string
            required:
            - topology
            type: object
            x-kubernetes-validations:
            - message: give exactly one of targetRef and selector
              rule: has(self.targetRef) != has(self.selector)
            - message: a resource cannot switch between targetRef and selector; create another InferenceTopology
              rule: has(self.targetRef) == has(oldSelf.targetRef)
            description: The workload or the pods to serve, and the hardware that they run on.
          status:
            properties:
              observedGeneration:
                description: The generation that this status is about.
                type: integer
              conditions:
                description: Ready, Planned, Injected and RolledOut.
                items:
                  properties:
                    type:
                      description: Ready, Planned, Injected or RolledOut.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    reason:
                      description: A stable name for the cause.
                      type: string
                    message:
                      description: What happened, and what to change.
                      type: string
                    observedGeneration:
                      description: The generation that this is about.
                      type: integer
                    lastTransitionTime:
                      description: When status last changed.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              delivery:
                description: Template when one value is right for every pod, else PerPod.
                type: string
              hardware:
                description: Verified when every pod has read its node's hardware, else Declared.
                type: string
              vendor:
                description: The GPU vendor.
                enum:
                - AMD
                - NVIDIA
                type: string
              warpSize:
                description: The GPU's warp size.
                type: integer
              ranks:
                description: The first 64 ranks of a group. Under per-pod delivery, rankwire explain shows each pod's.
                items:
                  properties:
                    pod:
                      description: The pod's offset in its group.
                      type: integer
                    gpu:
                      description: The GPU's id in the container.
                      type: integer
                    tpRank:
                      description: The tensor-parallel rank; unset when the sizes are hidden.
                      type: integer
                    ppRank:
                      description: The pipeline stage; unset when the sizes are hidden.
                      type: integer
                    dpRank:
                      description: The data-parallel rank; unset when the sizes are hidden.
                      type: integer
                    nics:
                      description: The GPU's NICs.
                      items:
                        type: string
                      type: array
                    distance:
                      description: The distance to them; unset when pinned.
                      enum:
                      - NODE
                      - PHB
                      - PIX
                      - PXB
                      - SYS
                      type: string
                  type: object
                type: array
              libraries:
                additionalProperties:
                  enum:
                  - Active
                  - Overridden
                  - Unknown
                  - Unused
                  type: string
                description: 'Whether each library''s settings take effect: Active (seen in use), Unused, Overridden or Unknown.'
                type: object
              warnings:
                description: What works but deserves a look.
                items:
                  properties:
                    reason:
                      description: A stable name for the cause.
                      type: string
                    message:
                      description: What to change.
                      type: string
                  type: object
                type: array
              preview:
                description: In Preview mode, what Apply would do.
                properties:
                  changes:
                    description: One line for each variable or other entry that would be added, changed or removed.
                    items:
                      type: string
                    type: array
                  podsToRestart:
                    description: How many pods would restart.
                    type: integer
                type: object
              lastInjection:
                description: The last edit of the workload, kept to notice when something undoes it.
                properties:
                  digest:
                    description: A hash of the workload's UID, this resource's generation and the edit's inputs.
                    type: string
                  repairs:
                    description: How often the edit was undone and made again, each within an hour of the last.
                    type: integer
                  lastRepairTime:
                    description: When it was last made again.
                    type: string
                type: object
              appliedSpec:
                description: With a selector, the settings that were last applied, as JSON. New pods get them, also in Preview mode and while an edit is refused.
                type: string
              target:
                description: The workload or the selector, in one line.
                type: string
              pods:
                description: How the pods stand against the settings.
                properties:
                  matched:
                    description: The workload's injected pods, or the selected pods that ask for a GPU.
                    type: integer
                  upToDate:
                    description: Those that have the values that a new pod would get.
                    type: integer
                  outdated:
                    description: Those that would get other values if they were replaced.
                    type: integer
                  refused:
                    description: Those that Rankwire cannot plan for, or whose engine the wrapper does not start.
                    type: integer
                  unreported:
                    description: Those whose wrapper has sent no report.
                    type: integer
                type: object
              podsUpToDate:
                description: Pods up to date out of all, such as 3/4.
                type: string
              warningCount:
                description: The number of warnings.
                type: integer
              shapes:
                description: With a selector, what each distinct shape of pod gets; the first 8.
                items:
                  properties:
                    container:
                      description: The engine's container.
                      type: string
                    pods:
                      description: How many pods have this shape.
                      type: integer
                    example:
                      description: The name of one of them.
                      type: string
                    engine:
                      description: The inference server; unset when it is not known.
                      type: string
                    sizes:
                      description: The parallel sizes, in words.
                      type: string
                    gpus:
                      description: The GPUs of one pod.
                      type: integer
                    delivery:
                      description: Template when the values are in the pod spec, else PerPod.
                      type: string
                    libraries:
                      additionalProperties:
                        enum:
                        - Active
                        - Overridden
                        - Unknown
                        - Unused
                        type: string
                      description: Whether each library's settings take effect.
                      type: object
                    ranks:
                      description: The first 16 ranks of a group.
                      items:
                        properties:
                          pod:
                            description: The pod's offset in its group.
                            type: integer
                          gpu:
                            description: The GPU's id in the container.
                            type: integer
                          tpRank:
                            description: The tensor-parallel rank; unset when the sizes are hidden.
                            type: integer
                          ppRank:
                            description: The pipeline stage; unset when the sizes are hidden.
                            type: integer
                          dpRank:
                            description: The data-parallel rank; unset when the sizes are hidden.
                            type: integer
                          nics:
                            description: The GPU's NICs.
                            items:
                              type: string
                            type: array
                          distance:
                            description: The distance to them; unset when pinned.
                            enum:
                            - NODE
                            - PHB
                            - PIX
                            - PXB
                            - SYS
                            type: string
                        type: object
                      type: array
                  type: object
                type: array
              lastRefusal:
                description: Why the wrapper last refused to start an engine. It is kept after the pod has gone, until its replacement has started.
                properties:
                  pod:
                    description: The pod that was refused.
                    type: string
                  node:
                    description: Its node.
                    type: string
                  cause:
                    description: The reason and message that the wrapper gave.
                    type: string
                  pods:
                    description: How many pods there were, and so how many must start to clear it.
                    type: integer
                  goneTime:
                    description: When no refused pod was left.
                    type: string
                type: object
              nodeTopologies:
                description: The revision of each NodeTopology that the workload has, by which their edits are paced.
                items:
                  properties:
                    name:
                      description: The NodeTopology.
                      type: string
                    revision:
                      description: A hash of its hardware.
                      type: string
                    generation:
                      description: This resource's generation. An edit of the resource waits for no turn.
                      type: integer
                    state:
                      description: Restarting until the pods that this revision replaced are Ready, then Restarted; NoRestart if it replaced none that served.
                      enum:
                      - NoRestart
                      - Restarted
                      - Restarting
                      type: string
                  type: object
                type: array
            type: object
            description: What the operator found.
