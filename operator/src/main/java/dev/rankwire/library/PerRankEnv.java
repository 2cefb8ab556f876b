package dev.rankwire.library;

/** How UCX and UCC device variables reach ranks that share one environment. */
public enum PerRankEnv {
  Pod,
  PythonHook,
  VllmNative
}
