package dev.rankwire.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import org.jspecify.annotations.Nullable;

/** Declared facts about one NIC. */
public record NicDetail(
    @JsonPropertyDescription("The RDMA device's name, as in /sys/class/infiniband.")
        @Required
        @Pattern(Nic.NAME_SYNTAX)
        String name,
    @JsonPropertyDescription("The verbs port; 1 when unset.") @Min(1) @Max(255)
        @Nullable Integer port,
    @JsonPropertyDescription("What the port speaks. Ethernet means RoCE.")
        @Nullable LinkType linkLayer,
    @JsonPropertyDescription("The port's speed in Gb/s.") @Min(1) @Max(100_000)
        @Nullable Integer speedGbps,
    @JsonPropertyDescription("The NIC's PCI address.") @Pattern(PciAddress.SYNTAX)
        @Nullable String pci,
    @JsonPropertyDescription("The NIC's NUMA node.") @Min(0) @Max(1023) @Nullable Integer numa,
    @JsonPropertyDescription(
            "Whether the port is down. Such a NIC is never used, but still shows which NICs make up the fabric.")
        @Nullable Boolean down) {}
