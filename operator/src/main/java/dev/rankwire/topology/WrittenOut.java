package dev.rankwire.topology;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Enums;
import dev.rankwire.api.GpuSpec;
import dev.rankwire.api.GpuVendor;
import dev.rankwire.api.HardwareSpec;
import dev.rankwire.api.LinkDistance;
import dev.rankwire.api.LinkType;
import dev.rankwire.api.NicDetail;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Hardware fields with a preset or a dump replaced by the GPUs and NICs that it stands for. This
 * form fits an annotation where a dump would not, and is quick for the wrapper to read.
 */
public final class WrittenOut {
  private WrittenOut() {}

  /** Edits {@code fields}, which is {@code spec} as a tree. */
  public static void replaceSource(HardwareSpec spec, ObjectNode fields) {
    if (spec.preset() == null && spec.dump() == null) {
      return;
    }
    NodeType type = NodeTypes.read(spec);
    Machine machine = type.machine();
    List<GpuSpec> gpus = machine.gpus().stream().map(WrittenOut::gpu).toList();
    fields.remove(List.of("preset", "dump"));
    fields.setAll(
        Json.mapper()
            .<ObjectNode>valueToTree(
                new NodeTopologySpec(
                    null,
                    gpus,
                    null,
                    null,
                    Enums.asOrNull(GpuVendor.class, machine.vendor()),
                    machine.architecture(),
                    machine.nics().stream()
                        .filter(nic -> gpus.stream().anyMatch(gpu -> names(gpu, nic)))
                        .map(WrittenOut::nic)
                        .toList(),
                    type.filter().include().isEmpty() ? null : type.filter().include(),
                    type.filter().exclude().isEmpty() ? null : type.filter().exclude(),
                    null,
                    null)));
  }

  private static boolean names(GpuSpec gpu, Nic nic) {
    return (gpu.nics() != null && gpu.nics().contains(nic.name()))
        || (gpu.links() != null && gpu.links().containsKey(nic.name()));
  }

  private static GpuSpec gpu(Gpu gpu) {
    String pci = Objects.toString(gpu.pci(), null);
    if (gpu.wiring() instanceof Gpu.Pinned pinned) {
      return new GpuSpec(pinned.nics(), null, pci, gpu.numa());
    }
    Map<String, LinkDistance> links = new TreeMap<>();
    ((Gpu.Links) gpu.wiring())
        .distances()
        .forEach((nic, distance) -> links.put(nic, Enums.as(LinkDistance.class, distance)));
    return new GpuSpec(null, links, pci, gpu.numa());
  }

  private static NicDetail nic(Nic nic) {
    return new NicDetail(
        nic.name(),
        nic.port() == 1 ? null : nic.port(),
        Enums.asOrNull(LinkType.class, nic.linkLayer()),
        nic.speedGbps(),
        Objects.toString(nic.pci(), null),
        nic.numa(),
        nic.down() ? true : null);
  }
}
