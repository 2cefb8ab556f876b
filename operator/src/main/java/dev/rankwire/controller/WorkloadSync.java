package dev.rankwire.controller;

import dev.rankwire.Count;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.InferenceTopologyStatus.LastInjection;
import dev.rankwire.api.InferenceTopologyStatus.PreviewStatus;
import dev.rankwire.controller.StatusBuilder.Injected;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Workload;
import dev.rankwire.target.WorkloadInjection;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;

/** Plans a resource, writes its workload if it should, and reports the result in its status. */
final class WorkloadSync {
  /** 500 is how an admission webhook that is down shows. The client has already tried again. */
  private static final Set<Integer> REJECTED = Set.of(400, 403, 413, 422, 500);

  private final Caches caches;
  private final Events events;
  private final ResourceWriter writer;
  private final Rollouts rollouts;
  private final String image;

  WorkloadSync(
      Caches caches, Events events, ResourceWriter writer, Rollouts rollouts, String image) {
    this.caches = caches;
    this.events = events;
    this.writer = writer;
    this.rollouts = rollouts;
    this.image = image;
  }

  /** Throws {@link Refusal} when there is no plan. */
  void sync(InferenceTopology resource, SplitWorkload workload) {
    Workload live = workload.live();
    boolean preview = resource.getSpec().mode() == InferenceTopologySpec.Mode.Preview;

    // The finalizer is written while we plan, but lands before the patch, so that no deletion can
    // leave an injection behind.
    Runnable held =
        workload.rendered() || !answersFor(resource, workload)
            ? () -> {}
            : writer.beginHolding(resource);
    Settings settings = caches.settingsOf(resource);
    Outcome outcome =
        WorkloadInjection.forOperator(settings, workload, new WrapperSource.Webhook());
    PodSummary podSummary = podSummary(settings, outcome);
    held.run();
    StatusBuilder status = new StatusBuilder(resource);
    Injected injected =
        preview
            ? preview(live, outcome)
            : workload.rendered()
                ? checkRendered(live, outcome)
                : apply(resource, live, outcome, status);
    int expectedPods = live.adapter().pods(live, outcome.wanted().byTemplate().keySet());
    writer.writeStatus(resource, status.planned(outcome, injected, podSummary, expectedPods));
  }

  /** False only for a preview of a workload that this resource has not injected. */
  static boolean answersFor(InferenceTopology resource, SplitWorkload workload) {
    return resource.getSpec().mode() == InferenceTopologySpec.Mode.Apply
        || workload.record().resource().equals(resource.getMetadata().getName());
  }

  private PodSummary podSummary(Settings settings, Outcome outcome) {
    Workload result = outcome.edit().result();
    return PodSummary.of(
        outcome.plan(),
        result.revision().orElse(null),
        caches.podsOf(result.target()),
        caches::node);
  }

  private static Injected preview(Workload live, Outcome outcome) {
    PreviewStatus preview = StatusBuilder.preview(live, outcome);
    String message =
        "Apply would change "
            + Count.of(preview.changes().size(), "setting")
            + " and restart "
            + Count.of(preview.podsToRestart(), "pod")
            + "; see status.preview";
    return new Injected(
        !outcome.edit().restartsPods(), new Finding(Reason.Preview, message), null, preview);
  }

  private static Injected checkRendered(Workload live, Outcome outcome) {
    boolean current = !outcome.edit().restartsPods();
    Finding why =
        current
            ? new Finding(Reason.Injected, live.target() + " has the plan, from rankwire render")
            : new Finding(
                Reason.RenderOutdated,
                live.target()
                    + " was applied with the injected entries in its manifest, so the operator does not edit it; run rankwire render and apply it again, or, if it was made from an export, see \"Backups and copies\" in docs/gitops.md");
    return new Injected(current, why, null, null);
  }

  private Injected apply(
      InferenceTopology resource, Workload live, Outcome outcome, StatusBuilder status) {
    Finding done = new Finding(Reason.Injected, live.target() + " has the plan");

    String digest = Repairs.digest(resource, live, outcome);
    if (outcome.edit().result().equals(live)) {
      return new Injected(true, done, Repairs.settled(status.lastInjection(), digest), null);
    }
    Optional<LastInjection> next =
        Repairs.afterWrite(
            status.lastInjection(), digest, status.stoppedRepairing(), Instant.now());
    if (next.isEmpty()) {
      return new Injected(false, Repairs.reverted(live.target()), status.lastInjection(), null);
    }
    try {
      rollouts.write(resource, live, outcome.edit().result());
    } catch (KubernetesClientException e) {
      if (REJECTED.contains(e.getCode())) {
        writer.writeStatus(
            resource,
            status.refused(
                new Finding(
                    Reason.WriteFailed,
                    "cannot edit " + live.target() + ": " + ClusterUnavailable.rootCause(e))));
      }
      throw e;
    }
    announce(resource, live, outcome);
    return new Injected(true, done, next.get(), null);
  }

  private void announce(InferenceTopology resource, Workload live, Outcome outcome) {
    if (outcome.edit().restartsPods()) {
      PreviewStatus effect = StatusBuilder.preview(live, outcome);
      events.normal(
          resource,
          new Finding(
              Reason.Injected,
              "changed "
                  + Count.of(effect.changes().size(), "setting")
                  + " of "
                  + live.target()
                  + ", which restarts "
                  + Count.of(effect.podsToRestart(), "pod")));
    } else {
      events.log(
          resource,
          new Finding(
              Reason.Injected,
              "updated the annotation of " + live.target() + ", which restarts no pod"));
    }
  }
}
