package dev.rankwire.inject;

import dev.rankwire.Enums;
import dev.rankwire.api.InferenceTopologyStatus.RankStatus;
import dev.rankwire.api.LinkDistance;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.Rank;
import dev.rankwire.plan.RankLayout;
import java.util.List;
import java.util.Optional;

/** The ranks of one group as rows, for status and for {@code plan}. */
public final class RankTable {
  private RankTable() {}

  /** Without a plan, the rows have no NICs. */
  public static List<RankStatus> of(RankLayout layout, Optional<PodPlan> plan) {
    return layout.ranks().stream()
        .map(rank -> row(rank, layout.sized(), plan.map(known -> known.gpuOf(rank))))
        .toList();
  }

  private static RankStatus row(Rank rank, boolean sized, Optional<GpuPlan> gpu) {
    return new RankStatus(
        rank.pod(),
        rank.gpu(),
        sized ? rank.tpRank() : null,
        sized ? rank.ppRank() : null,
        sized ? rank.dpRank() : null,
        gpu.map(GpuPlan::nicNames).orElse(List.of()),
        gpu.map(GpuPlan::distance)
            .map(distance -> Enums.as(LinkDistance.class, distance))
            .orElse(null));
  }
}
