package dev.rankwire.controller;

import dev.rankwire.Count;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.admission.Standing;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.InferenceTopologyStatus.PodCounts;
import dev.rankwire.api.InferenceTopologyStatus.Shape;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Decides whether a selector's settings are applied, and works out its status. */
final class SelectorStatus {
  private SelectorStatus() {}

  /**
   * @param next its pods, judged against the resource's own settings
   * @param applied the same against those that were last applied, where they differ
   * @param taken for each older selector, how many of the matching pods it has
   * @param admission whether the API server sends this selector's new pods to the webhook
   */
  static StatusBuilder of(
      InferenceTopology resource,
      SelectedPods next,
      @Nullable SelectedPods applied,
      Map<String, Integer> taken,
      Standing admission,
      Instant now) {
    Optional<Finding> refusal = whyNotApplied(resource, next, applied);
    if (refusal.isPresent()) {
      return new StatusBuilder(resource).refused(refusal.get());
    }
    boolean preview = resource.getSpec().mode() == InferenceTopologySpec.Mode.Preview;
    boolean inForce = next.storedSettings().equals(resource.appliedSpec());
    PodSummary summary =
        new PodSummary(
            next.pods(),
            next.upToDate(),
            Refusals.last(resource, next.pods(), OptionalInt.empty(), now));
    PodCounts counts = summary.counts(next.unplanned().size());

    List<Finding> problems = new ArrayList<>();
    next.mismatch().ifPresent(problems::add);
    firstUnplanned(next.unplanned()).ifPresent(problems::add);
    problems.addAll(next.problems());
    summary.problems(next.problems()).stream()
        // Before the first Apply, no pod can have been injected.
        .filter(
            problem ->
                !preview
                    || resource.appliedSpec() != null
                    || problem.reason() != Reason.PodsNotInjected)
        .forEach(problems::add);
    List<Finding> warnings = new ArrayList<>(next.warnings());
    warnings.addAll(summary.warnings(next.settings(), next.warnings()));
    taken.forEach(
        (rival, pods) -> (counts.matched() == 0 ? problems : warnings).add(claimed(rival, pods)));

    List<Shape> shapes = next.shapes();
    StatusBuilder status =
        new StatusBuilder(resource)
            .planned(
                Count.of(counts.matched(), "pod") + " of " + Count.of(shapes.size(), "shape"),
                preview ? preview(inForce, counts) : injected(resource, admission, inForce),
                rolledOut(counts, next.outdatedOwners()),
                problems)
            .shapes(shapes)
            .pods(summary, counts, counts.matched())
            .warnings(warnings);
    return preview ? status.preview(next.changes(), 0) : status.appliedSpec(next.storedSettings());
  }

  /** An edit must not leave the next pod of a working shape with no NICs chosen. */
  private static Optional<Finding> whyNotApplied(
      InferenceTopology resource, SelectedPods next, @Nullable SelectedPods applied) {
    if (resource.appliedSpec() == null) {
      return next.mismatch();
    }
    if (applied == null) {
      return Optional.empty();
    }
    Map<String, Finding> newlyUnplanned = new LinkedHashMap<>(next.unplanned());
    newlyUnplanned.keySet().removeAll(applied.unplanned().keySet());
    return firstUnplanned(newlyUnplanned);
  }

  private static Optional<Finding> firstUnplanned(Map<String, Finding> unplanned) {
    return unplanned.values().stream()
        .findFirst()
        .map(
            cause ->
                cause.about(
                    PodSummary.list(
                        "pod",
                        unplanned.keySet().stream()
                            .filter(pod -> cause.equals(unplanned.get(pod)))
                            .toList())));
  }

  private static Finding claimed(String rival, int pods) {
    return new Finding(
        Reason.TargetClaimed,
        rival
            + " has "
            + pods
            + " of the pods that this selector matches; narrow the selector, or delete one of the two");
  }

  private static Verdict preview(boolean inForce, PodCounts counts) {
    return new Verdict(
        inForce,
        new Finding(
            Reason.Preview,
            "Apply would restart no pod, and "
                + Count.of(counts.outdated(), "pod")
                + " would get other values when replaced; see status.preview and status.shapes"));
  }

  private static Verdict injected(InferenceTopology resource, Standing admission, boolean inForce) {
    boolean wasInjected =
        Conditions.of(resource).previous(Conditions.INJECTED).filter(Condition::holds).isPresent();
    // The webhook learns of a selector from the status, so it cannot know the first one yet.
    return Webhook.obstacle(
            resource.appliedSpec() == null ? new Standing.Pending() : admission,
            inForce && wasInjected)
        .map(why -> new Verdict(false, why))
        .orElse(Verdict.yes(Reason.Injected, "new pods that the selector matches get the plan"));
  }

  private static Verdict rolledOut(PodCounts counts, List<String> outdatedOwners) {
    if (counts.matched() == 0) {
      return Verdict.no(
          Reason.NoPods,
          "the selector has no pod that asks for a GPU; if there should be one, compare their labels");
    }
    String progress = counts.upToDate() + " of " + counts.matched() + " pods up to date";
    if (counts.outdated() > 0) {
      return Verdict.no(
          Reason.PodsOutdated,
          progress
              + "; Rankwire restarts none, so restart those of "
              + PodSummary.list(outdatedOwners));
    }
    return counts.upToDate() == counts.matched()
        ? Verdict.yes(Reason.RolledOut, progress)
        : Verdict.no(Reason.PodRefused, progress + "; see the Ready condition");
  }
}
