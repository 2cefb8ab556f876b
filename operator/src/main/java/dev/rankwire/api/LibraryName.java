package dev.rankwire.api;

/** A library that Rankwire can configure. */
public enum LibraryName {
  Mooncake,
  UCC,
  UCX,
  NCCL,
  NVSHMEM,
  DeepEP,
  MoRI,
  FBGEMM
}
