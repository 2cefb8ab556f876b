package dev.rankwire.topology;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Enums;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.Api;
import dev.rankwire.api.GpuSpec;
import dev.rankwire.api.HardwareSpec;
import dev.rankwire.api.NicDetail;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.api.TopologySpec;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import dev.rankwire.hardware.Presets;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.hardware.dump.Dumps;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.plan.NicFilter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the hardware fields of a resource into the node model. */
public final class NodeTypes {
  private static final String PRODUCT = Api.GROUP + "/gpu-product";

  private NodeTypes() {}

  public static NodeType ofNodeTopology(String name, NodeTopologySpec spec) {
    NodeType type = NodeType.about(name, () -> read(spec));
    return new NodeType(
        name,
        requireNonNullElse(spec.nodeSelector(), Map.of()),
        type.product(),
        type.machine(),
        type.filter());
  }

  /** The kinds of node that a resource declares; none under {@code discover}. */
  public static List<NodeType> declared(
      TopologySpec topology, Map<String, NodeTopologySpec> nodeTopologies) {
    requireOneSource(topology);
    if (topology.discover() != null) {
      return List.of();
    }
    if (topology.nodeTopologies() == null) {
      return List.of(read(topology));
    }
    List<NodeType> types =
        nodeTopologies.entrySet().stream()
            .map(entry -> refine(ofNodeTopology(entry.getKey(), entry.getValue()), topology))
            .toList();
    requireKnownNics(topology, types);
    return types;
  }

  /** The one whose nodeSelector matches the node's labels. */
  public static NodeType choose(List<NodeType> types, NodeFacts node) {
    List<NodeType> matching = types.stream().filter(type -> type.matches(node.labels())).toList();
    if (matching.isEmpty()) {
      throw new Refusal(
          Reason.NoMatchingTopology,
          "node "
              + node.name()
              + " matches the nodeSelector of none of "
              + names(types)
              + "; label the node, or add a NodeTopology for its kind");
    }
    if (matching.size() > 1) {
      throw new Refusal(
          Reason.AmbiguousTopology,
          "node "
              + node.name()
              + " matches the nodeSelector of each of "
              + names(matching)
              + "; narrow them so that one matches");
    }
    return matching.get(0);
  }

  private static String names(List<NodeType> types) {
    return types.stream().map(NodeType::name).collect(Collectors.joining(", "));
  }

  /** A machine that was read from sysfs, under the resource's filters and details. */
  public static NodeType discovered(Machine machine, TopologySpec topology) {
    return refine(unfiltered(machine), topology);
  }

  private static NodeType unfiltered(Machine machine) {
    return new NodeType("", Map.of(), "", machine, NicFilter.NONE);
  }

  static NodeType read(HardwareSpec spec) {
    requireOneSource(spec);
    NodeType source;
    if (spec.preset() != null) {
      source = readPreset(spec.preset());
    } else if (spec.dump() != null) {
      source = unfiltered(Dumps.read(spec.dump()));
    } else {
      source = unfiltered(machineOf(requireNonNull(spec.gpus())));
    }
    requireKnownNics(spec, List.of(source));
    return refine(source, spec);
  }

  private static NodeType readPreset(String name) {
    JsonNode preset = Document.readAll(name, Presets.yaml(name)).get(0).tree();
    NodeType type = read(Json.mapper().convertValue(preset.path("spec"), NodeTopologySpec.class));
    return new NodeType(
        "",
        Map.of(),
        preset.at("/metadata/annotations").path(PRODUCT).asText(),
        type.machine(),
        type.filter());
  }

  private static void requireOneSource(HardwareSpec spec) {
    List<@Nullable Object> sources =
        new ArrayList<>(Arrays.asList(spec.gpus(), spec.preset(), spec.dump()));
    String message = NodeTopologySpec.ONE_SOURCE_MESSAGE;
    if (spec instanceof TopologySpec topology) {
      sources.add(topology.nodeTopologies());
      sources.add(topology.discover());
      message = "topology: " + TopologySpec.ONE_SOURCE_MESSAGE;
    }
    if (sources.stream().filter(Objects::nonNull).count() != 1) {
      throw new Refusal(Reason.InvalidSpec, message);
    }
  }

