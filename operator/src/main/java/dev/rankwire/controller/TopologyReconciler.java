package dev.rankwire.controller;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.Cluster;
import dev.rankwire.target.Claims;
import dev.rankwire.target.Pause;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Keeps an InferenceTopology's workload injected and its status true. */
final class TopologyReconciler
    implements Reconciler<InferenceTopology>, Cleaner<InferenceTopology> {
  /** For what no watch reports: a CRD being installed, and pods that lack our label. */
  static final Duration POLL = Duration.ofSeconds(5);

  private final Caches caches;

  private final ResourceWriter writer;
  private final Rollouts rollouts;
  private final Restorer restorer;
  private final WorkloadSync workloadSync;

  TopologyReconciler(
      Cluster cluster, Caches caches, Events events, Telemetry telemetry, String image) {

    this.caches = caches;

    writer = new ResourceWriter(cluster, caches, events);
    rollouts = new Rollouts(cluster, caches.workloads, events, telemetry);
    workloadSync = new WorkloadSync(caches, events, writer, rollouts, image);
    restorer = new Restorer(cluster, caches, events, rollouts, image);
  }

  @Override
  public List<EventSource<?, InferenceTopology>> prepareEventSources(
      EventSourceContext<InferenceTopology> context) {
    return caches.resources.attach(context);
  }

  @Override
  public UpdateControl<InferenceTopology> reconcile(
      InferenceTopology cached, Context<InferenceTopology> context) {
    caches.awaitFilled();
    InferenceTopology resource = caches.resources.latest(cached);
    Target target = Caches.targetOf(resource);
    StatusBuilder status = new StatusBuilder(resource);
    UpdateControl<InferenceTopology> control = UpdateControl.noUpdate();
    if (resource.isMarkedForDeletion()) {
      return control;
    }
    try {
      SplitWorkload workload = new SplitWorkload(caches.workloads.require(target));
      Claims.requireWinner(
          resource.getMetadata().getName(),
          caches.claimants(target),
          workload.record().resource(),
          target);
      try {
        workloadSync.sync(resource, workload);
      } catch (Refusal refusal) {
        writer.writeStatus(resource, status.refused(refusal.finding()));
      } finally {
        // A restart that an earlier spec began is finished, whatever became of this one.
        if (isRolling(resource, workload)) {
          rollouts.advance(resource, workload.live());
          control.rescheduleAfter(POLL.multipliedBy(6));
        }
      }
    } catch (Refusal refusal) {
      writer.writeStatus(resource, status.refused(refusal.finding()));
      if (refusal.reason() == Reason.TargetNotFound
          && target.kind() == TargetKind.LeaderWorkerSet) {
        control.rescheduleAfter(POLL);
      }
    }
    return control;
  }

  private boolean isRolling(InferenceTopology resource, SplitWorkload workload) {
    Workload live = workload.live();
    return Pause.isMarked(live)
        || (WorkloadSync.answersFor(resource, workload)
            && caches.workloads.isRolling(live.target())
            && hasGroups(live));
  }

  /**
   * The pods are asked too, since a template that lost our edit can leave a group half replaced.
   */
  private boolean hasGroups(Workload workload) {
    return Stream.concat(
            workload.revision().stream(),
            caches.podsOf(workload.target()).stream()
                .flatMap(pod -> Stream.ofNullable(pod.revision())))
        .anyMatch(stamp -> stamp.groupSize() > 1);
  }

  @Override
  public DeleteControl cleanup(InferenceTopology cached, Context<InferenceTopology> context) {
    caches.awaitFilled();
    InferenceTopology resource = caches.resources.latest(cached);
    Optional<Finding> waiting =
        resource.hasFinalizer(Names.FINALIZER) ? restorer.restore(resource) : Optional.empty();
    if (waiting.isEmpty()) {
      writer.release(resource);
      return DeleteControl.noFinalizerRemoval();
    }
    writer.writeStatus(resource, new StatusBuilder(resource).refused(waiting.get()));
    return DeleteControl.noFinalizerRemoval().rescheduleAfter(POLL);
  }
}
