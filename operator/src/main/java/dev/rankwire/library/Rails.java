package dev.rankwire.library;

/** Whether a NIC can reach the NICs of other rails. */
public enum Rails {
  Routed,
  Isolated
}
