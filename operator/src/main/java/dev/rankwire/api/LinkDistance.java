package dev.rankwire.api;

/** The path from a GPU to a NIC in nvidia-smi's terms, nearest first. */
public enum LinkDistance {
  PIX,
  PXB,
  PHB,
  NODE,
  SYS
}
