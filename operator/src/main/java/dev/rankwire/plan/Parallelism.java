package dev.rankwire.plan;

/** The sizes that one engine instance is launched with. */
public record Parallelism(
    Engine engine, int tensor, int pipeline, int data, int context, boolean dataParallelAttention) {

  /**
   * The number of ranks. SGLang's DP attention and context parallelism divide the TP group, where
   * vLLM's prefill context parallelism repeats it.
   */
  public int worldSize() {
    return tensor * pipeline * (dataParallelAttention ? 1 : data) * repeatsForContext();
  }

  int repeatsForContext() {
    return engine == Engine.SGLang ? 1 : context;
  }
}
