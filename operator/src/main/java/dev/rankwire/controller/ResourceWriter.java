package dev.rankwire.controller;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.Cluster;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Writes to an InferenceTopology what differs: its finalizer, and its status with events for what
 * is new.
 */
final class ResourceWriter {
  private static final Set<String> NO_FAULT =
      Set.of(Reason.Preview.name(), Reason.RollingOut.name());

  private final Cluster cluster;
  private final Caches caches;
  private final Events events;

  ResourceWriter(Cluster cluster, Caches caches, Events events) {
    this.cluster = cluster;
    this.caches = caches;
    this.events = events;
  }

  /** Returns at once. Running the result waits until the finalizer is there. */
  Runnable beginHolding(InferenceTopology resource) {
    return resource.hasFinalizer(Names.FINALIZER)
        ? () -> {}
        : cluster.setFinalizer(resource, Names.FINALIZER, true)::await;
  }

  void release(InferenceTopology resource) {
    if (resource.hasFinalizer(Names.FINALIZER)) {
      caches.resources.wrote(
          cluster.setFinalizer(resource, Names.FINALIZER, false).await(InferenceTopology.class));
    }
  }

  void writeStatus(InferenceTopology resource, InferenceTopologyStatus status) {
    InferenceTopologyStatus earlier = resource.getStatus();
    if (status.equals(earlier)) {
      return;
    }
    caches.resources.wrote(cluster.writeStatus(resource, status).await(InferenceTopology.class));
    Set<InferenceTopologyStatus.Warning> known = earlier == null ? Set.of() : faults(earlier);
    for (InferenceTopologyStatus.Warning fault : faults(status)) {
      if (!known.contains(fault)) {
        events.warning(resource, new Finding(Reason.valueOf(fault.reason()), fault.message()));
      }
    }
  }

  private static Set<InferenceTopologyStatus.Warning> faults(InferenceTopologyStatus status) {
    Set<InferenceTopologyStatus.Warning> faults = new LinkedHashSet<>();
    Condition.find(status.conditions(), Conditions.READY)
        .filter(ready -> !ready.holds() && !NO_FAULT.contains(ready.reason()))
        .ifPresent(
            ready ->
                faults.add(new InferenceTopologyStatus.Warning(ready.reason(), ready.message())));
    faults.addAll(requireNonNullElse(status.warnings(), List.of()));
    return faults;
  }
}
