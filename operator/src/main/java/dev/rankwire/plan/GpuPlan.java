package dev.rankwire.plan;

import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Nic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The NICs of one GPU.
 *
 * @param index the GPU's place on the node
 * @param distance to the farthest of those NICs; null when they were pinned
 */
public record GpuPlan(int index, Gpu gpu, List<Nic> nics, @Nullable Distance distance) {

  /** Ranks' GPUs are compared often, and hashing each one's wiring would be most of that work. */
  @Override
  public int hashCode() {
    return index;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GpuPlan that
        && index == that.index
        && gpu.equals(that.gpu)
        && nics.equals(that.nics)
        && distance == that.distance;
  }

  public List<String> nicNames() {
    return nics.stream().map(Nic::name).toList();
  }
}
