package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.plan.PodPlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one library is configured. */
interface LibrarySetup {
  /** The variables that choose its devices. If the user sets one, we write none of its own. */
  List<String> selectors();

  List<Variable> variables();

  /** Its state when the user sets no selector; {@code plan} is null until hardware is known. */
  LibraryState state(@Nullable PodPlan plan);

  /** The variables whose value {@code perRankEnv} can make differ by rank. */
  default List<RankDevices.Selector> rankSelectors() {
    return List.of();
  }

  /** The variables that are not the library's own, and that the workload needs in any case. */
  default List<Variable> keptWhenOverridden() {
    return List.of();
  }

  default List<Finding> warnings(@Nullable PodPlan plan) {
    return List.of();
  }

  static LibraryState activeIf(boolean used) {
    return used ? LibraryState.Active : LibraryState.Unused;
  }
}
