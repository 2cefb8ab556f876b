package dev.rankwire.inject;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Enums;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.LibraryName;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.api.TopologySpec;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.Declared;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.EngineLayout;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibrarySettings;
import dev.rankwire.library.NicScope;
import dev.rankwire.library.PerRankEnv;
import dev.rankwire.library.Rails;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.plan.Engine;
import dev.rankwire.topology.NodeType;
import dev.rankwire.topology.NodeTypes;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a resource asks for, with the NodeTopology objects that it names.
 *
 * @param name the resource's
 * @param nodeTopologies in the order of the spec
 * @param nodeTypes the kinds of node that are declared; none under {@code discover}
 */
public record Settings(
    String name,
    InferenceTopologySpec spec,
    Map<String, NodeTopologySpec> nodeTopologies,
    List<NodeType> nodeTypes) {

  /** Refuses a spec whose hardware is missing or cannot be read. */
  public static Settings resolve(
      String name,
      InferenceTopologySpec spec,
      Function<String, Optional<NodeTopologySpec>> lookUp) {
    Map<String, NodeTopologySpec> found = new LinkedHashMap<>();
    for (String wanted : requireNonNullElse(spec.topology().nodeTopologies(), List.<String>of())) {
      found.put(
          wanted,
          lookUp
              .apply(wanted)
              .map(NodeTopologySpec::withoutPacing)
              .orElseThrow(
                  () ->
                      new Refusal(
                          Reason.NodeTopologyNotFound,
                          "there is no NodeTopology "
                              + wanted
                              + "; create it (rankwire import writes one), or correct topology.nodeTopologies")));
    }
    return new Settings(name, spec, found, NodeTypes.declared(spec.topology(), found));
  }

  /** One rank on each GPU of a node, to show a NodeTopology by itself. */
  public static Settings wholeNode(String name, NodeTopologySpec node) {
    ObjectNode spec =
        Json.object()
            .put("tensorParallelSize", NodeTypes.ofNodeTopology(name, node).plan().gpus().size());
    spec.putObject("targetRef").put("name", name);
    spec.putObject("topology").putArray("nodeTopologies").add(name);
    return resolve(name, Resources.withDefaults(spec, name), unused -> Optional.of(node));
  }

  /** Reads a container's launch, for a pod on one of these kinds of node. */
  public EngineLayout layOut(EngineContainer container, List<NodeType> types) {
    return EngineLayout.of(
        forLibraries(traits(container, types), rails(types)),
        container,
        types.stream().map(NodeType::machine).toList());
  }

  private GpuTraits traits(EngineContainer container, List<NodeType> types) {
    TopologySpec topology = spec.topology();
    Set<Vendor> vendors = EnumSet.noneOf(Vendor.class);
    Stream.ofNullable(Enums.asOrNull(Vendor.class, topology.vendor())).forEach(vendors::add);
    types.stream()
        .flatMap(type -> Stream.ofNullable(type.machine().vendor()))
        .forEach(vendors::add);
    Stream.ofNullable(container.devices().gpus()).forEach(asked -> vendors.add(asked.vendor()));
    if (vendors.size() > 1) {
      throw new Refusal(
          Reason.TopologyMismatch,
          "the topology and the GPU resource of container "
              + container.name()
              + " name both NVIDIA and AMD; use a topology of the pods' own machines");
    }
    String architecture =
        Stream.concat(
                Stream.ofNullable(topology.architecture()),
                types.stream().flatMap(type -> Stream.ofNullable(type.machine().architecture())))
            .findFirst()
            .orElse(null);
    Vendor implied =
        architecture != null && architecture.startsWith("gfx") ? Vendor.AMD : Vendor.NVIDIA;
    return GpuTraits.of(vendors.stream().findFirst().orElse(implied), architecture);
  }

  /** The resource's word, else what all its kinds of node agree on. */
  public @Nullable Rails rails() {
    return rails(nodeTypes);
  }

  /** The resource's word, else what all these kinds of node agree on. */
  private @Nullable Rails rails(List<NodeType> types) {
    List<Optional<InferenceTopologySpec.Rails>> stated =
        types.stream()
            .map(
                type ->
                    Optional.ofNullable(nodeTopologies.get(type.name()))
                        .map(NodeTopologySpec::fabric)
                        .map(NodeTopologySpec.NodeFabric::rails))
            .distinct()
            .toList();
    return Optional.ofNullable(spec.fabric().rails())
        .or(() -> stated.size() == 1 ? stated.get(0) : Optional.empty())
        .map(rails -> Enums.as(Rails.class, rails))
        .orElse(null);
  }

  /** What the resource says of the launch. */
  public Declared declared() {
    return new Declared(
        Enums.asOrNull(Engine.class, spec.engine()),
        spec.tensorParallelSize(),
        spec.pipelineParallelSize(),
        spec.dataParallelSize(),
        spec.contextParallelSize(),
        spec.dataParallelAttention(),
        spec.gpusPerPod());
  }

  private LibrarySettings forLibraries(GpuTraits gpu, @Nullable Rails rails) {
    List<LibraryName> libraries = spec.libraries();
    return new LibrarySettings(
        declared(),
        gpu,
        libraries == null
            ? null
            : libraries.stream()
                .map(library -> Enums.as(Library.class, library))
                .collect(Collectors.toSet()),
        nodeTypes.size() == 1,
        rails,
        spec.fabric().gidIndex(),
        spec.fabric().trafficClass(),
        spec.fabric().tcpInterface(),
        Enums.as(NicScope.class, spec.mooncake().nicScope()),
        spec.ucc().vllmAllReduce(),
        requireNonNullElse(spec.ucc().transports(), List.of()),
        requireNonNullElse(spec.ucc().tune(), Map.of()),
        spec.ucc().sharp(),
        Enums.as(PerRankEnv.class, spec.perRankEnv()));
  }
}
