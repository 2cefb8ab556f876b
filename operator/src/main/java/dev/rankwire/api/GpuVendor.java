package dev.rankwire.api;

/** Who made the GPUs. */
public enum GpuVendor {
  NVIDIA,
  AMD
}
