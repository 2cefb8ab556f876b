package dev.rankwire.controller;

import static java.util.Objects.requireNonNull;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.kube.Cluster;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ErrorStatusUpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reconciles an InferenceTopology: observes, decides, acts, and then writes its status once.
 *
 * <p>It is no {@code Cleaner}, since the SDK would then put a finalizer on every resource, and only
 * one that has edited a workload needs it.
 */
final class TopologyReconciler implements Reconciler<InferenceTopology> {
  private final Function<EventSourceContext<InferenceTopology>, Services> setUp;

  /** Each running reconcile has the read lock. */
  private final ReadWriteLock running = new ReentrantReadWriteLock();

  private volatile boolean stopping;
  private @Nullable Services services;

  /** The SDK has {@code setUp} called as the reconciler is registered. */
  TopologyReconciler(Function<EventSourceContext<InferenceTopology>, Services> setUp) {
    this.setUp = setUp;
  }

  Services services() {
    return requireNonNull(services);
  }

  @Override
  public List<EventSource<?, InferenceTopology>> prepareEventSources(
      EventSourceContext<InferenceTopology> context) {
    services = setUp.apply(context);
    return services.caches().eventSources();
  }

  @Override
  public UpdateControl<InferenceTopology> reconcile(
      InferenceTopology resource, Context<InferenceTopology> context) {
    running.readLock().lock();
    try {
      return stopping ? UpdateControl.noUpdate() : sync(resource, context);
    } finally {
      running.readLock().unlock();
    }
  }

  /**
   * Lets running reconciles end, and makes later ones do nothing. The SDK empties its caches before
   * it waits for them, and they would then act on a cluster that seems to hold nothing.
   */
  void drain(Duration limit) {
    stopping = true;
    try {
      if (running.writeLock().tryLock(limit.toMillis(), TimeUnit.MILLISECONDS)) {
        running.writeLock().unlock();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private UpdateControl<InferenceTopology> sync(
      InferenceTopology resource, Context<InferenceTopology> context) {
    Optional<Result> result;
    if (resource.isMarkedForDeletion()) {
      result = new Restorer(services(), context).release();
    } else if (resource.hasSelector()) {
      result = Optional.of(new SelectorSync(services(), context).run());
    } else {
      result = Optional.of(new WorkloadSync(services(), context).run());
    }
    result.ifPresent(ended -> write(resource, ended.status(), context));
    UpdateControl<InferenceTopology> control = UpdateControl.noUpdate();
    return result.map(Result::recheck).map(control::rescheduleAfter).orElse(control);
  }

  /** The SDK then tries again, with a back-off. */
  @Override
  public ErrorStatusUpdateControl<InferenceTopology> updateErrorStatus(
      InferenceTopology resource, Context<InferenceTopology> context, Exception error) {
    if (error instanceof Result.Failed failed) {
      write(resource, failed.status, context);
    } else if (!Cluster.isStale(error)) {
      write(resource, StatusBuilder.failed(resource, resource.getStatus(), error), context);
    }
    return ErrorStatusUpdateControl.noStatusUpdate();
  }

  private void write(
      InferenceTopology resource,
      InferenceTopologyStatus status,
      Context<InferenceTopology> context) {
    new StatusWriter(services().events()).write(resource, status, context);
    services().turns().recorded(resource);
    services().caches().wrote(resource);
  }
}
