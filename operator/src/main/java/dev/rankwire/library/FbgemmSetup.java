package dev.rankwire.library;

import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.launch.Evidence;
import dev.rankwire.plan.PodPlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * For scripts that generate kernels at start. FBGEMM itself fixes both numbers when it is built.
 */
record FbgemmSetup(EngineFacts facts) implements LibrarySetup {
  @Override
  public List<String> selectors() {
    return List.of();
  }

  @Override
  public List<Variable> variables() {
    GpuTraits gpu = facts.settings().gpu();
    return List.of(
        new Variable.Literal("RANKWIRE_WARP_SIZE", String.valueOf(gpu.warpSize())),
        new Variable.Literal("RANKWIRE_ITEMS_PER_WARP", String.valueOf(gpu.itemsPerWarp())));
  }

  /** Any code in the image may read them. */
  @Override
  public Evidence use() {
    return Evidence.of(variables().stream().map(Variable::name).anyMatch(facts.launch()::refersTo))
        .or(Evidence.Maybe);
  }

  @Override
  public boolean canUse(@Nullable PodPlan plan) {
    return true;
  }
}
