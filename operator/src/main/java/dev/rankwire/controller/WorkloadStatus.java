package dev.rankwire.controller;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.Pause;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.target.Workload;
import dev.rankwire.topology.NodeFacts;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;

/** Works out the status of a resource whose workload has a plan. */
final class WorkloadStatus {
  private WorkloadStatus() {}

  /** {@code pods} are those of the workload that carry an injection. */
  static StatusBuilder of(
      InferenceTopology resource,
      Workload live,
      Outcome outcome,
      WorkloadDecision decision,
      List<PodState> pods,
      Function<String, Optional<NodeFacts>> nodes,
      Instant now) {
    WorkloadPlan plan = outcome.plan();
    Workload result = outcome.edit().result();
    Revision revision = result.revision().orElse(null);
    int expected =
        revision == null ? 0 : live.adapter().pods(live, outcome.wanted().byTemplate().keySet());
    List<PodState> all =
        pods.stream().filter(PodState::live).sorted(Comparator.comparing(PodState::name)).toList();
    List<PodState> updated =
        all.stream()
            .filter(pod -> pod.isUpdatedIn(result) && !pod.is(PodReports.State.WrapperMissing))
            .toList();
    PodSummary summary =
        new PodSummary(all, updated, Refusals.last(resource, all, OptionalInt.of(expected), now));

    List<Finding> problems = new ArrayList<>(outcome.problems());
    problems.addAll(summary.problems(outcome.problems()));
    List<Finding> warnings = new ArrayList<>(outcome.warnings());
    warnings.addAll(nodeContradictions(plan, updated, nodes));
    warnings.addAll(summary.warnings(plan.settings(), outcome.warnings()));

    StatusBuilder status =
        new StatusBuilder(resource)
            .planned(
                plan.layout() + (plan.isLiteral() ? "" : "; NICs are chosen as each pod starts"),
                decision.injected(),
                rolledOut(updated, expected, Pause.replacedStrategy(result).isPresent()),
                problems)
            .workload(outcome)
            .pods(summary, summary.counts(0), expected)
            .warnings(warnings)
            .lastInjection(decision.lastInjection());
    return resource.getSpec().mode() == InferenceTopologySpec.Mode.Preview
        ? status.preview(
            WorkloadDecision.changes(live, outcome), WorkloadDecision.podsToRestart(live, outcome))
        : status;
  }

  /** Whether the pods that Kubernetes replaces, less a partial group, are all new and Ready. */
  static boolean hasRestarted(Outcome outcome, List<PodState> pods) {
    Workload result = outcome.edit().result();
    int replaced = result.adapter().podsToRestart(result, outcome.wanted().byTemplate().keySet());
    return result.revision().isEmpty()
        || pods.stream().filter(pod -> pod.ready() && pod.isUpdatedIn(result)).count()
            >= replaced - replaced % outcome.wanted().groupSize();
  }

  /** Nothing else checks values that are written in the template against a pod's node. */
  private static List<Finding> nodeContradictions(
      WorkloadPlan plan, List<PodState> pods, Function<String, Optional<NodeFacts>> nodes) {
    return pods.stream()
        .filter(pod -> plan.isLiteral() && !pod.node().isEmpty())
        .flatMap(pod -> nodes.apply(pod.node()).stream())
        .flatMap(
            node ->
                plan.settings().nodeTypes().stream()
                    .limit(1)
                    .flatMap(type -> node.contradiction(type, plan.gpu()).stream()))
        .distinct()
        .limit(PodSummary.MAX_FINDINGS)
        .toList();
  }

  private static Verdict rolledOut(List<PodState> updated, int expected, boolean paused) {
    long ready = updated.stream().filter(PodState::ready).count();
    String counts =
        updated.size()
            + " of "
            + expected
            + " pods updated, "
            + ready
            + " ready"
            + (paused
                ? "; other groups wait until the restarting one is Ready, or until you set updateStrategy.type back to RollingUpdate"
                : "");
    return ready >= expected
        ? Verdict.yes(Reason.RolledOut, counts)
        : Verdict.no(Reason.RollingOut, counts);
  }
}
