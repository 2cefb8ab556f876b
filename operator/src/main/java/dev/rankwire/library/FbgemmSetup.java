package dev.rankwire.library;

import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.launch.Launch;
import dev.rankwire.plan.PodPlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * For scripts that generate kernels at start. FBGEMM itself fixes both numbers when it is built.
 */
record FbgemmSetup(Context context) implements LibrarySetup {
  @Override
  public List<String> selectors() {
    return List.of();
  }

  @Override
  public List<Variable> variables() {
    GpuTraits gpu = context.settings().gpu();
    return List.of(
        new Variable.Literal("RANKWIRE_WARP_SIZE", String.valueOf(gpu.warpSize())),
        new Variable.Literal("RANKWIRE_ITEMS_PER_WARP", String.valueOf(gpu.itemsPerWarp())));
  }

  @Override
  public LibraryState state(@Nullable PodPlan plan) {
    Launch launch = context.launch();
    return LibrarySetup.activeIf(
        !launch.engineFound()
            || launch.sourcesFile()
            || variables().stream().map(Variable::name).anyMatch(launch::mentions));
  }
}
