package dev.rankwire.plan;

import java.util.List;

/**
 * The NICs of every rank in a group of like pods.
 *
 * @param visible the GPUs that the engine sees, indexed by the id that it knows them by
 * @param gpusKnown false where the pod may get any GPUs, each of which then has all the NICs
 */
public record PodPlan(NodePlan node, List<GpuPlan> visible, RankLayout layout, boolean gpusKnown) {

  public PodPlan(NodePlan node, List<GpuPlan> visible, RankLayout layout) {
    this(node, visible, layout, true);
  }

  public GpuPlan gpuOf(Rank rank) {
    return visible.get(rank.gpu());
  }
}
