package dev.rankwire.topology;

import static java.util.Objects.requireNonNull;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.HostReport;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.NicFilter;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.Rank;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lines up a declared topology with what a container sees of its node. */
public final class HostCheck {
  private final NodeType declared;
  private final HostReport report;

  /** The declared index of each GPU that the host has. */
  private final List<Integer> declaredIndex;

  public HostCheck(NodeType declared, HostReport report) {
    this.declared = declared;
    this.report = report;
    List<Gpu> gpus = declared.machine().gpus();
    if (gpus.size() != report.machine().gpus().size()) {
      throw mismatch(
          "has " + report.machine().gpus().size() + " GPUs, and the topology has " + gpus.size());
    }
    // A host report lists GPUs in PCI order. Like machines differ in addresses, but not in order.
    Stream<Integer> indexes = IntStream.range(0, gpus.size()).boxed();
    if (hasAddresses(declared)) {
      indexes =
          indexes.sorted(Comparator.comparing(index -> requireNonNull(gpus.get(index).pci())));
    } else if (report.ownGpus().size() == gpus.size()) {
      indexes = indexes.map(report.ownGpus()::indexOf);
    } else {
      requireKnownOrder(declared, report.machine().vendor());
    }
    declaredIndex = indexes.toList();
  }

  /** For a pod with only some of a node's GPUs, which cannot see how HIP numbers them all. */
  public static void requireKnownOrder(NodeType declared, @Nullable Vendor vendor) {
    if (vendor == Vendor.AMD && !hasAddresses(declared)) {
      throw new Refusal(
          Reason.UnsupportedPod,
          "a pod with only some of a node's AMD GPUs knows them by PCI address alone; give each GPU of "
              + (declared.name().isEmpty() ? "the topology" : "NodeTopology " + declared.name())
              + " its pci (rankwire import --this-host prints them), or use discover: {}");
    }
  }

  private static boolean hasAddresses(NodeType type) {
    return type.machine().gpus().stream().allMatch(gpu -> gpu.pci() != null);
  }

  public List<Integer> ownGpus() {
    return report.ownGpus().stream().map(declaredIndex::get).toList();
  }

  /** The declared machine, less the NICs that are down, absent or closed to this pod. */
  public NodeType available() {
    Machine machine = declared.machine();
    List<Nic> nics = new ArrayList<>();
    Set<String> closed = new HashSet<>(report.inaccessible());
    for (Nic nic : machine.nics()) {
      Optional<Nic> found = onHost(nic.name());
      if (found.isEmpty()) {
        closed.add(nic.name());
      }
      nics.add(
          new Nic(
              nic.name(),
              nic.port(),
              nic.linkLayer(),
              nic.speedGbps(),
              nic.pci(),
              nic.numa(),
              nic.down() || found.filter(Nic::down).isPresent()));
    }
    return new NodeType(
        declared.name(),
        declared.nodeSelector(),
        declared.product(),
        new Machine(machine.gpus(), nics, machine.vendor(), machine.architecture()),
        new NicFilter(declared.filter().include(), declared.filter().exclude(), closed));
  }

  /**
   * Refuses a plan that the node contradicts.
   *
   * @param pinnedToo whether a pinned NIC must be near its GPU, like one that was declared near
   */
  public void require(PodPlan plan, boolean pinnedToo) {
    for (Rank rank : plan.layout().ranks()) {
      GpuPlan gpu = plan.gpuOf(rank);
      Gpu.Wiring wiring = report.machine().gpus().get(declaredIndex.indexOf(gpu.index())).wiring();
      Map<String, Distance> distances =
          wiring instanceof Gpu.Links links ? links.distances() : Map.of();
      List<String> near =
          distances.entrySet().stream()
              .filter(link -> link.getValue().withinPxb())
              .map(Map.Entry::getKey)
              .sorted()
              .toList();
      boolean shouldBeNear = gpu.distance() == null ? pinnedToo : gpu.distance().withinPxb();
      for (Nic nic : gpu.nics()) {
        Nic found = onHost(nic.name()).orElseThrow(() -> mismatch("has no " + nic.name()));
        if (found.down() || report.inaccessible().contains(nic.name())) {
          throw mismatch(
              "has " + nic.name() + (found.down() ? " down" : ", but the pod cannot open it"));
        }
        // A VM that hides its PCI tree shows nothing near, and so contradicts nothing.
        if (shouldBeNear && !near.isEmpty() && !near.contains(nic.name())) {
          throw mismatch(
              "has "
                  + String.join(", ", near)
                  + " beside GPU"
                  + gpu.index()
                  + ", not "
                  + nic.name());
        }
      }
    }
  }

  private Optional<Nic> onHost(String name) {
    return report.machine().nics().stream().filter(nic -> nic.name().equals(name)).findFirst();
  }

  private static Refusal mismatch(String how) {
    return new Refusal(
        Reason.TopologyMismatch,
        "the node " + how + "; repair the node, correct the topology, or use discover: {}");
  }
}
