package dev.rankwire.library.mooncake;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.library.EngineFacts;
import dev.rankwire.library.NicScope;
import dev.rankwire.library.Nics;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.Rank;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The NICs that Mooncake may use, by GPU and by {@code device_name} key. */
record MooncakeDevices(EngineFacts facts, PodPlan plan) {
  /** Several GPUs can look up one key, which then gets the NICs of them all. */
  SortedMap<Integer, String> byKey() {
    Map<Integer, Set<GpuPlan>> gpus = new HashMap<>();
    for (Rank rank : plan.layout().ranks()) {
      gpus.computeIfAbsent(rank.deviceKey(), key -> new LinkedHashSet<>()).add(plan.gpuOf(rank));
    }
    SortedMap<Integer, String> names = new TreeMap<>();
    Map<Set<GpuPlan>, String> seen = new HashMap<>();
    boolean placed = facts.gpus().ranksArePlaced(plan.layout());
    gpus.forEach(
        (key, users) ->
            names.put(
                key, seen.computeIfAbsent(users, own -> inScope(placed ? own : plan.visible()))));
    return names;
  }

  /** Idle GPUs are included, because SGLang fails on a missing id. */
  SortedMap<Integer, String> byGpuId() {
    SortedMap<Integer, String> names = new TreeMap<>();
    plan.visible().forEach(gpu -> names.put(names.size(), of(gpu)));
    return names;
  }

  String of(GpuPlan gpu) {
    return inScope(facts.gpus().idsAreKnown() ? List.of(gpu) : facts.gpus().inUse(plan));
  }

  private String inScope(Collection<GpuPlan> own) {
    if (facts.keepsToOneRail()) {
      return Nics.names(facts.neededNics(plan));
    }
    List<GpuPlan> inUse =
        facts.settings().nicScope() == NicScope.GPU ? List.of() : facts.gpus().inUse(plan);
    List<GpuPlan> gpus =
        plan.visible().stream()
            .filter(
                gpu ->
                    own.contains(gpu)
                        || (inUse.contains(gpu) && own.stream().anyMatch(it -> shares(it, gpu))))
            .toList();
    return Nics.names(Nics.of(gpus));
  }

  private boolean shares(GpuPlan gpu, GpuPlan other) {
    return switch (facts.settings().nicScope()) {
      case GPU -> false;
      case NUMA -> sameNumaNode(gpu, other);
      case Pod -> true;
    };
  }

  /** A pinned GPU is taken to be beside its NIC. */
  private static @Nullable Integer numaOf(GpuPlan gpu) {
    return gpu.gpu().numa() == null && gpu.gpu().wiring() instanceof Gpu.Pinned
        ? gpu.nics().get(0).numa()
        : gpu.gpu().numa();
  }

  private static boolean sameNumaNode(GpuPlan gpu, GpuPlan other) {
    if (numaOf(gpu) != null && numaOf(other) != null) {
      return Objects.equals(numaOf(gpu), numaOf(other));
    }
    if (gpu.gpu().wiring() instanceof Gpu.Links links) {
      return other.nics().stream()
          .allMatch(
              nic -> links.distances().getOrDefault(nic.name(), Distance.SYS) != Distance.SYS);
    }
    throw new Refusal(
        Reason.InvalidSpec,
        "mooncake.nicScope: NUMA needs each GPU's NUMA node. Add numa to each entry of topology.gpus or of nicDetails, or use nicScope GPU or Pod.");
  }
}
