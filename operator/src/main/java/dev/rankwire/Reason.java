package dev.rankwire;

/**
 * The stable names in conditions, warnings, events and error messages. Each one has an entry in
 * docs/troubleshooting.md.
 */
public enum Reason {
  // Input
  InvalidInput,
  InputTooLarge,
  InvalidSpec,

  // Hardware
  UnknownPreset,
  InvalidDump,
  NoGpus,
  NoNics,
  AmbiguousNics,
  UnknownNic,
  DistantNic,
  SharedNic,
  UnusableNic,
  NodeTopologyNotFound,
  NoMatchingTopology,
  AmbiguousTopology,
  TopologyMismatch,
  NoOwnGid,
  NoFabricAddress,
  FabricMismatch,
  RailsUnknown,

  // Ranks and the engine's launch
  InvalidLayout,
  IdleGpus,
  ParallelismMismatch,
  SizeUnknown,
  OwnListSuspect,
  EngineVersion,
  NothingToInject,
  DeviceNameShadowed,
  Unverified,
  NoRdmaAccess,
  PrivilegedGpuSubset,
  TransferEngineNotShared,
  PerRankEnvUnavailable,

  // The workload
  TargetNotFound,
  TargetClaimed,
  TargetManaged,
  AmbiguousContainer,
  ContainerNotFound,
  UnsupportedPod,
  NoCommand,
  AdmissionUnavailable,
  PodsNotInjected,
  PodRefused,
  PartialGroup,
  UnsafeRollout,
  NoReadinessProbe,
  ClientSideApply,
  PerPodDelivery,
  InjectionReverted,
  VariableInUse,
  RenderOutdated,
  UpgradePending,
  WriteFailed,
  ReconcileFailed,

  // Progress
  Planned,
  Injected,
  Preview,
  Restored,
  RollingOut,
  RolledOut,
  GroupRestart,
  PodsOutdated,
  NoPods
}
