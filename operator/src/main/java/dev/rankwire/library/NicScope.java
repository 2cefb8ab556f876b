package dev.rankwire.library;

/** How many NICs a rank may use for Mooncake: its GPU's, its NUMA node's or the pod's. */
public enum NicScope {
  GPU,
  NUMA,
  Pod
}
