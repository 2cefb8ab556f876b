package dev.rankwire.plan;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Nic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells the compute NICs from those for storage and management, or refuses to. */
final class Fabric {
  private final List<Gpu> gpus;
  private final Candidates candidates;

  /** The NICs that open were handed to one pod, so their uneven spread over the node is no sign. */
  private final boolean allotted;

  private Fabric(List<Gpu> gpus, Candidates candidates, boolean allotted) {
    this.allotted = allotted;
    this.gpus = gpus;
    this.candidates = candidates;
  }

  /** Returns the NICs that ranks may use, and tells {@code candidates} why the others are out. */
  static List<Nic> choose(
      List<Gpu> gpus, Candidates candidates, NicFilter filter, boolean allotted) {
    if (candidates.all().isEmpty()) {
      throw new Refusal(
          Reason.NoNics,
          "the topology has no RDMA device. Describe a node on which ibv_devices lists some; a"
              + " container may not see the host's");
    }
    if (candidates.remaining().isEmpty()) {
      throw new Refusal(
          Reason.NoNics,
          "no RDMA device is usable: %s. Bring a port up, give the pod an RDMA device, or change includeNics or excludeNics"
              .formatted(candidates.explain(candidates.all())));
    }
    return filter.include().isEmpty()
        ? new Fabric(gpus, candidates, allotted).infer()
        : candidates.remaining();
  }

  private List<Nic> infer() {
    List<Nic> usable = candidates.remaining();
    List<Nic> fabric = likeliest(usable);
    List<Nic> restored = restored(usable, fabric);
    List<Nic> intact = likeliest(Stream.concat(usable.stream(), restored.stream()).toList());
    if (!intact.containsAll(fabric) && !servesEveryGpu(fabric, restored)) {
      fabric = survivors(fabric, intact);
    }

    // Losing ports makes even shares uneven, so the intact node may vouch for what is left of it.
    // Many down ports are rather uncabled, and the odd ones that are up may serve storage.
    List<Nic> chosen = fabric;
    Optional<Doubt> doubt = doubt(chosen);
    boolean vouched =
        4 * intact.stream().filter(Nic::down).count() <= intact.size()
            && !NicKind.mixed(chosen)
            && intact.containsAll(chosen)
            && doubt(ports(intact)).isEmpty();
    if (doubt.isPresent() && !vouched) {
      throw doubt.get().refusal(chosen);
    }

    List<Nic> fastest = NicKind.fastest(usable);
    for (Nic nic : usable) {
      if (!chosen.contains(nic)) {
        candidates.leaveOut(
            nic,
            fastest.contains(nic)
                ? "within PXB of no GPU"
                : NicKind.of(nic) + " is not the node's main fabric");
      }
    }
    return chosen;
  }

  /** The fastest kind, and of that the NICs beside a GPU if there are any. */
  private List<Nic> likeliest(List<Nic> nics) {
    List<Nic> fastest = NicKind.fastest(nics);
    List<Nic> near = Nearest.nearAny(gpus, fastest);
    return near.isEmpty() ? fastest : near;
  }

  /**
   * The lost NICs as they would be in working order. Without their vote, the storage NICs would win
   * on a node that has lost its compute NICs. A down port reports no true speed, so it is taken to
   * be as fast as its working peers.
   */
  private List<Nic> restored(List<Nic> usable, List<Nic> fabric) {
    List<Nic> restored = new ArrayList<>();
    for (Nic nic : candidates.lost()) {
      List<Nic> peers = usable.stream().filter(up -> up.linkLayer() == nic.linkLayer()).toList();
      boolean spare =
          usable.stream()
              .anyMatch(up -> up.sharesCardWith(nic) && up.linkLayer() != nic.linkLayer());
      if (!nic.down()) {
        restored.add(nic);
      } else if (!spare) {
        List<Nic> near = Nearest.nearAny(gpus, peers);
        Integer speed = topSpeed(!near.isEmpty() ? near : !peers.isEmpty() ? peers : fabric);
        restored.add(
            new Nic(nic.name(), nic.port(), nic.linkLayer(), speed, nic.pci(), nic.numa(), true));
      }
    }
    return restored;
  }

  private static @Nullable Integer topSpeed(List<Nic> nics) {
    return nics.stream()
        .map(Nic::speedGbps)
        .filter(Objects::nonNull)
        .max(Comparator.naturalOrder())
        .orElse(null);
  }

  /** With a NIC for every GPU, and none worse off for the loss, the lost NICs were spares. */
  private boolean servesEveryGpu(List<Nic> fabric, List<Nic> lost) {
    List<Gpu> distant =
        Nearest.of(gpus, fabric).stream()
            .filter(gpu -> !Nearest.isNear(gpu))
            .map(GpuPlan::gpu)
            .toList();
    return fabric.size() >= gpus.size() && Nearest.nearAny(distant, lost).isEmpty();
  }

  /** What is left of the intact node's fabric, when that is plainly the better choice. */
  private List<Nic> survivors(List<Nic> rivals, List<Nic> intact) {
    List<Nic> survivors = intact.stream().filter(candidates::isIn).toList();
    if (!Nearest.nearAny(gpus, survivors).isEmpty() && Nearest.nearAny(gpus, rivals).isEmpty()) {
      return survivors;
    }
    throw new Refusal(
        Reason.AmbiguousNics,
        "the NICs that look like the compute fabric are unusable: %s. That leaves %s, which may be for storage or management. Restore the former, or if ranks may use the latter, set includeNics: [%2$s]"
            .formatted(candidates.explain(intact), NicOrder.names(rivals)));
  }

  /** Counts a pod's virtual functions as the physical port, closed to it, that they belong to. */
  private List<Nic> ports(List<Nic> nics) {
    List<Nic> closed = nics.stream().filter(nic -> !nic.down() && !candidates.isIn(nic)).toList();
    return nics.stream()
        .filter(nic -> !candidates.isIn(nic) || closed.stream().noneMatch(nic::sharesCardWith))
        .toList();
  }

  private Optional<Doubt> doubt(List<Nic> nics) {
    return allotted ? Doubt.mixed(gpus, nics) : Doubt.any(gpus, nics);
  }

  /** Warns of a list that takes in what may be storage NICs. Lost NICs do not make it uneven. */
  static Optional<Finding> unevenInclusion(
      List<Gpu> gpus, Candidates candidates, NicFilter filter) {
    List<Nic> included =
        candidates.all().stream()
            .filter(nic -> Glob.anyMatches(filter.include(), nic.name()))
            .toList();
    return Doubt.uneven(gpus, included)
        .flatMap(unused -> Doubt.uneven(gpus, candidates.remaining()))
        .map(
            doubt ->
                new Finding(
                    Reason.AmbiguousNics,
                    "with this includeNics, "
                        + doubt.why()
                        + ". Remove any that is for storage or management. If all are compute NICs,"
                        + " pin them in gpus[].nics"));
  }
}
