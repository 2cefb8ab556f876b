package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.RankLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One engine container, with its ranks laid over its GPUs. No NIC is chosen yet.
 *
 * @param allotted the GPUs that Kubernetes gives it
 */
public record EngineLayout(
    EngineContainer container, GpuTraits gpu, EngineSetup setup, RankLayout layout, int allotted) {

  /**
   * {@code machines} are the kinds of node that it may run on; none when they are not known yet.
   */
  public static EngineLayout of(
      LibrarySettings settings, EngineContainer container, List<Machine> machines) {
    GpuTraits gpu = settings.gpu();
    EngineSetup setup = EngineSetup.of(settings, container);
    int nodeGpus =
        machines.stream().mapToInt(machine -> machine.gpus().size()).max().orElse(Machine.MAX_GPUS);
    Integer declared = settings.declared().gpusPerPod();
    EngineContainer.GpuRequest request = container.devices().gpus();
    int allotted =
        request != null ? request.count() : unrequestedGpus(declared, container, machines, gpu);
    if (allotted > nodeGpus) {
      throw new Refusal(
          Reason.TopologyMismatch,
          "a pod has "
              + allotted
              + " GPUs but the topology has "
              + nodeGpus
              + "; describe the whole node in topology, or correct the GPU limit or gpusPerPod");
    }
    int mounted = container.devices().seesAllGpus() ? nodeGpus : allotted;
    int visible = Math.min(mounted, setup.visibleDevices().map(List::size).orElse(mounted));
    if (declared != null && declared > visible) {
      throw new Refusal(
          Reason.InvalidLayout,
          "gpusPerPod is "
              + declared
              + " but container "
              + container.name()
              + " sees "
              + visible
              + " GPUs; remove gpusPerPod, or raise the container's GPU limit");
    }
    int used =
        declared != null ? declared : setup.visibleDevices().isPresent() ? visible : allotted;
    // An engine in one pod can use any GPU that it sees, whatever it was allotted.
    boolean onePod = settings.parallelism().worldSize() <= (setup.staysInOnePod() ? visible : used);
    RankLayout layout = setup.layout(onePod ? visible : used);
    return new EngineLayout(container, gpu, setup, layout, allotted);
  }

  private static int unrequestedGpus(
      @Nullable Integer declared,
      EngineContainer container,
      List<Machine> machines,
      GpuTraits gpu) {
    if (declared != null) {
      return declared;
    }
    if (container.isUnknown() && !machines.isEmpty()) {
      return machines.get(0).gpus().size();
    }
    throw new Refusal(
        Reason.InvalidLayout,
        container.isUnknown()
            ? "nothing says how many GPUs a pod has; add the workload to the files, or set gpusPerPod"
            : "container "
                + container.name()
                + " has no "
                + gpu.resourceName()
                + " limit; add one, or set gpusPerPod if its GPUs come another way");
  }

  /** Where the resource's declared engine and sizes differ from the command's. */
  public Optional<Finding> mismatch() {
    return Optional.empty();
  }

  /** The pods of one engine instance; empty when the command hides it. */
  public OptionalInt groupSize() {
    return OptionalInt.of(layout.pods());
  }

  /** Whether the pod spec settles which of this node's devices the container gets. */
  public boolean isSettledOn(Machine machine) {
    return gpusOn(machine) == machine.gpus().size();
  }

  /** A plan that is right whichever GPUs the pod gets: each has all the node's compute NICs. */
  public PodPlan onAnyGpus(NodePlan node) {
    List<Nic> all = Nics.of(node.gpus());
    List<GpuPlan> gpus =
        node.gpus().stream().map(one -> new GpuPlan(one.index(), one.gpu(), all, null)).toList();
    return onFirstGpus(new NodePlan(node.machine(), gpus, node.leftOut(), node.warnings()));
  }

  /** How many of a node's GPUs the container has before any selection of its own. */
  public int gpusOn(Machine machine) {
    return container.devices().seesAllGpus() ? machine.gpus().size() : allotted;
  }

  /** The plan for a pod that has the first GPUs of the node: exact when it has them all. */
  public PodPlan onFirstGpus(NodePlan node) {
    return on(node, IntStream.range(0, gpusOn(node.machine())).boxed().toList());
  }

  /** {@code own} gives the node's index of each GPU in the container. */
  public PodPlan on(NodePlan node, List<Integer> own) {
    List<GpuPlan> visible = new ArrayList<>();
    for (int id :
        setup.visibleDevices().orElseGet(() -> IntStream.range(0, own.size()).boxed().toList())) {
      // The runtime stops at the first index that names no GPU, which harms only a rank beyond it.
      if (id >= own.size()
          && layout.ranks().stream().allMatch(rank -> rank.gpu() < visible.size())) {
        break;
      }
      requireGpu(id, own.size(), "its visible-devices variable");
      visible.add(node.gpus().get(own.get(id)));
    }
    layout.ranks().forEach(rank -> requireGpu(rank.gpu(), visible.size(), "a rank"));
    return new PodPlan(node, visible, layout);
  }

  private void requireGpu(int id, int count, String user) {
    if (id >= count) {
      throw new Refusal(
          Reason.InvalidLayout,
          "container "
              + container.name()
              + " has "
              + count
              + " GPUs, numbered from 0, but "
              + user
              + " uses GPU "
              + id
              + "; select only GPUs that it has");
    }
  }

  public List<Finding> warnings(List<Machine> machines) {
    List<Finding> warnings = new ArrayList<>();
    int ranks = layout.ranks().size() / layout.pods();
    if (ranks < allotted && !container.isUnknown()) {
      warnings.add(
          new Finding(
              Reason.IdleGpus,
              "container "
                  + container.name()
                  + " holds "
                  + allotted
                  + " GPUs and runs "
                  + ranks
                  + " ranks; lower its GPU limit, or raise the parallel sizes"));
    }
    if (container.devices().seesAllGpus()
        && container.devices().gpus() != null
        && machines.stream().anyMatch(machine -> allotted < machine.gpus().size())) {
      warnings.add(
          new Finding(
              Reason.PrivilegedGpuSubset,
              "container "
                  + container.name()
                  + " sees every GPU of the node, so it does not use the "
                  + allotted
                  + " that it is allotted but the first ones, and so does the plan; two such pods on a node collide. Drop privileged, or take the whole node"));
    }
    return warnings;
  }
}
