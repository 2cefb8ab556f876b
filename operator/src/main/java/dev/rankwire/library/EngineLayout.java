package dev.rankwire.library;

import dev.rankwire.Count;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.GpuSelection;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.Parallelism;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.Rank;
import dev.rankwire.plan.RankLayout;
import dev.rankwire.plan.RankLayouts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One engine container, with its ranks laid over its GPUs. No NIC is chosen yet.
 *
 * @param allotted the GPUs that Kubernetes gives it; where the pod spec does not count them, as
 *     under a claim, those that its ranks need
 */
public record EngineLayout(
    EngineContainer container, GpuTraits gpu, EngineSetup setup, RankLayout layout, int allotted) {

  /**
   * {@code machines} are the kinds of node that it may run on; none when they are not known yet.
   */
  public static EngineLayout of(
      LibrarySettings settings, EngineContainer container, List<Machine> machines) {
    EngineSetup setup = EngineSetup.of(settings, container);
    if (!machines.isEmpty() && !container.isRunning()) {
      setup.requireNamesOfOneOf(machines);
    }
    GpuSelection selection = setup.facts().gpus();
    Optional<Parallelism> sizes = setup.sizes().parallelism();
    int nodeGpus =
        machines.stream()
            .mapToInt(machine -> machine.gpus().size())
            .max()
            .orElse(sizes.isPresent() ? Machine.MAX_GPUS : 1);
    Integer declared = settings.declared().gpusPerPod();
    Integer counted = countedGpus(setup.facts());
    if (counted == null) {
      RankLayout layout = selection.layout(nodeGpus);
      int needed =
          selection
              .visibleDevices()
              .map(Collections::max)
              .orElse(layout.ranks().stream().mapToInt(Rank::gpu).max().orElseThrow());
      return new EngineLayout(
          container, settings.gpu(), setup, layout, Math.min(needed + 1, nodeGpus));
    }
    if (!machines.isEmpty() && counted > nodeGpus) {
      throw new Refusal(
          Reason.TopologyMismatch,
          "a pod has %s GPUs but the topology has %s; describe the whole node in topology, or correct the GPU limit or gpusPerPod"
              .formatted(counted, nodeGpus));
    }
    int mounted = container.devices().seesAllGpus() ? Math.max(nodeGpus, counted) : counted;
    int visible = Math.min(mounted, setup.visibleDevices().map(List::size).orElse(mounted));
    if (declared != null && declared > visible) {
      throw new Refusal(
          Reason.InvalidLayout,
          "gpusPerPod is %s but container %s sees %s GPUs; remove gpusPerPod, or raise the container's GPU limit"
              .formatted(declared, container.name(), visible));
    }
    int used = declared != null ? declared : setup.visibleDevices().isPresent() ? visible : counted;
    // An engine in one pod can use any GPU that it sees, whatever it was allotted.
    int world = sizes.map(Parallelism::worldSize).orElse(0);
    boolean onePod = world <= (selection.staysInOnePod() ? visible : used);
    boolean spreads = onePod && !setup.sizes().assumesDefaults() && sizes.isPresent();
    return new EngineLayout(
        container, settings.gpu(), setup, selection.layout(spreads ? visible : used), counted);
  }

  /**
   * The container's GPUs by its limit or by gpusPerPod; null if they come in an unstated number.
   */
  private static @Nullable Integer countedGpus(EngineFacts facts) {
    EngineContainer container = facts.container();
    EngineContainer.Devices devices = container.devices();
    Integer declared = facts.settings().declared().gpusPerPod();
    if (devices.gpus() != null) {
      return devices.gpus().count();
    }
    if (declared != null
        || devices.claims()
        || devices.seesAllGpus()
        || container.isUnknown()
        || container.hasVariable("NVIDIA_VISIBLE_DEVICES")) {
      return declared;
    }
    throw new Refusal(
        Reason.InvalidLayout,
        "container %s has no %s limit and no claim; add one, or set gpusPerPod if its GPUs come another way"
            .formatted(container.name(), facts.settings().gpu().resourceName()));
  }

  /** Where the resource's declared engine and sizes differ from the command's. */
  public Optional<Finding> mismatch() {
    return setup.sizes().mismatch();
  }

  /** Present where the launch reads a map by rank, and a size that it needs is hidden. */
  public Optional<Finding> missingSize() {
    if (layout.sized() || !setup.readsMapByRank()) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Reason.SizeUnknown,
            "Mooncake's store looks up its NICs by rank, and the command of container %s does not show the engine's sizes. Write them in the command, or in the resource: %s"
                .formatted(container.name(), setup.sizes().linesToWrite())));
  }

  /** The pods of one engine instance; empty when the command hides it. */
  public OptionalInt groupSize() {
    return showsItsPods()
        ? OptionalInt.of(layout.pods())
        : setup.facts().gpus().statedPods().stream().mapToInt(pods -> pods).findFirst();
  }

  /** Whether the layout's pods follow from what is stated, and are not just one way to fit. */
  public boolean showsItsPods() {
    GpuSelection selection = setup.facts().gpus();
    return layout.sized()
        && (countedGpus(setup.facts()) != null
            || container.isUnknown()
            || container.devices().seesAllGpus()
            || (selection.staysInOnePod()
                && layout.pods() == 1
                && selection.statedPods().orElse(1) == 1)
            || setup.sizes().parallelism().flatMap(selection::statedRanksPerPod).isPresent());
  }

  /** This pod's place in its group; empty when the command does not tell it. */
  public OptionalInt podOffset() {
    return setup.facts().gpus().podOffset(layout).stream().mapToInt(offset -> offset).findFirst();
  }

  /** Whether the pod spec shows that the container has every GPU of this node. */
  public boolean hasAllGpusOf(Machine machine) {
    boolean certain =
        container.isUnknown()
            || container.devices().seesAllGpus()
            || countedGpus(setup.facts()) != null
            || showsItsPods();
    return certain && gpusOn(machine) == machine.gpus().size();
  }

  /** Whether the pod spec settles which of this node's devices the container gets, and how. */
  public boolean isSettledOn(Machine machine) {
    EngineContainer.Devices devices = container.devices();
    return hasAllGpusOf(machine)
        && (devices.rdmaAccess() || !devices.mayBringNics())
        && !setup.facts().gidIndexDiffersByPod();
  }

  /**
   * A plan that is right for every pod on this kind of node. Where a pod may get any of its GPUs,
   * each of them has all the compute NICs.
   */
  public PodPlan forEveryPod(NodePlan node) {
    PodPlan example = onFirstGpus(node);
    if (hasAllGpusOf(node.machine())) {
      return example;
    }
    List<Nic> all = node.nics();
    return new PodPlan(
        node,
        example.visible().stream()
            .map(one -> new GpuPlan(one.index(), one.gpu(), all, null))
            .toList(),
        example.layout(),
        false);
  }

  /** How many of a node's GPUs the container has before any selection of its own. */
  public int gpusOn(Machine machine) {
    boolean wholeNode =
        container.devices().seesAllGpus()
            || (container.isUnknown() && countedGpus(setup.facts()) == null);
    return wholeNode ? machine.gpus().size() : allotted;
  }

  /** The plan for a pod that has the first GPUs of the node: exact when it has them all. */
  public PodPlan onFirstGpus(NodePlan node) {
    return on(node, IntStream.range(0, gpusOn(node.machine())).boxed().toList());
  }

  /** {@code own} gives the node's index of each GPU in the container. */
  public PodPlan on(NodePlan node, List<Integer> own) {
    List<Rank> ranks = layout.sized() ? layout.ranks() : layout.ranks().subList(0, 1);
    List<GpuPlan> visible = new ArrayList<>();
    for (int id :
        setup.visibleDevices().orElseGet(() -> IntStream.range(0, own.size()).boxed().toList())) {
      // The runtime stops at the first index that names no GPU, which harms only a rank beyond it.
      if (id >= own.size() && ranks.stream().allMatch(rank -> rank.gpu() < visible.size())) {
        break;
      }
      requireGpu(id, own.size(), "its visible-devices variable");
      visible.add(node.gpus().get(own.get(id)));
    }
    ranks.forEach(rank -> requireGpu(rank.gpu(), visible.size(), "a rank"));
    return new PodPlan(
        node, visible, layout.sized() ? layout : RankLayouts.unsized(visible.size()));
  }

  private void requireGpu(int id, int count, String user) {
    if (id >= count) {
      throw new Refusal(
          Reason.InvalidLayout,
          "container %s has %s GPUs, numbered from 0, but %s uses GPU %s; select only GPUs that it has"
              .formatted(container.name(), count, user, id));
    }
  }

  public List<Finding> warnings(List<Machine> machines) {
    List<Finding> warnings = new ArrayList<>();
    if (container.isRunning()) {
      missingSize().ifPresent(warnings::add);
    } else if (container.isUnknown() && !layout.sized()) {
      warnings.add(
          new Finding(
              Reason.SizeUnknown,
              "the workload is not among the files, so the engine's sizes are not known and there is no map by rank; add the workload, or write tensorParallelSize: N"));
    }
    int ranks = layout.ranks().size() / layout.pods();
    boolean counted = container.devices().gpus() != null;
    // Several servers in one container, or a selection of GPUs that cannot be read, may use more.
    if (counted
        && layout.sized()
        && ranks < allotted
        && setup.facts().gpus().unreadable().isEmpty()) {
      warnings.add(
          new Finding(
              Reason.IdleGpus,
              "container %s has %s GPUs and runs %s; lower its GPU limit, or raise the parallel sizes"
                  .formatted(container.name(), allotted, Count.of(ranks, "rank"))));
    }
    if (container.devices().seesAllGpus()
        && counted
        && machines.stream().anyMatch(machine -> allotted < machine.gpus().size())) {
      warnings.add(
          new Finding(
              Reason.PrivilegedGpuSubset,
              "container %s sees every GPU of the node, so it does not use the %s that it is allotted but the first ones, and so does the plan; two such pods on a node collide. Drop privileged, or take the whole node"
                  .formatted(container.name(), allotted)));
    }
    return warnings;
  }
}
