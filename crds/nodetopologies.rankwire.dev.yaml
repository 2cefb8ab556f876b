# Generated from the resource types by hack/generate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodetopologies.rankwire.dev
spec:
  group: rankwire.dev
  scope: Cluster
  names:
    kind: NodeTopology
    plural: nodetopologies
    singular: nodetopology
    shortNames:
    - ntopo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: GPUs
      type: integer
      jsonPath: .status.gpuCount
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: The GPUs and RDMA NICs of one kind of node, shared by InferenceTopology resources.
        required:
        - spec
        properties:
          spec:
            properties:
              nodeSelector:
                additionalProperties:
                  type: string
                  pattern: ^[A-Za-z0-9_.-]{0,63}$
                description: Labels that a node must have to be of this kind. Without any, every node matches.
                maxProperties: 32
                type: object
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
              fabric:
                description: The fabric that such nodes are cabled to.
                properties:
                  rails:
                    description: Routed when any NIC reaches any other; Isolated when a NIC reaches only those of its own rail.
                    enum:
                    - Isolated
                    - Routed
                    type: string
                type: object
              rolloutPercent:
                description: 'After an edit, one workload restarts first and must become Ready. Then this percentage of the workloads restart at a time: 10 when unset. With 100, all restart at once.'
                maximum: 100
                minimum: 1
                type: integer
            type: object
            x-kubernetes-validations:
            - message: give exactly one of gpus, preset and dump
              rule: '[has(self.gpus), has(self.preset), has(self.dump)].exists_one(given, given)'
            - message: give every GPU either nics or links, the same for all
              rule: '!has(self.gpus) || self.gpus.all(g, has(g.nics) && !has(g.links)) || self.gpus.all(g, has(g.links) && !has(g.nics))'
            description: 'One kind of node: its GPUs and NICs, and the labels that such nodes carry.'
          status:
            properties:
              observedGeneration:
                description: The generation that this status is about.
                type: integer
              conditions:
                description: 'Ready: whether the hardware can be planned. RolledOut: how many workloads have the last edit.'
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
              gpuCount:
                description: The number of GPUs.
                type: integer
              gpus:
                description: Each GPU's NICs.
                items:
                  properties:
                    gpu:
                      description: The GPU's place on the node.
                      type: integer
                    nics:
                      description: Its NICs.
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
            type: object
            description: What the operator found.
