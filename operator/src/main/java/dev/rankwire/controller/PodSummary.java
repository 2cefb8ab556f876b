package dev.rankwire.controller;

import dev.rankwire.Finding;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.topology.NodeFacts;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How the pods of a workload stand against its plan.
 *
 * @param updated live pods that carry the template's revision
 * @param ready those of them that are Ready
 */
public record PodSummary(int updated, int ready, List<Finding> warnings) {
  private static final int MAX_FINDINGS = 3;

  /** {@code pods} are those of the workload that carry the revision label. */
  public static PodSummary of(
      WorkloadPlan plan,
      @Nullable Revision revision,
      List<PodState> pods,
      Function<String, Optional<NodeFacts>> nodes) {
    List<PodState> updated =
        pods.stream()
            .filter(pod -> pod.live() && Objects.equals(pod.revision(), revision))
            .sorted(Comparator.comparing(PodState::name))
            .toList();
    List<Finding> warnings =
        updated.stream()
            .filter(pod -> plan.isLiteral() && !pod.node().isEmpty())
            .flatMap(pod -> nodes.apply(pod.node()).stream())
            .flatMap(
                node -> node.contradiction(plan.settings().nodeTypes().get(0), plan.gpu()).stream())
            .distinct()
            .limit(MAX_FINDINGS)
            .toList();
    return new PodSummary(
        updated.size(), (int) updated.stream().filter(PodState::ready).count(), warnings);
  }
}
