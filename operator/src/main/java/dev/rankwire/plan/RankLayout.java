package dev.rankwire.plan;

import dev.rankwire.Count;
import java.util.List;

/**
 * The ranks of one engine instance, over its group of pods, in order of pod and then GPU.
 *
 * @param sized false where the engine's sizes are hidden. It then shows one pod with an entry for
 *     each GPU, whose rank numbers mean nothing
 */
public record RankLayout(int pods, List<Rank> ranks, boolean sized) {
  public RankLayout(int pods, List<Rank> ranks) {
    this(pods, ranks, true);
  }

  @Override
  public String toString() {
    return sized
        ? Count.of(ranks.size(), "rank") + " on " + Count.of(pods, "pod")
        : "sizes unknown";
  }
}
