package dev.rankwire.plan;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Decides which NICs each GPU of a node uses. docs/planner.md states the rules. */
public final class Planner {
  private Planner() {}

  /** Plans a node whose NICs serve all its GPUs. Throws {@link Refusal} rather than guess. */
  public static NodePlan plan(Machine machine, NicFilter filter) {
    return plan(machine, filter, List.of());
  }

  /**
   * Plans a node on which the NICs that open belong to one pod. All of them are spread over {@code
   * owners}, that pod's GPUs, since the other GPUs put no load on them.
   */
  public static NodePlan plan(Machine machine, NicFilter filter, List<Integer> owners) {
    checkSize(machine);
    Candidates candidates = new Candidates(machine.nics(), filter);
    List<Finding> warnings = new ArrayList<>();
    List<GpuPlan> gpus;
    String idle;
    if (isPinned(machine)) {
      gpus =
          owners.isEmpty()
              ? pinned(machine, candidates)
              : Sharing.of(machine.gpus(), usablePins(machine, candidates), owners);
      unusablePins(served(gpus, owners), candidates).ifPresent(warnings::add);
      idle = "pinned to no GPU";
    } else {
      List<Nic> fabric = Fabric.choose(machine.gpus(), candidates, filter, !owners.isEmpty());
      requireLinks(machine, fabric, candidates, owners);
      gpus = Sharing.of(machine.gpus(), fabric, owners);
      if (owners.isEmpty()) {
        Fabric.unevenInclusion(machine.gpus(), candidates, filter).ifPresent(warnings::add);
      }
      idle = "every GPU has a nearer NIC";
    }

    Set<Nic> used = new HashSet<>();
    gpus.forEach(gpu -> used.addAll(gpu.nics()));
    List<NodePlan.LeftOut> leftOut =
        candidates.all().stream()
            .filter(nic -> !used.contains(nic))
            .map(nic -> new NodePlan.LeftOut(nic, candidates.whyOut(nic).orElse(idle)))
            .toList();
    warnings.addAll(Shortfalls.of(served(gpus, owners), leftOut, filter));
    return new NodePlan(machine, List.copyOf(gpus), leftOut, List.copyOf(warnings));
  }

  /**
   * The plan without the NICs that {@link GidChoice} dropped. Their GPUs move to the plan's other
   * NICs, never to one that it left out, so this refuses nothing.
   */
  public static NodePlan without(NodePlan plan, GidChoice gids, List<Integer> owners) {
    List<Nic> kept = new ArrayList<>();
    List<NodePlan.LeftOut> leftOut = new ArrayList<>(plan.leftOut());
    for (Nic nic : plan.nics()) {
      if (gids.dropped().contains(nic.name())) {
        leftOut.add(new NodePlan.LeftOut(nic, "no GID for an address of the pod"));
      } else {
        kept.add(nic);
      }
    }
    if (kept.isEmpty() || kept.size() == plan.nics().size()) {
      return plan;
    }
    List<GpuPlan> gpus = Sharing.of(plan.machine().gpus(), kept, owners);
    return new NodePlan(plan.machine(), gpus, List.copyOf(leftOut), plan.warnings());
  }

  private static void checkSize(Machine machine) {
    if (machine.gpus().size() > Machine.MAX_GPUS || machine.nics().size() > Machine.MAX_NICS) {
      throw new Refusal(
          Reason.InputTooLarge,
          "the topology has %s GPUs and %s NICs, and the limits are %s and %s: describe one node"
              .formatted(
                  machine.gpus().size(),
                  machine.nics().size(),
                  Machine.MAX_GPUS,
                  Machine.MAX_NICS));
    }
    if (machine.gpus().isEmpty()) {
      throw new Refusal(Reason.NoGpus, "the topology has no GPU: describe a GPU node");
    }
  }

  private static boolean isPinned(Machine machine) {
    long pinned = machine.gpus().stream().filter(gpu -> gpu.wiring() instanceof Gpu.Pinned).count();
    if (pinned != 0 && pinned != machine.gpus().size()) {
      throw new Refusal(Reason.InvalidSpec, Gpu.ONE_WIRING);
    }
    return pinned != 0;
  }

  private static List<GpuPlan> served(List<GpuPlan> gpus, List<Integer> owners) {
    return owners.isEmpty() ? gpus : owners.stream().map(gpus::get).toList();
  }

  private static List<Nic> pins(Stream<Gpu> gpus, Candidates candidates) {
    return gpus.flatMap(gpu -> ((Gpu.Pinned) gpu.wiring()).nics().stream())
        .distinct()
        .map(candidates::named)
        .toList();
  }

  private static List<GpuPlan> pinned(Machine machine, Candidates candidates) {
    List<GpuPlan> plans = new ArrayList<>();
    for (Gpu gpu : machine.gpus()) {
      List<Nic> given = pins(Stream.of(gpu), candidates);
      List<Nic> usable = given.stream().filter(candidates::isIn).toList();
      if (usable.isEmpty()) {
        throw new Refusal(
            Reason.NoNics,
            "GPU%s is pinned to no usable NIC: %s. Make one usable, or pin the GPU to another"
                .formatted(plans.size(), candidates.explain(given)));
      }
      plans.add(new GpuPlan(plans.size(), gpu, usable, null));
    }
    return plans;
  }

  private static Optional<Finding> unusablePins(List<GpuPlan> gpus, Candidates candidates) {
    List<Nic> dropped =
        pins(gpus.stream().map(GpuPlan::gpu), candidates).stream()
            .filter(nic -> !candidates.isIn(nic))
            .toList();
    return dropped.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Finding(
                Reason.UnusableNic,
                "pinned but not used: %s. Their GPUs use other NICs"
                    .formatted(candidates.explain(dropped))));
  }

  private static List<Nic> usablePins(Machine machine, Candidates candidates) {
    List<Nic> pins = pins(machine.gpus().stream(), candidates);
    List<Nic> usable = pins.stream().filter(candidates::isIn).toList();
    if (usable.isEmpty()) {
      throw new Refusal(
          Reason.NoNics,
          "no pinned NIC is usable: %s. Give the pod one of them, or use discover: {}"
              .formatted(candidates.explain(pins)));
    }
    return usable;
  }

  private static void requireLinks(
      Machine machine, List<Nic> fabric, Candidates candidates, List<Integer> owners) {
    for (int index = 0; index < machine.gpus().size(); index++) {
      Gpu gpu = machine.gpus().get(index);
      Predicate<Nic> isLinked = nic -> gpu.distanceTo(nic.name()) != null;
      if ((owners.isEmpty() || owners.contains(index)) && fabric.stream().noneMatch(isLinked)) {
        List<Nic> linked = candidates.all().stream().filter(isLinked).toList();
        throw new Refusal(
            Reason.NoNics,
            "GPU%s has no link to a usable NIC: %s. Add one of %s to its links, or list the whole fabric in includeNics"
                .formatted(index, candidates.explain(linked), NicOrder.names(fabric)));
      }
    }
  }
}
