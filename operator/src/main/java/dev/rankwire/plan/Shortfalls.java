package dev.rankwire.plan;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Nic;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Warns where a plan is worse than its machine allows. A distant or shared NIC is no news by
 * itself: there must be an unused NIC that would do better, which the user can bring back.
 */
final class Shortfalls {
  private static final String BRING_BACK =
      "If that is a compute NIC, bring its port up, give it to the pod, or change includeNics or excludeNics";

  private final List<GpuPlan> gpus;
  private final List<Nic> used;
  private final List<NodePlan.LeftOut> alternatives;

  private Shortfalls(List<GpuPlan> gpus, List<NodePlan.LeftOut> leftOut) {
    this.gpus = gpus;
    used = gpus.stream().flatMap(gpu -> gpu.nics().stream()).distinct().toList();
    alternatives = leftOut.stream().filter(out -> mayBeCompute(out.nic())).toList();
  }

  static List<Finding> of(List<GpuPlan> gpus, List<NodePlan.LeftOut> leftOut, NicFilter filter) {
    Shortfalls shortfalls = new Shortfalls(gpus, leftOut);
    List<Finding> warnings = new ArrayList<>();
    shortfalls.distant().ifPresent(warnings::add);
    shortfalls.shared(filter).ifPresent(warnings::add);
    return warnings;
  }

  /** A link that trained at half its width is still a compute NIC, and worth a repair. */
  private boolean mayBeCompute(Nic nic) {
    boolean spare = nic.down() && used.stream().anyMatch(nic::sharesCardWith);
    return !spare && used.stream().anyMatch(peer -> resembles(nic, peer));
  }

  private static boolean resembles(Nic nic, Nic peer) {
    Integer speed = nic.down() ? null : nic.speedGbps();
    return (nic.linkLayer() == null
            || peer.linkLayer() == null
            || nic.linkLayer() == peer.linkLayer())
        && (speed == null || peer.speedGbps() == null || 2 * speed >= peer.speedGbps());
  }

  private Optional<Finding> distant() {
    List<GpuPlan> distant = new ArrayList<>();
    Set<NodePlan.LeftOut> nearer = new LinkedHashSet<>();
    for (GpuPlan gpu : gpus) {
      List<NodePlan.LeftOut> better =
          alternatives.stream().filter(out -> isMuchNearer(out.nic(), gpu)).toList();
      if (!better.isEmpty()) {
        distant.add(gpu);
        nearer.addAll(better);
      }
    }
    if (distant.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Reason.DistantNic,
            "the traffic of %s crosses the CPU, where GPUDirect RDMA is slower or off, and a nearer NIC is left out: %s. %s"
                .formatted(
                    distant.stream()
                        .map(gpu -> "GPU" + gpu.index() + " (" + gpu.distance() + ")")
                        .collect(joining(", ")),
                    Candidates.describe(List.copyOf(nearer)),
                    BRING_BACK)));
  }

  /**
   * Beside the GPU where its own NICs are not. On a machine that has no NIC beside any GPU, such as
   * a GB200, on its socket where its own are not.
   */
  private boolean isMuchNearer(Nic nic, GpuPlan gpu) {
    Distance own = gpu.gpu().distanceTo(gpu.nics().get(0).name());
    Distance other = gpu.gpu().distanceTo(nic.name());
    if (own == null || other == null || own.withinPxb()) {
      return false;
    }
    return other.withinPxb()
        || (own == Distance.SYS && other != own && gpus.stream().noneMatch(Nearest::isNear));
  }

  /** A NIC that the user's own lists leave out was left out on purpose. */
  private Optional<Finding> shared(NicFilter filter) {
    Set<Nic> seen = new HashSet<>();
    Set<Nic> shared = new LinkedHashSet<>();
    for (GpuPlan gpu : gpus) {
      gpu.nics().stream().filter(nic -> !seen.add(nic)).forEach(shared::add);
    }
    List<NodePlan.LeftOut> idle =
        alternatives.stream()
            .filter(out -> filter.allows(out.nic().name()) && wouldBeTaken(out.nic(), shared))
            .toList();
    if (idle.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Reason.SharedNic,
            "GPUs share %s while another NIC is left out: %s. %s. If it is not, add it to excludeNics"
                .formatted(NicOrder.names(shared), Candidates.describe(idle), BRING_BACK)));
  }

  /** Whether a GPU that shares a NIC would get this one, were it in the fabric. */
  private boolean wouldBeTaken(Nic nic, Set<Nic> shared) {
    boolean anyNear = gpus.stream().anyMatch(Nearest::isNear);
    for (GpuPlan gpu : gpus) {
      Distance distance = gpu.gpu().distanceTo(nic.name());
      if (distance != null
          && gpu.distance() != null
          && distance.compareTo(gpu.distance()) <= 0
          && (distance.withinPxb() || !anyNear)
          && gpu.nics().stream().anyMatch(shared::contains)) {
        return true;
      }
    }
    return false;
  }
}
