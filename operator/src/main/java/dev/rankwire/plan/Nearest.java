package dev.rankwire.plan;

import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Nic;
import java.util.ArrayList;
import java.util.List;

/** Distances from GPUs to a set of NICs. */
final class Nearest {
  private Nearest() {}

  /** For each GPU, all the NICs at its nearest distance, in the order given; it may have none. */
  static List<GpuPlan> of(List<Gpu> gpus, List<Nic> nics) {
    List<GpuPlan> result = new ArrayList<>();
    for (Gpu gpu : gpus) {
      Distance best = null;
      List<Nic> nearest = new ArrayList<>();
      for (Nic nic : nics) {
        Distance distance = gpu.distanceTo(nic.name());
        if (distance != null && (best == null || distance.compareTo(best) <= 0)) {
          if (distance != best) {
            nearest.clear();
          }
          best = distance;
          nearest.add(nic);
        }
      }
      result.add(new GpuPlan(result.size(), gpu, List.copyOf(nearest), best));
    }
    return result;
  }

  static boolean isNear(GpuPlan plan) {
    return plan.distance() != null && plan.distance().withinPxb();
  }

  /** Those of the NICs that are within PXB of any of the GPUs. */
  static List<Nic> nearAny(List<Gpu> gpus, List<Nic> nics) {
    return nics.stream()
        .filter(nic -> gpus.stream().anyMatch(gpu -> gpu.isBeside(nic.name())))
        .toList();
  }
}
