package dev.rankwire.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rankwire.hardware.Machine;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the user declares. The schema fills in defaults, so only a field without one can be null.
 */
@ValidationRule(
    value = "has(self.targetRef) != has(self.selector)",
    message = InferenceTopologySpec.ONE_TARGET_MESSAGE)
@ValidationRule(
    value = "has(self.targetRef) == has(oldSelf.targetRef)",
    message =
        "a resource cannot switch between targetRef and selector; create another InferenceTopology")
public record InferenceTopologySpec(
    @JsonPropertyDescription("The workload to inject. Immutable. Give this or selector.")
        @Nullable TargetRef targetRef,
    @JsonPropertyDescription(
            "The pods to inject as they are created, whoever owns them. Give this or targetRef.")
        @Nullable PodSelector selector,
    @JsonPropertyDescription("The inference server." + FROM_THE_COMMAND)
        @Nullable EngineName engine,
    @JsonPropertyDescription("The engine's --tp-size or --tensor-parallel-size." + FROM_THE_COMMAND)
        @Min(1)
        @Max(1024)
        @Nullable Integer tensorParallelSize,
    @JsonPropertyDescription(
            "The engine's --pp-size or --pipeline-parallel-size." + FROM_THE_COMMAND)
        @Min(1)
        @Max(128)
        @Nullable Integer pipelineParallelSize,
    @JsonPropertyDescription("The engine's --dp-size or --data-parallel-size." + FROM_THE_COMMAND)
        @Min(1)
        @Max(1024)
        @Nullable Integer dataParallelSize,
    @JsonPropertyDescription(
            "SGLang's attention context-parallel size, or vLLM's prefill context-parallel size."
                + FROM_THE_COMMAND)
        @Min(1)
        @Max(1024)
        @Nullable Integer contextParallelSize,
    @JsonPropertyDescription(
            "SGLang's --enable-dp-attention, which changes the key that a rank looks up in device_name."
                + FROM_THE_COMMAND)
        @Nullable Boolean dataParallelAttention,
    @JsonPropertyDescription(
            "How many of each engine container's GPUs run ranks. By default all that it has, by limit or by claim.")
        @Min(1)
        @Max(Machine.MAX_GPUS)
        @Nullable Integer gpusPerPod,
    @JsonPropertyDescription(
            "The node's GPUs and NICs: exactly one of gpus, preset, dump, nodeTopologies and discover.")
        @Required
        TopologySpec topology,
    @JsonPropertyDescription(
            "The libraries to configure. Unset: Mooncake, UCC, UCX and NCCL, and also NVSHMEM, DeepEP and MoRI where the launch uses them.")
        @Size(min = 1, max = 16)
        @Nullable List<LibraryName> libraries,
    @JsonPropertyDescription(
            "Fabric settings, written in each library's own variable. Unset, each library chooses.")
        @Default("{}")
        FabricSpec fabric,
    @JsonPropertyDescription("Mooncake settings.") @Default("{}") MooncakeSpec mooncake,
    @JsonPropertyDescription("UCC settings.") @Default("{}") UccSpec ucc,
    @JsonPropertyDescription(
            "How UCX and UCC device variables reach ranks: one list for the pod, a Python start-up hook, or vLLM's own mapping.")
        @Default("Pod")
        PerRankEnv perRankEnv,
    @JsonPropertyDescription(
            "Checks the declared topology against the node as each engine starts. A mismatch makes Ready False.")
        @Default("false")
        boolean verify,
    @JsonPropertyDescription(
            "Preview reports what would change and how many pods would restart, and writes no workload.")
        @Default("Apply")
        Mode mode,
    @JsonPropertyDescription(
            "When this resource is deleted: Restore takes out what was added, which restarts the pods; Retain leaves the workload as it is. Not used with selector.")
        @Default("Restore")
        DeletionPolicy deletionPolicy) {

  public static final String ONE_TARGET_MESSAGE = "give exactly one of targetRef and selector";

  private static final String FROM_THE_COMMAND =
      " Read from the command. A value given here is checked against it, and serves where the command hides or omits it.";

  /** The containers that the resource names as engines; null leaves the choice to Rankwire. */
  public @Nullable List<String> namedContainers() {
    return targetRef != null
        ? targetRef.containers()
        : selector != null ? selector.containers() : null;
  }

  /** How UCX and UCC device variables reach ranks that share one environment. */
  public enum PerRankEnv {
    Pod,
    PythonHook,
    VllmNative
  }

  /** Which NICs a rank may use for Mooncake. */
  public enum NicScope {
    GPU,
    NUMA,
    Pod
  }

  /** Whether a NIC can reach the NICs of other rails. */
  public enum Rails {
    Routed,
    Isolated
  }

  /** Whether to write the workload. */
  public enum Mode {
    Apply,
    Preview
  }

  /** What happens to the workload when the resource is deleted. */
  public enum DeletionPolicy {
    Restore,
    Retain
  }

  /** Settings that several libraries share. */
  public record FabricSpec(
      @JsonPropertyDescription(HardwareSpec.RAILS + " Unset, the NodeTopology decides.")
          @Nullable Rails rails,
      @JsonPropertyDescription("The RoCE GID index.") @Min(0) @Max(255) @Nullable Integer gidIndex,
      @JsonPropertyDescription("The traffic class.") @Min(0) @Max(255)
          @Nullable Integer trafficClass,
      @JsonPropertyDescription(
              "The network interface for bootstrap and TCP fallback, such as eth0.")
          @Pattern("^[A-Za-z0-9][A-Za-z0-9_.-]{0,14}$")
          @Nullable String tcpInterface) {}

  /** Mooncake's settings. */
  public record MooncakeSpec(
      @JsonPropertyDescription(
              "Which NICs a rank may use: its GPU's, its NUMA node's or the pod's.")
          @Default("GPU")
          NicScope nicScope) {}
}
