package dev.rankwire.controller;

import dev.rankwire.Count;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.admission.Standing;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.InferenceTopologyStatus.LastInjection;
import dev.rankwire.inject.Names;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.PodState;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a resource with a targetRef does about its workload, and how it stands afterwards.
 *
 * @param write the workload as it is to be written; null to leave it
 * @param needsFinalizer whether deleting the resource will have something to take out
 */
record WorkloadDecision(
    @Nullable Workload write,
    boolean needsFinalizer,
    Verdict injected,
    @Nullable LastInjection lastInjection) {

  static WorkloadDecision of(
      InferenceTopology resource,
      SplitWorkload workload,
      Outcome outcome,
      Standing admission,
      Instant now) {
    if (resource.getSpec().mode() == InferenceTopologySpec.Mode.Preview) {
      return preview(resource, workload, outcome);
    }
    Workload live = workload.live();
    SplitWorkload.Edit edit = outcome.edit();
    Optional<Condition> earlier = Conditions.of(resource).previous(Conditions.INJECTED);
    boolean unchanged = edit.result().equals(live);
    Optional<Verdict> blocked =
        needsWebhook(workload, edit)
            ? Webhook.obstacle(admission, unchanged && earlier.filter(Condition::holds).isPresent())
                .map(why -> new Verdict(false, why))
            : Optional.empty();
    if (workload.rendered()) {
      // Such an edit holds only the settings that pods of a 0.1.0 template are wrapped with.
      return new WorkloadDecision(
          edit.deferred() && !unchanged ? edit.result() : null,
          false,
          blocked.orElse(rendered(live, edit)),
          null);
    }
    boolean injectedBefore = hasInjected(resource, workload);
    LastInjection last = resource.getStatus() == null ? null : resource.getStatus().lastInjection();
    if (blocked.isPresent() && edit.restartsPods()) {
      return new WorkloadDecision(null, injectedBefore, blocked.get(), last);
    }
    boolean injects = edit.deferred() || !outcome.wanted().byTemplate().isEmpty();
    Verdict done =
        blocked.orElse(
            Verdict.yes(
                Reason.Injected,
                live.target() + (injects ? " has the plan" : " needs nothing injected")));
    String digest = Repairs.digest(resource, live, outcome);
    if (unchanged) {
      return new WorkloadDecision(null, injectedBefore, done, Repairs.settled(last, digest));
    }
    boolean gaveUp =
        earlier
            .filter(injected -> injected.reason().equals(Reason.InjectionReverted.name()))
            .isPresent();
    return Repairs.afterWrite(last, digest, gaveUp, now)
        .map(next -> new WorkloadDecision(edit.result(), injects || injectedBefore, done, next))
        .orElse(
            new WorkloadDecision(
                null, injectedBefore, new Verdict(false, Repairs.reverted(live.target())), last));
  }

  /**
   * Whether to take out values that no longer fit the workload, when there are none to put in their
   * place.
   */
  static boolean dropsValues(InferenceTopology resource, SplitWorkload workload) {
    return resource.getSpec().mode() == InferenceTopologySpec.Mode.Apply
        && hasInjected(resource, workload)
        && workload.hasOutgrownItsValues();
  }

  /**
   * Whether the write would restart pods that serve, and an edit of a NodeTopology may be its only
   * cause. A workload whose values are gone or no longer fit cannot wait.
   */
  boolean disturbs(SplitWorkload workload, Outcome outcome, List<PodState> pods) {
    return write != null
        && podsToRestart(workload.live(), outcome) > 0
        && pods.stream().anyMatch(PodState::ready)
        && workload.isAsRecorded()
        && !workload.hasOutgrownItsValues();
  }

  /** The same, put off until it is the workload's turn. */
  WorkloadDecision waitingOn(String topology, @Nullable LastInjection last) {
    return new WorkloadDecision(
        null,
        needsFinalizer,
        Verdict.no(
            Reason.RollingOut,
            "the edit of NodeTopology "
                + topology
                + " reaches a few workloads at a time, and this one keeps its values until its turn; see kubectl describe ntopo "
                + topology),
        last);
  }

  /** Whether the workload holds entries that the operator added for this resource. */
  static boolean hasInjected(InferenceTopology resource, SplitWorkload workload) {
    return !workload.rendered()
        && workload.record().resource().equals(resource.getMetadata().getName());
  }

  private static boolean needsWebhook(SplitWorkload workload, SplitWorkload.Edit edit) {
    return edit.result().annotation(Names.SETTINGS).isPresent()
        || (edit.deferred() && workload.hasProbe());
  }

  private static WorkloadDecision preview(
      InferenceTopology resource, SplitWorkload workload, Outcome outcome) {
    List<String> changes = changes(workload.live(), outcome);
    Finding why =
        new Finding(
            Reason.Preview,
            "Apply would change "
                + Count.of(changes.size(), "setting")
                + " and restart "
                + Count.of(podsToRestart(workload.live(), outcome), "pod")
                + "; see status.preview");
    return new WorkloadDecision(
        null,
        hasInjected(resource, workload),
        new Verdict(changes.isEmpty() && !outcome.edit().restartsPods(), why),
        null);
  }

  private static Verdict rendered(Workload live, SplitWorkload.Edit edit) {
    return edit.restartsPods()
        ? Verdict.no(
            Reason.RenderOutdated,
            live.target()
                + " was applied with the injected entries in its manifest, so the operator does not edit it; run rankwire render and apply it again, or, if it was made from an export, see \"Backups and copies\" in docs/gitops.md")
        : Verdict.yes(Reason.Injected, live.target() + " has the plan, from rankwire render");
  }

  /** One line for each thing that writing the edit would change. */
  static List<String> changes(Workload live, Outcome outcome) {
    SplitWorkload.Edit edit = outcome.edit();
    if (edit.deferred()) {
      return List.of();
    }
    return changesSettings(live, outcome)
        ? Stream.concat(edit.changes().stream(), Stream.of(WrappedPods.SETTINGS_CHANGE)).toList()
        : edit.changes();
  }

  static int podsToRestart(Workload live, Outcome outcome) {
    return outcome.edit().restartsPods()
        ? live.adapter().podsToRestart(live, outcome.wanted().byTemplate().keySet())
        : 0;
  }

  private static boolean changesSettings(Workload live, Outcome outcome) {
    String next = outcome.wanted().settings();
    return next != null
        && live.annotation(Names.SETTINGS).filter(current -> !current.equals(next)).isPresent();
  }

  /**
   * Whether the user has edited the wrapper's settings and nothing in the template, so that it
   * depends on the running pods whether they restart. A newer build leaves the inputs as they were.
   */
  static boolean dependsOnPods(SplitWorkload workload, Outcome outcome) {
    return changesSettings(workload.live(), outcome)
        && !workload.rendered()
        && !outcome.plan().isLiteral()
        && !outcome.edit().restartsPods()
        && !outcome.edit().deferred()
        && !workload.record().inputs().equals(outcome.wanted().inputs());
  }
}
