package dev.rankwire.launch;

import dev.rankwire.plan.Engine;
import org.jspecify.annotations.Nullable;

/** What a resource says of the launch. A null is left to the command. */
public record Declared(
    @Nullable Engine engine,
    @Nullable Integer tensor,
    @Nullable Integer pipeline,
    @Nullable Integer data,
    @Nullable Integer context,
    @Nullable Boolean dataParallelAttention,
    @Nullable Integer gpusPerPod) {
  public static final Declared NOTHING = new Declared(null, null, null, null, null, null, null);
}
