package dev.rankwire.plan;

import static java.util.Objects.requireNonNull;

import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Nic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Says which of the fabric's NICs each GPU may take, and has {@link Assignment} share them out. */
final class Sharing {
  private Sharing() {}

  /**
   * @param owners the GPUs of a pod that has these NICs to itself; empty if they serve the node
   */
  static List<GpuPlan> of(List<Gpu> gpus, List<Nic> fabric, List<Integer> owners) {
    List<Nic> nics = NicOrder.sorted(fabric);
    List<GpuPlan> nearest = Nearest.of(gpus.stream().map(gpu -> linked(gpu, nics)).toList(), nics);
    List<GpuPlan> plans = new ArrayList<>(Assignment.solve(nearest, nics));
    List<GpuPlan> owned = nearest.stream().filter(gpu -> owners.contains(gpu.index())).toList();
    spread(owned, nics).forEach(plan -> plans.set(plan.index(), plan));
    return plans.stream().map(plan -> asDeclared(plan, gpus.get(plan.index()), nics)).toList();
  }

  /** A GPU that is pinned, or has lost all its links, is beside its pins and far from the rest. */
  private static Gpu linked(Gpu gpu, List<Nic> nics) {
    if (nics.stream().anyMatch(nic -> gpu.distanceTo(nic.name()) != null)) {
      return gpu;
    }
    Map<String, Distance> links = new HashMap<>();
    nics.forEach(nic -> links.put(nic.name(), Distance.SYS));
    if (gpu.wiring() instanceof Gpu.Pinned pinned) {
      pinned.nics().forEach(name -> links.put(name, Distance.PIX));
    }
    return new Gpu(gpu.pci(), gpu.numa(), new Gpu.Links(links));
  }

  /** A pinned GPU keeps all its usable pins, first and in their order. */
  private static GpuPlan asDeclared(GpuPlan plan, Gpu gpu, List<Nic> nics) {
    if (!(gpu.wiring() instanceof Gpu.Pinned pinned)) {
      return new GpuPlan(plan.index(), gpu, plan.nics(), plan.distance());
    }
    Stream<Nic> pins =
        pinned.nics().stream().flatMap(name -> nics.stream().filter(n -> n.name().equals(name)));
    return new GpuPlan(
        plan.index(), gpu, Stream.concat(pins, plan.nics().stream()).distinct().toList(), null);
  }

  /**
   * Leaves none of a pod's own NICs idle. GPUs keep the NICs beside them. The other NICs go to the
   * GPUs that have none beside them or, if there are no such GPUs, each to its nearest.
   */
  private static List<GpuPlan> spread(List<GpuPlan> gpus, List<Nic> nics) {
    List<GpuPlan> served = gpus.stream().filter(Nearest::isNear).toList();
    List<GpuPlan> unserved = gpus.stream().filter(gpu -> !Nearest.isNear(gpu)).toList();
    List<Nic> spare =
        nics.stream()
            .filter(nic -> served.stream().noneMatch(g -> g.nics().contains(nic)))
            .toList();
    if (spare.isEmpty()) {
      return Assignment.solve(gpus, nics);
    }
    List<GpuPlan> takers = unserved.isEmpty() ? served : unserved;
    List<GpuPlan> offers = new ArrayList<>();
    for (GpuPlan gpu : takers) {
      List<Nic> needed =
          unserved.isEmpty() ? List.of() : Nearest.of(List.of(gpu.gpu()), spare).get(0).nics();
      List<Nic> offer =
          spare.stream()
              .filter(nic -> needed.contains(nic) || isNearest(gpu, nic, takers))
              .toList();
      if (!offer.isEmpty()) {
        offers.add(new GpuPlan(gpu.index(), gpu.gpu(), offer, null));
      }
    }
    List<GpuPlan> shares = new ArrayList<>(Assignment.solve(served, nics));
    shares.addAll(Assignment.solve(offers, nics));
    return gpus.stream().map(gpu -> joined(gpu, shares)).toList();
  }

  private static boolean isNearest(GpuPlan gpu, Nic nic, List<GpuPlan> rivals) {
    return rivals.stream()
        .map(rival -> rival.gpu().distanceTo(nic.name()))
        .filter(Objects::nonNull)
        .min(Comparator.naturalOrder())
        .filter(least -> least == gpu.gpu().distanceTo(nic.name()))
        .isPresent();
  }

  /** Nearest first, for a library that takes only one. */
  private static GpuPlan joined(GpuPlan gpu, List<GpuPlan> shares) {
    List<Nic> nics =
        shares.stream()
            .filter(share -> share.index() == gpu.index())
            .flatMap(share -> share.nics().stream())
            .sorted(Comparator.comparing(nic -> requireNonNull(gpu.gpu().distanceTo(nic.name()))))
            .toList();
    return nics.isEmpty()
        ? gpu
        : new GpuPlan(
            gpu.index(), gpu.gpu(), nics, gpu.gpu().distanceTo(nics.get(nics.size() - 1).name()));
  }
}
