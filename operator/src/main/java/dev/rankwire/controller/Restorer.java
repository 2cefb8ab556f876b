package dev.rankwire.controller;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.Caches;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.LargeTopologies;
import dev.rankwire.target.Claims;
import dev.rankwire.target.Pause;
import dev.rankwire.target.Revision;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.VariablesInUse;
import dev.rankwire.target.Workload;
import dev.rankwire.target.WorkloadInjection;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.util.Optional;

/** One reconcile of a resource that is being deleted: gives its workload back, and lets it go. */
final class Restorer {
  private static final String WAY_OUT = ". To let go at once, set deletionPolicy: Retain";

  private final Services services;
  private final Caches caches;
  private final Context<InferenceTopology> context;
  private final InferenceTopology resource;
  private final Rollouts rollouts;

  Restorer(Services services, Context<InferenceTopology> context) {
    this.services = services;
    this.context = context;
    caches = services.caches();
    resource = context.getPrimaryResource();
    rollouts = new Rollouts(services, context);
  }

  /** Empty once the finalizer is off; else the status says what the deletion waits for. */
  Optional<Result> release() {
    if (!resource.hasFinalizer(Names.FINALIZER)) {
      return Optional.empty();
    }
    // Not from the cache: a patch that timed out may have landed, and this is the last look.
    Optional<Finding> waiting =
        Caches.targetOf(resource)
            .flatMap(services.cluster()::workload)
            .filter(live -> !live.metadata().has("deletionTimestamp"))
            .flatMap(this::handBack);
    if (waiting.isEmpty()) {
      context.resourceOperations().removeFinalizer(Names.FINALIZER);
    }
    return waiting.map(
        why -> new Result(new StatusBuilder(resource).refused(why).build(), Result.POLL));
  }

  private Optional<Finding> handBack(Workload live) {
    boolean restores =
        resource.getSpec().deletionPolicy() == InferenceTopologySpec.DeletionPolicy.Restore;
    Optional<Finding> waiting = Optional.empty();
    try {
      SplitWorkload workload = new SplitWorkload(live);
      String injectedFor = workload.record().resource();
      if (restores
          && !workload.rendered()
          && (injectedFor.isEmpty() || injectedFor.equals(resource.getMetadata().getName()))) {
        waiting = restore(workload);
      } else {
        // The injection stays, and its new pods must still find their settings.
        FirstRelease.withSettings(resource, workload, services)
            .ifPresent(annotated -> write(live, annotated));
        waiting = finishRollout(workload);
      }
    } catch (Refusal refusal) {
      if (restores) {
        return Optional.of(
            new Finding(refusal.reason(), "cannot restore: " + refusal.getMessage() + WAY_OUT));
      }
    }
    if (waiting.isEmpty()
        && Pause.isMarked(live)
        && WorkloadSync.claimants(caches, live.target()).isEmpty()) {
      services.cluster().workload(live.target()).ifPresent(rollouts::liftPause);
    }
    return waiting;
  }

  private Optional<Finding> restore(SplitWorkload workload) {
    Workload live = workload.live();
    if (!workload.restored().json().equals(live.json())) {
      Optional<String> heir =
          Claims.winner(WorkloadSync.claimants(caches, live.target()), workload.record().resource())
              .filter(name -> willInject(name, workload));
      if (heir.isPresent()) {
        // Restoring first would restart the pods twice.
        return waitFor("waiting for InferenceTopology " + heir.get() + " to take over");
      }
      VariablesInUse.requireNone(workload);
      live.adapter().checkRollout(live, live.revision().map(Revision::groupSize).orElse(1));
      write(live, workload.restored());
      services
          .events()
          .normal(
              resource,
              new Finding(Reason.Restored, "took the injected entries out of " + live.target()));
    }
    return rollouts.finish(workload.restored())
        ? Optional.empty()
        : waitFor(live.target() + " is restored, and its groups are restarting one by one");
  }

  /** Once the resource has gone, nothing would finish a group that Kubernetes has begun. */
  private Optional<Finding> finishRollout(SplitWorkload workload) {
    Workload live = workload.live();
    // A workload with no record was being restored, until the user set Retain to let go.
    boolean injected = workload.record().resource().equals(resource.getMetadata().getName());
    boolean hasHeir = !WorkloadSync.claimants(caches, live.target()).isEmpty();
    return hasHeir
            || rollouts.settle(
                live, injected && resource.getSpec().mode() == InferenceTopologySpec.Mode.Apply)
        ? Optional.empty()
        : Optional.of(
            new Finding(
                Reason.RollingOut,
                live.target()
                    + " is in the middle of a rollout, whose groups are restarting one by one. To let go after the present group, set mode: Preview"));
  }

  private void write(Workload live, Workload next) {
    try {
      rollouts.write(live, next);
    } catch (KubernetesClientException e) {
      throw Cluster.isStale(e)
          ? e
          : new Result.Failed(
              new StatusBuilder(resource).refused(Rollouts.writeFailed(live.target(), e)).build(),
              e);
    }
  }

  private static Optional<Finding> waitFor(String what) {
    return Optional.of(new Finding(Reason.RollingOut, what + WAY_OUT));
  }

  private boolean willInject(String name, SplitWorkload workload) {
    try {
      return caches.resourcesFor(workload.live().target()).stream()
          .filter(heir -> heir.getMetadata().getName().equals(name))
          .map(heir -> LargeTopologies.specOf(heir, services.cluster()))
          .filter(spec -> spec.mode() == InferenceTopologySpec.Mode.Apply)
          .anyMatch(
              spec ->
                  !WorkloadInjection.forOperator(
                          caches.settings(name, spec), workload, services.webhook().forTemplates())
                      .edit()
                      .deferred());
    } catch (Refusal refusal) {
      return false;
    }
  }
}
