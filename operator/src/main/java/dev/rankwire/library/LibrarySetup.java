package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.launch.Evidence;
import dev.rankwire.plan.PodPlan;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How one library is configured. A {@code plan} is null until the hardware is known. */
public interface LibrarySetup {
  /** The variables that choose its devices. If the user sets one, we write none of its own. */
  List<String> selectors();

  /**
   * The names of its config files, which our variables would beat. Mounting or writing one selects
   * too.
   */
  default List<String> configFileNames() {
    return List.of();
  }

  List<Variable> variables();

  /** Whether the launch calls on it to cross the network, whatever devices it then gets. */
  Evidence use();

  /** Whether it can use these NICs. */
  boolean canUse(@Nullable PodPlan plan);

  /** Whether a flag of the command chooses its devices, though we still write its variables. */
  default boolean isOverriddenByFlag() {
    return false;
  }

  /** Whether any of its variables may take effect. */
  default boolean takesValues(@Nullable PodPlan plan) {
    return use() != Evidence.No && canUse(plan) && !isOverriddenByFlag();
  }

  /** The variables whose value {@code perRankEnv} can make differ by rank. */
  default List<RankDevices.Selector> rankSelectors() {
    return List.of();
  }

  /** The variables that are not the library's own, and that the workload needs in any case. */
  default List<Variable> keptWhenOverridden() {
    return List.of();
  }

  /** About the values that we give it. Asked only if the launch may use them. */
  default List<Finding> warnings(@Nullable PodPlan plan) {
    return List.of();
  }

  /** More warnings, about what a pod spec hides and the wrapper would see. */
  default List<Finding> podSpecWarnings() {
    return List.of();
  }

  /** The user's setting, as written, that keeps it off RDMA where the launch needs it. */
  default Optional<String> forcedToTcp() {
    return Optional.empty();
  }
}
