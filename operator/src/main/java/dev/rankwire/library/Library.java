package dev.rankwire.library;

/** What Rankwire can configure. */
public enum Library {
  Mooncake,
  UCC,
  UCX,
  NCCL,
  NVSHMEM,
  DeepEP,
  MoRI,
  FBGEMM
}