  private static Machine machineOf(List<GpuSpec> declared) {
    Set<String> names = new LinkedHashSet<>();
    List<Gpu> gpus = new ArrayList<>();
    for (GpuSpec gpu : declared) {
      Gpu.Wiring wiring;
      if (gpu.nics() != null && gpu.links() == null) {
        names.addAll(gpu.nics());
        wiring = new Gpu.Pinned(gpu.nics());
      } else if (gpu.links() != null && gpu.nics() == null) {
        names.addAll(gpu.links().keySet());
        Map<String, Distance> links = new LinkedHashMap<>();
        gpu.links().forEach((nic, distance) -> links.put(nic, Enums.as(Distance.class, distance)));
        wiring = new Gpu.Links(links);
      } else {
        throw new Refusal(Reason.InvalidSpec, "gpus[" + gpus.size() + "]: " + Gpu.ONE_WIRING);
      }
      gpus.add(new Gpu(pci(gpu.pci()), gpu.numa(), wiring));
    }
    for (String name : names) {
      if (!name.matches(Nic.NAME_SYNTAX)) {
        throw new Refusal(
            Reason.InvalidSpec,
            "gpus[].links has " + Json.write(name) + ": " + GpuSpec.LINK_NAMES_MESSAGE);
      }
    }
    return new Machine(gpus, names.stream().map(Nic::named).toList(), null, null);
  }

  /** A misspelt name would otherwise leave a port or a speed silently unset. */
  private static void requireKnownNics(HardwareSpec spec, List<NodeType> types) {
    List<String> known = nicNames(types);
    for (NicDetail detail : requireNonNullElse(spec.nicDetails(), List.<NicDetail>of())) {
      if (!known.contains(detail.name())) {
        throw new Refusal(
            Reason.UnknownNic,
            "nicDetails names "
                + detail.name()
                + ", which the topology does not have; it has "
                + String.join(", ", known));
      }
    }
  }

  /**
   * A misspelt exclusion leaves its NIC in use. It is no refusal, as one list may serve a whole
   * fleet.
   */
  public static List<Finding> warnings(List<NodeType> types) {
    List<String> known = nicNames(types);
    String unknown =
        types.stream()
            .flatMap(type -> type.filter().unknownExclusions(known).stream())
            .distinct()
            .collect(Collectors.joining(", "));
    return unknown.isEmpty()
        ? List.of()
        : List.of(
            new Finding(
                Reason.UnknownNic,
                "excludeNics names %s, which the topology does not have. Correct or remove it; the topology has %s"
                    .formatted(unknown, String.join(", ", known))));
  }

  private static List<String> nicNames(List<NodeType> types) {
    return types.stream()
        .flatMap(type -> type.machine().nics().stream())
        .map(Nic::name)
        .distinct()
        .toList();
  }

  /** The fields beside a source win over it, but exclusions add up. */
  private static NodeType refine(NodeType type, HardwareSpec spec) {
    Machine machine = type.machine();
    Map<String, NicDetail> details =
        requireNonNullElse(spec.nicDetails(), List.<NicDetail>of()).stream()
            .collect(Collectors.toMap(NicDetail::name, detail -> detail));
    List<Nic> nics =
        machine.nics().stream().map(nic -> detailed(nic, details.get(nic.name()))).toList();
    NicFilter filter =
        new NicFilter(
            requireNonNullElse(spec.includeNics(), type.filter().include()),
            Stream.concat(
                    type.filter().exclude().stream(),
                    requireNonNullElse(spec.excludeNics(), List.<String>of()).stream())
                .toList(),
            Set.of());
    return new NodeType(
        type.name(),
        type.nodeSelector(),
        type.product(),
        new Machine(
            machine.gpus(),
            nics,
            either(Enums.asOrNull(Vendor.class, spec.vendor()), machine.vendor()),
            either(spec.architecture(), machine.architecture())),
        filter);
  }

  private static Nic detailed(Nic nic, @Nullable NicDetail detail) {
    if (detail == null) {
      return nic;
    }
    return new Nic(
        nic.name(),
        requireNonNullElse(detail.port(), nic.port()),
        either(Enums.asOrNull(LinkLayer.class, detail.linkLayer()), nic.linkLayer()),
        either(detail.speedGbps(), nic.speedGbps()),
        either(pci(detail.pci()), nic.pci()),
        either(detail.numa(), nic.numa()),
        requireNonNullElse(detail.down(), nic.down()));
  }

  private static @Nullable PciAddress pci(@Nullable String text) {
    return text == null ? null : PciAddress.parse(text).orElseThrow();
  }

  private static <T> @Nullable T either(@Nullable T first, @Nullable T second) {
    return first != null ? first : second;
  }
}
