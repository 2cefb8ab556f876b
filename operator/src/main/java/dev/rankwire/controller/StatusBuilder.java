package dev.rankwire.controller;

import dev.rankwire.Enums;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.Condition;
import dev.rankwire.api.GpuVendor;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.InferenceTopologyStatus.LastInjection;
import dev.rankwire.api.InferenceTopologyStatus.PreviewStatus;
import dev.rankwire.api.LibraryUse;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.Pause;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The one place that builds an InferenceTopology's status. */
final class StatusBuilder {
  private static final int MAX_CHANGES = 100;

  private final InferenceTopology resource;
  private final Conditions conditions;

  /** How the workload stands after a reconcile. */
  record Injected(
      boolean holds, Finding why, @Nullable LastInjection last, @Nullable PreviewStatus preview) {}

  StatusBuilder(InferenceTopology resource) {
    this.resource = resource;
    conditions =
        new Conditions(
            resource, resource.getStatus() == null ? null : resource.getStatus().conditions());
  }

  @Nullable LastInjection lastInjection() {
    return resource.getStatus() == null ? null : resource.getStatus().lastInjection();
  }

  boolean stoppedRepairing() {
    return conditions
        .previous(Conditions.INJECTED)
        .filter(injected -> injected.reason().equals(Reason.InjectionReverted.name()))
        .isPresent();
  }

  static PreviewStatus preview(Workload live, Outcome outcome) {
    SplitWorkload.Edit edit = outcome.edit();
    int pods =
        edit.restartsPods()
            ? live.adapter().podsToRestart(live, outcome.wanted().byTemplate().keySet())
            : 0;
    return new PreviewStatus(
        edit.deferred()
            ? List.of()
            : edit.changes().stream().limit(MAX_CHANGES).map(Finding::bounded).toList(),
        pods);
  }

  InferenceTopologyStatus refused(Finding why) {
    Finding untouched =
        new Finding(why.reason(), "the workload is left as it is; see the Ready condition");
    List<Condition> all =
        List.of(
            conditions.of(Conditions.READY, false, why),
            conditions.of(Conditions.PLANNED, false, why),
            conditions.of(Conditions.INJECTED, false, untouched),
            conditions.of(Conditions.ROLLED_OUT, false, untouched));
    return new InferenceTopologyStatus(
        resource.getMetadata().getGeneration(),
        all,
        null,
        null,
        null,
        null,
        null,
        null,
        null,
        null,
        lastInjection(),
        null,
        null,
        null,
        null,
        null,
        null,
        null);
  }

  /** {@code expectedPods} is how many pods the workload asks for. */
  InferenceTopologyStatus planned(
      Outcome outcome, Injected injected, PodSummary podSummary, int expectedPods) {
    WorkloadPlan workloadPlan = outcome.plan();
    boolean inTemplate = workloadPlan.isLiteral();
    List<Finding> problems = outcome.problems();
    Condition ready =
        !injected.holds || problems.isEmpty()
            ? conditions.of(Conditions.READY, injected.holds, injected.why)
            : conditions.of(Conditions.READY, false, Finding.joined(problems));
    Finding plan =
        new Finding(
            Reason.Planned,
            workloadPlan.layout() + (inTemplate ? "" : "; NICs are chosen as each pod starts"));

    List<Finding> warnings = new ArrayList<>(outcome.warnings());
    warnings.addAll(podSummary.warnings());
    boolean declared = resource.getSpec().topology().discover() == null;
    return new InferenceTopologyStatus(
        resource.getMetadata().getGeneration(),
        List.of(
            ready,
            conditions.of(Conditions.PLANNED, true, plan),
            conditions.of(Conditions.INJECTED, injected.holds, injected.why),
            rolledOut(
                injected,
                podSummary,
                expectedPods,
                Pause.replacedStrategy(outcome.edit().result()).isPresent())),
        workloadPlan.delivery().name(),
        declared ? "Declared" : null,
        Enums.as(GpuVendor.class, workloadPlan.gpu().vendor()),
        workloadPlan.warpSize().stream().boxed().findFirst().orElse(null),
        outcome.ranks().stream().limit(InferenceTopologyStatus.MAX_RANKS).toList(),
        workloadPlan.libraries().entrySet().stream()
            .collect(
                Collectors.toMap(
                    library -> library.getKey().name(),
                    library -> Enums.as(LibraryUse.class, library.getValue()))),
        warnings.isEmpty() ? null : Conditions.warnings(warnings),
        injected.preview,
        injected.last,
        null,
        null,
        null,
        null,
        null,
        null,
        null);
  }

  private Condition rolledOut(
      Injected injected, PodSummary podSummary, int expectedPods, boolean paused) {
    if (!injected.holds) {
      return conditions.of(
          Conditions.ROLLED_OUT,
          false,
          new Finding(
              injected.why.reason(),
              "the workload does not have this plan; see the Injected condition"));
    }
    String counts =
        podSummary.updated()
            + " of "
            + expectedPods
            + " pods updated, "
            + podSummary.ready()
            + " ready"
            + (paused
                ? "; other groups wait until the restarting one is Ready, or until you set updateStrategy.type back to RollingUpdate"
                : "");
    boolean done = podSummary.ready() >= expectedPods;
    return conditions.of(
        Conditions.ROLLED_OUT,
        done,
        new Finding(done ? Reason.RolledOut : Reason.RollingOut, counts));
  }
}
