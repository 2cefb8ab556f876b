package dev.rankwire.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Machine;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One kind of node. */
@ValidationRule(
    value = "[has(self.gpus), has(self.preset), has(self.dump)].exists_one(given, given)",
    message = NodeTopologySpec.ONE_SOURCE_MESSAGE)
@ValidationRule(value = HardwareSpec.ONE_WIRING, message = Gpu.ONE_WIRING)
public record NodeTopologySpec(
    @JsonPropertyDescription(
            "Labels that a node must have to be of this kind. Without any, every node matches.")
        @Size(max = 32)
        @Each(Api.LABEL_VALUE)
        @Nullable Map<String, String> nodeSelector,
    @JsonPropertyDescription(GPUS) @Size(min = 1, max = Machine.MAX_GPUS)
        @Nullable List<GpuSpec> gpus,
    @JsonPropertyDescription(PRESET) @Pattern(Api.PRESET) @Nullable String preset,
    @JsonPropertyDescription(DUMP) @Size(max = MAX_DUMP) @Nullable String dump,
    @JsonPropertyDescription(VENDOR) @Nullable GpuVendor vendor,
    @JsonPropertyDescription(ARCHITECTURE) @Pattern(Api.ARCHITECTURE) @Nullable String architecture,
    @JsonPropertyDescription(NIC_DETAILS) @Size(max = Machine.MAX_NICS) @KeyedBy("name")
        @Nullable List<NicDetail> nicDetails,
    @JsonPropertyDescription(INCLUDE) @Size(min = 1, max = Machine.MAX_NICS) @Each(Api.NIC_GLOB)
        @Nullable List<String> includeNics,
    @JsonPropertyDescription(EXCLUDE) @Size(max = Machine.MAX_NICS) @Each(Api.NIC_GLOB)
        @Nullable List<String> excludeNics,
    @JsonPropertyDescription("The fabric that such nodes are cabled to.")
        @Nullable NodeFabric fabric,
    @JsonPropertyDescription(
            "After an edit, one workload restarts first and must become Ready. Then this percentage of the workloads restart at a time: 10 when unset. With 100, all restart at once.")
        @Min(1)
        @Max(100)
        @Nullable Integer rolloutPercent)
    implements HardwareSpec {

  /** Facts about the fabric, for every resource that uses this NodeTopology. */
  public record NodeFabric(
      @JsonPropertyDescription(RAILS) InferenceTopologySpec.@Nullable Rails rails) {}

  /** Only what values depend on. */
  public NodeTopologySpec withoutPacing() {
    return new NodeTopologySpec(
        nodeSelector,
        gpus,
        preset,
        dump,
        vendor,
        architecture,
        nicDetails,
        includeNics,
        excludeNics,
        fabric,
        null);
  }

  public static final String ONE_SOURCE_MESSAGE = "give exactly one of gpus, preset and dump";
}
