package dev.rankwire.exec;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.hardware.HostReport;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.inject.Settings;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.EngineLayout;
import dev.rankwire.library.Variable;
import dev.rankwire.manifest.Json;
import dev.rankwire.plan.GidChoice;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.NicFilter;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.Planner;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.Rank;
import dev.rankwire.topology.HostCheck;
import dev.rankwire.topology.NodeType;
import dev.rankwire.topology.NodeTypes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The plan for one container on the host that it sees. It is a pure function, which the wrapper
 * calls as the engine starts, and the operator to learn what other settings would give.
 *
 * @param plan null when no RDMA device opens
 */
record PodValues(EngineLayout engine, @Nullable PodPlan plan, List<Finding> warnings) {
  static final Finding NO_RDMA =
      new Finding(
          Reason.NoRdmaAccess,
          "no RDMA device opens in the container, so the engine starts with no NIC selected; add an RDMA resource to its limits");

  /** Looks up the GID tables of a plan's NICs, given the resource's {@code fabric.gidIndex}. */
  interface GidTables {
    GidChoice choose(List<Nic> nics, @Nullable Integer declared);
  }

  /**
   * Refuses by throwing.
   *
   * @param container its GPU request is a device plugin's, or null if its GPUs come another way
   * @param declared the kind of node that the settings declare for this host; null to discover it
   */
  static PodValues of(
      Settings settings,
      EngineContainer container,
      @Nullable NodeType declared,
      HostReport host,
      GidTables tables) {
    NodeType type =
        declared != null
            ? declared
            : NodeTypes.discovered(host.machine(), settings.spec().topology());
    if (!opensRdma(host)) {
      return new PodValues(layOut(settings, container, type, host, null), null, List.of(NO_RDMA));
    }
    requireGpus(container, type, host);
    HostCheck check = declared == null ? null : new HostCheck(declared, host);
    List<Integer> own = check == null ? host.ownGpus() : check.ownGpus();
    List<Integer> owners = host.dedicatedNics() ? own : List.of();
    NodePlan node =
        (check == null ? without(host.inaccessible(), type) : check.available()).plan(owners);
    Integer declaredIndex = settings.spec().fabric().gidIndex();
    GidChoice gids = tables.choose(node.nics(), declaredIndex);
    EngineLayout engine =
        Objects.equals(gids.index(), declaredIndex)
            ? layOut(settings, container, type, host, null)
            : layOut(cleared(settings, "fabric", "gidIndex"), container, type, host, gids.index());
    if (check != null) {
      check.require(engine.on(node, own), settings.spec().verify());
    }
    PodPlan plan = engine.on(Planner.without(node, gids, owners), own);
    return new PodValues(
        engine,
        plan,
        Stream.of(
                gids.warnings(),
                engine.mismatch().stream().toList(),
                NodeTypes.warnings(List.of(type)),
                node.warnings(),
                engine.warnings(List.of(type.machine())),
                engine.setup().warnings(plan))
            .flatMap(List::stream)
            .distinct()
            .toList());
  }

  /** The plan that a template holds for a whole node. Refuses it if the host contradicts it. */
  static PodValues verified(
      Settings settings, EngineContainer container, NodeType declared, HostReport host) {
    requireGpus(container, declared, host);
    HostCheck check = new HostCheck(declared, host);
    EngineLayout engine = layOut(settings, container, declared, host, null);
    PodPlan plan = engine.on(declared.plan(), check.ownGpus());
    check.require(plan, true);
    return new PodValues(engine, plan, List.of());
  }

  /** The kind of node that the settings give this name; with only one kind, that one. */
  static @Nullable NodeType declaredType(Settings settings, String name) {
    List<NodeType> types = settings.nodeTypes();
    if (types.size() <= 1) {
      return types.isEmpty() ? null : types.get(0);
    }
    return types.stream()
        .filter(type -> type.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new Refusal(
                    Reason.NoMatchingTopology,
                    "the node's kind must be one of "
                        + String.join(", ", settings.nodeTopologies().keySet())
                        + ", which are the resource's nodeTopologies"));
  }

  /** The variables to set. Without the pod's address, those that take it are left out. */
  Map<String, String> variables(@Nullable String address) {
    Map<String, String> values = new LinkedHashMap<>();
    for (Variable variable : engine.setup().variables()) {
      Optional<String> value;
      if (variable instanceof Variable.Literal literal) {
        value = Optional.of(literal.value());
      } else if (!(variable instanceof Variable.Planned planned)) {
        value = Optional.ofNullable(address);
      } else if (plan != null) {
        value = planned.valueFor(plan);
      } else {
        value = Optional.ofNullable(engine.setup().valuesWithoutNics().get(planned.name()));
      }
      value.ifPresent(text -> values.put(variable.name(), text));
    }
    return values;
  }

