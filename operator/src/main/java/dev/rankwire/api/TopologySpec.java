package dev.rankwire.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Machine;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the hardware facts come from. */
@ValidationRule(
    value =
        "[has(self.gpus), has(self.preset), has(self.dump), has(self.nodeTopologies), has(self.discover)].exists_one(given, given)",
    message = TopologySpec.ONE_SOURCE_MESSAGE)
@ValidationRule(value = HardwareSpec.ONE_WIRING, message = Gpu.ONE_WIRING)
public record TopologySpec(
    @JsonPropertyDescription(GPUS) @Size(min = 1, max = Machine.MAX_GPUS)
        @Nullable List<GpuSpec> gpus,
    @JsonPropertyDescription(PRESET) @Pattern(Api.PRESET) @Nullable String preset,
    @JsonPropertyDescription(DUMP) @Size(max = MAX_DUMP) @Nullable String dump,
    @JsonPropertyDescription(
            "Names of NodeTopology objects. With several, each pod takes the one whose nodeSelector matches its node.")
        @Size(min = 1, max = 32)
        @Each(Api.OBJECT_NAME)
        @Nullable List<String> nodeTopologies,
    @JsonPropertyDescription("Write {} to read the hardware in each pod as it starts.")
        @Nullable Discover discover,
    @JsonPropertyDescription(VENDOR) @Nullable GpuVendor vendor,
    @JsonPropertyDescription(ARCHITECTURE) @Pattern(Api.ARCHITECTURE) @Nullable String architecture,
    @JsonPropertyDescription(NIC_DETAILS) @Size(max = Machine.MAX_NICS) @KeyedBy("name")
        @Nullable List<NicDetail> nicDetails,
    @JsonPropertyDescription(INCLUDE) @Size(min = 1, max = Machine.MAX_NICS) @Each(Api.NIC_GLOB)
        @Nullable List<String> includeNics,
    @JsonPropertyDescription(EXCLUDE) @Size(max = Machine.MAX_NICS) @Each(Api.NIC_GLOB)
        @Nullable List<String> excludeNics)
    implements HardwareSpec {

  public static final String ONE_SOURCE_MESSAGE =
      "give exactly one of gpus, preset, dump, nodeTopologies and discover";

  /** Has no settings. */
  public record Discover() {}
}
