package dev.rankwire.api;

/** The inference server. */
public enum EngineName {
  SGLang,
  vLLM
}