  /** The pod's offset in its group, if the launch shows it. */
  @Nullable Integer podOffset() {
    return engine.podOffset().stream().boxed().findFirst().orElse(null);
  }

  /** This pod's ranks. The pods of a group use their GPUs alike, so any offset gives those. */
  List<Report.Rank> ranks() {
    if (plan == null) {
      return List.of();
    }
    int offset = engine.podOffset().orElse(-1);
    boolean known = engine.showsItsPods() && offset >= 0 && offset < plan.layout().pods();
    List<Report.Rank> ranks = new ArrayList<>();
    for (Rank rank : plan.layout().ranks()) {
      if (rank.pod() == (known ? offset : 0)) {
        GpuPlan gpu = plan.gpuOf(rank);
        ranks.add(
            new Report.Rank(
                rank.gpu(),
                gpu.index(),
                known ? rank.tpRank() : null,
                known ? rank.ppRank() : null,
                known ? rank.dpRank() : null,
                gpu.nicNames(),
                gpu.distance()));
      }
    }
    return ranks;
  }

  private static boolean opensRdma(HostReport host) {
    return openNics(host).findAny().isPresent();
  }

  private static Stream<Nic> openNics(HostReport host) {
    return host.machine().nics().stream().filter(nic -> !host.inaccessible().contains(nic.name()));
  }

  private static void requireGpus(EngineContainer container, NodeType type, HostReport host) {
    Vendor vendor = type.machine().vendor();
    if (vendor != null && vendor != host.machine().vendor()) {
      throw new Refusal(
          Reason.TopologyMismatch,
          "the node has %s GPUs, and the topology has %s; correct it, or use discover: {}"
              .formatted(host.machine().vendor(), vendor));
    }
    int open = host.ownGpus().size();
    if (open == 0) {
      throw new Refusal(
          Reason.NoGpus,
          "none of the node's GPUs opens in the container; give it a GPU limit or a claim, and a user that may open the devices");
    }
    EngineContainer.Devices devices = devices(container, host);
    int allotted = requireNonNull(devices.gpus()).count();
    if (allotted != open && !devices.seesAllGpus()) {
      throw new Refusal(
          Reason.TopologyMismatch,
          "the container asks for %s GPUs, and %s open in it; check that the node has lost none, and that they are whole and not time-sliced"
              .formatted(allotted, open));
    }
  }

  /** The host knows its GPUs' vendor and architecture better than the settings do. */
  private static EngineLayout layOut(
      Settings settings,
      EngineContainer container,
      NodeType type,
      HostReport host,
      @Nullable Integer ownGidIndex) {
    Machine declared = type.machine();
    String real = host.machine().architecture();
    Machine machine =
        new Machine(
            declared.gpus(),
            declared.nics(),
            host.machine().vendor(),
            real != null ? real : declared.architecture());
    EngineContainer.Observed observed = container.observed();
    EngineContainer onHost =
        new EngineContainer(
            container.name(),
            container.image(),
            container.command(),
            container.args(),
            container.env(),
            container.envFrom(),
            devices(container, host),
            container.mountPaths(),
            observed == null
                ? null
                : new EngineContainer.Observed(
                    observed.packageVersions(), ownGidIndex, host.dedicatedNics()));
    boolean namesArchitecture = settings.spec().topology().architecture() != null;
    return (namesArchitecture ? cleared(settings, "topology", "architecture") : settings)
        .layOut(
            onHost,
            List.of(
                new NodeType(
                    type.name(), type.nodeSelector(), type.product(), machine, type.filter())));
  }

  /** What the container really has, whatever its spec suggests. */
  private static EngineContainer.Devices devices(EngineContainer container, HostReport host) {
    EngineContainer.GpuRequest asked = container.devices().gpus();
    int open = host.ownGpus().size();
    int allotted = asked == null ? open : asked.count();
    return new EngineContainer.Devices(
        new EngineContainer.GpuRequest(
            requireNonNullElse(host.machine().vendor(), Vendor.NVIDIA), allotted),
        false,
        open == host.machine().gpus().size() && allotted < open,
        opensRdma(host),
        openNics(host).anyMatch(nic -> nic.linkLayer() == LinkLayer.EFA));
  }

  private static Settings cleared(Settings settings, String section, String field) {
    ObjectNode spec = Json.mapper().valueToTree(settings.spec());
    spec.withObjectProperty(section).remove(field);
    return new Settings(
        settings.name(),
        Json.mapper().convertValue(spec, InferenceTopologySpec.class),
        settings.nodeTopologies(),
        settings.nodeTypes());
  }

  private static NodeType without(Set<String> closed, NodeType type) {
    return new NodeType(
        type.name(),
        type.nodeSelector(),
        type.product(),
        type.machine(),
        new NicFilter(type.filter().include(), type.filter().exclude(), closed));
  }
}
