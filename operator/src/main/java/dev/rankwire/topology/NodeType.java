package dev.rankwire.topology;

import dev.rankwire.Refusal;
import dev.rankwire.hardware.Machine;
import dev.rankwire.plan.NicFilter;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.Planner;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * One kind of node that pods may land on, with the user's filters.
 *
 * @param name the NodeTopology's; empty for hardware that the resource itself declares
 * @param product the GPU model that a preset is for, such as H100; else empty
 */
public record NodeType(
    String name,
    Map<String, String> nodeSelector,
    String product,
    Machine machine,
    NicFilter filter) {

  public NodePlan plan() {
    return plan(List.of());
  }

  /** {@code owners} are the GPUs of a pod that has the NICs that open to itself. */
  public NodePlan plan(List<Integer> owners) {
    return about(name, () -> Planner.plan(machine, filter, owners));
  }

  public boolean matches(Map<String, String> nodeLabels) {
    return nodeLabels.entrySet().containsAll(nodeSelector.entrySet());
  }

  /** Makes a refusal say which NodeTopology it is about. */
  static <T> T about(String name, Supplier<T> step) {
    return Refusal.about(name.isEmpty() ? "" : "NodeTopology " + name, step);
  }
}
