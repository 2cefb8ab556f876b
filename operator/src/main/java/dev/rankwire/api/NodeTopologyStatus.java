package dev.rankwire.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whether the hardware can be planned, and how. */
public record NodeTopologyStatus(
    @JsonPropertyDescription("The generation that this status is about.") long observedGeneration,
    @JsonPropertyDescription(
            "Ready: whether the hardware can be planned. RolledOut: how many workloads have the last edit.")
        @KeyedBy("type")
        List<Condition> conditions,
    @JsonPropertyDescription("The number of GPUs.") @Nullable Integer gpuCount,
    @JsonPropertyDescription("Each GPU's NICs.") @Nullable List<GpuStatus> gpus,
    @JsonPropertyDescription("What works but deserves a look.")
        @Nullable List<InferenceTopologyStatus.Warning> warnings) {

  /** One GPU's NICs. */
  public record GpuStatus(
      @JsonPropertyDescription("The GPU's place on the node.") int gpu,
      @JsonPropertyDescription("Its NICs.") List<String> nics,
      @JsonPropertyDescription("The distance to them; unset when pinned.")
          @Nullable LinkDistance distance) {}
}
