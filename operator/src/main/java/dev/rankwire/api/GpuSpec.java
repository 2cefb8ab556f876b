package dev.rankwire.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A declared GPU. */
@ValidationRule(
    value = "!has(self.links) || self.links.all(name, name.matches('" + Nic.NAME_SYNTAX + "'))",
    message = GpuSpec.LINK_NAMES_MESSAGE)
public record GpuSpec(
    @JsonPropertyDescription("This GPU's NICs, used as given.")
        @Size(min = 1, max = Machine.MAX_NICS)
        @Each(Nic.NAME_SYNTAX)
        @Nullable List<String> nics,
    @JsonPropertyDescription(
            "The distance to each NIC, by name; the planner chooses. A NIC that is not listed is never chosen for this GPU.")
        @Size(max = Machine.MAX_NICS)
        @Nullable Map<String, LinkDistance> links,
    @JsonPropertyDescription("The GPU's PCI address.") @Pattern(PciAddress.SYNTAX)
        @Nullable String pci,
    @JsonPropertyDescription("The GPU's NUMA node.") @Min(0) @Max(1023) @Nullable Integer numa) {

  public static final String LINK_NAMES_MESSAGE =
      "a NIC name may have only letters, digits, _, . and -";
}
