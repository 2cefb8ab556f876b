package dev.rankwire.library;

import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Nic;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.GpuSelection;
import dev.rankwire.launch.Launch;
import dev.rankwire.launch.Setting.Origin;
import dev.rankwire.launch.Sizes;
import dev.rankwire.launch.Text;
import dev.rankwire.library.mooncake.MooncakeSetup;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.Parallelism;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.RankLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** All that is known of one engine before its NICs are, for each library's setup to work from. */
public record EngineFacts(
    LibrarySettings settings,
    EngineContainer container,
    Launch launch,
    Sizes sizes,
    GpuSelection gpus) {

  static EngineFacts read(LibrarySettings settings, EngineContainer container) {
    Map<String, String> injected = new HashMap<>(Placeholders.BY_VARIABLE);
    if (settings.perRankEnv() == PerRankEnv.PythonHook) {
      injected.put(PythonHook.PATH, PythonHook.FOLDER);
    }
    injected.keySet().removeIf(container::hasVariable);
    Launch launch = new Launch(container, injected, settings.declared().engine());
    Sizes sizes = new Sizes(launch, settings.declared());
    return new EngineFacts(
        settings,
        container,
        launch,
        sizes,
        new GpuSelection(launch, sizes, settings.gpu().vendor()));
  }

  public boolean runs(Engine engine) {
    return launch.engine() == engine;
  }

  /** Whether the user sets a variable whatever we do, in the container's env or in its command. */
  public boolean userSets(String name) {
    return container.hasVariable(name) || isSetBy(name, Origin.SCRIPT);
  }

  boolean isSetBy(String name, Origin origin) {
    return launch.setting(name).filter(setting -> setting.origin() == origin).isPresent();
  }

  /** Whether the launch dispatches to experts, or transfers, with this backend. */
  Evidence selects(String backend) {
    return launch
        .variable("VLLM_ALL2ALL_BACKEND")
        .map(name -> name.names(backend))
        .orElse(Evidence.No)
        .or(launch.selects(backend));
  }

  /** Whether the wrapper can still be put before the command, to see what the pod spec cannot. */
  private boolean canAskWrapper() {
    return !container.isRunning() && !container.command().isEmpty();
  }

  /**
   * A claim or a second network is no proof of a NIC, so it counts only where the wrapper will find
   * out.
   */
  public boolean hasRdmaAccess() {
    return container.devices().rdmaAccess()
        || (container.devices().mayBringNics() && canAskWrapper());
  }

  /**
   * Whether a use is worth a restart. One that only a hidden flag could bring is not, in a pod with
   * no RDMA device.
   */
  public boolean isWorthConfiguring(Evidence use) {
    return use == Evidence.Yes
        || (use == Evidence.Maybe && (hasRdmaAccess() || !launch.engineFound()));
  }

  /** On a secondary network, such as macvlan, each pod's address has a GID index of its own. */
  boolean gidIndexDiffersByPod() {
    return settings.gidIndex() != null
        && container.devices().network() == EngineContainer.Network.Secondary;
  }

  public @Nullable Integer gidIndex() {
    Integer own = ownGidIndex();
    return own != null
        ? own
        : gidIndexDiffersByPod() && canAskWrapper() ? null : settings.gidIndex();
  }

  /** For NCCL and UCX, whose variables Ray copies from the head pod to the others. */
  @Nullable Integer groupGidIndex() {
    return (launch.usesRay() || isSeenToSpanPodsOverRay()) && ownGidIndex() != null
        ? null
        : gidIndex();
  }

  private @Nullable Integer ownGidIndex() {
    return container.observed() == null ? null : container.observed().gidIndex();
  }

  boolean hasOwnNics() {
    return container.observed() != null && container.observed().ownNics();
  }

  /** vLLM turns to Ray by itself for a replica that does not fit one pod. */
  private boolean mayTurnToRay() {
    return runs(Engine.vLLM)
        && launch.flag("--nnodes", "-n").isEmpty()
        && sizes.data().orElse(0) == 1;
  }

  private boolean isSeenToSpanPodsOverRay() {
    return (launch.usesRay() || mayTurnToRay()) && ncclLeavesPod();
  }

  private boolean spansPodsOverRay(RankLayout layout) {
    return layout.sized()
        ? layout.pods() > 1 && (launch.usesRay() || mayTurnToRay())
        : launch.usesRay();
  }

  /** Whether Ray would copy this pod's NIC names to pods that may have other ones. */
  boolean rayWouldCopyWrongNames(@Nullable PodPlan plan) {
    return (plan == null ? isSeenToSpanPodsOverRay() : spansPodsOverRay(plan.layout()))
        && (hasOwnNics() || !settings.oneKindOfNode());
  }

  /** The NICs of the GPUs that ranks use. */
  public List<Nic> nearNics(PodPlan plan) {
    return Nics.of(gpus.inUse(plan));
  }

  /**
   * The list for a library that picks from it by itself. Only on routed rails may it stop at the
   * pod's own NICs: elsewhere, two pods on different GPUs would have no rail in common.
   */
  List<Nic> listedNics(PodPlan plan) {
    return settings.rails() == Rails.Routed && !spansPodsOverRay(plan.layout())
        ? nearNics(plan)
        : plan.node().nics();
  }

  /** Whether the resource, or a variable of the user's, says that transfers keep to one rail. */
  public boolean keepsToOneRail() {
    if (settings.rails() != null) {
      return settings.rails() == Rails.Isolated;
    }
    // Mooncake asks only whether the first of these is set.
    return launch.setting(MooncakeSetup.SAME_NAME_AFFINITY).isPresent()
        || mayBe(MooncakeSetup.PEER_AFFINITY, Text::isTrue)
        || mayBe(NcclSetup.CROSS_NIC, value -> value.is("0"));
  }

  private boolean mayBe(String variable, Predicate<Text> test) {
    return launch
        .variable(variable)
        .filter(value -> !value.isKnown() || test.test(value))
        .isPresent();
  }

  /** The NICs that the pod cannot do without: its ranks' own or, to keep to one rail, all. */
  public List<Nic> neededNics(PodPlan plan) {
    return keepsToOneRail() ? plan.node().nics() : nearNics(plan);
  }

  /** Whether the NICs are InfiniBand or RoCE, as far as is known yet. */
  boolean hasVerbs(@Nullable PodPlan plan) {
    return !container.devices().efa()
        && (plan == null || !(isOn(plan, LinkLayer.EFA) || isOn(plan, LinkLayer.Slingshot)));
  }

  boolean isOn(PodPlan plan, LinkLayer layer) {
    return nearNics(plan).stream().anyMatch(nic -> nic.linkLayer() == layer);
  }

  /** Whether the NICs are RoCE, and the pod spec shows that the pod has no address on them. */
  boolean lacksFabricAddress(@Nullable PodPlan plan) {
    return plan != null
        && isOn(plan, LinkLayer.Ethernet)
        && container.devices().network() == EngineContainer.Network.Pod
        && !container.devices().mayBringNics();
  }

  /** Whether one instance is seen to take several pods, or to send caches or weights over NCCL. */
  boolean ncclLeavesPod() {
    int world = sizes.parallelism().map(Parallelism::worldSize).orElse(0);
    EngineContainer.GpuRequest request = container.devices().gpus();
    return gpus.statedPods().orElse(1) > 1
        || launch.selects("p2pnccl") == Evidence.Yes
        || launch.hasFlag("--weight-transfer-config")
        || launch
            .flag("--remote-instance-weight-loader-backend")
            .filter(name -> name.is("nccl"))
            .isPresent()
        || (request != null && !container.devices().seesAllGpus() && world > request.count());
  }

  /** A variable that is set on InfiniBand and RoCE only. */
  Variable onVerbs(String name, Function<PodPlan, String> value) {
    return new Variable.Planned(
        name, plan -> hasVerbs(plan) ? Optional.of(value.apply(plan)) : Optional.empty());
  }
}
