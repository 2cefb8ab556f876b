package dev.rankwire.controller;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.kube.Cluster;
import dev.rankwire.target.Pause;
import dev.rankwire.target.Revision;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import dev.rankwire.target.WorkloadInjection;
import java.util.Optional;

/** Gives a workload back when its resource is deleted. */
final class Restorer {
  private static final String WAY_OUT = ". To let go at once, set deletionPolicy: Retain";

  private final Cluster cluster;
  private final Caches caches;
  private final Events events;
  private final Rollouts rollouts;
  private final String image;

  Restorer(Cluster cluster, Caches caches, Events events, Rollouts rollouts, String image) {
    this.cluster = cluster;
    this.caches = caches;
    this.events = events;
    this.rollouts = rollouts;
    this.image = image;
  }

  /** Empty when the resource may go; else what it waits for. */
  Optional<Finding> restore(InferenceTopology resource) {
    Target target = Caches.targetOf(resource);
    // Not from the cache: a patch that timed out may have landed, and this is the last look.
    Optional<Workload> live =
        cluster.workload(target).filter(found -> !found.metadata().has("deletionTimestamp"));
    Optional<Finding> waiting = Optional.empty();
    if (resource.getSpec().deletionPolicy() == InferenceTopologySpec.DeletionPolicy.Restore) {
      try {
        waiting = live.flatMap(found -> restore(resource, new SplitWorkload(found)));
      } catch (Refusal refusal) {
        return Optional.of(
            new Finding(refusal.reason(), "cannot restore: " + refusal.getMessage() + WAY_OUT));
      }
    }
    if (waiting.isEmpty() && caches.claimants(target).isEmpty()) {
      live.filter(Pause::isMarked)
          .flatMap(paused -> cluster.workload(target))
          .ifPresent(now -> rollouts.liftPause(resource, now));
    }
    return waiting;
  }

  private Optional<Finding> restore(InferenceTopology resource, SplitWorkload workload) {
    Workload live = workload.live();
    String holder = workload.record().resource();
    if (workload.rendered()
        || !(holder.isEmpty() || holder.equals(resource.getMetadata().getName()))) {
      return Optional.empty();
    }
    if (!workload.restored().json().equals(live.json())) {
      Optional<InferenceTopology> heir =
          caches.winner(live.target(), holder).filter(next -> willInject(next, workload));
      if (heir.isPresent()) {
        // Restoring first would restart the pods twice.
        return Optional.of(
            new Finding(
                Reason.RollingOut,
                "waiting for InferenceTopology "
                    + heir.get().getMetadata().getName()
                    + " to take over"
                    + WAY_OUT));
      }
      live.adapter().checkRollout(live, live.revision().map(Revision::groupSize).orElse(1));
      rollouts.write(resource, live, workload.restored());
      events.normal(
          resource,
          new Finding(Reason.Restored, "took the injected entries out of " + live.target()));
    }
    if (rollouts.finish(resource, workload.restored())) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Reason.RollingOut,
            live.target() + " is restored, and its groups are restarting one by one" + WAY_OUT));
  }

  private boolean willInject(InferenceTopology resource, SplitWorkload workload) {
    try {
      return resource.getSpec().mode() == InferenceTopologySpec.Mode.Apply
          && !WorkloadInjection.forOperator(
                  caches.settingsOf(resource), workload, new WrapperSource.Webhook())
              .edit()
              .deferred();
    } catch (Refusal refusal) {
      return false;
    }
  }
}
