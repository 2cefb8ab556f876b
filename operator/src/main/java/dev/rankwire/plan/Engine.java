package dev.rankwire.plan;

/** The inference server, which decides how ranks are laid over GPUs. */
public enum Engine {
  SGLang,
  vLLM,
  /** Any other, such as TensorRT-LLM. It gets the libraries' lists and no map. */
  Other
}
