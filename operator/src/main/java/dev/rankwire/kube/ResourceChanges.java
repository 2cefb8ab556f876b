package dev.rankwire.kube;

import dev.rankwire.api.InferenceTopology;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.ResourceEventAware;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Passes a change of one InferenceTopology on to its rivals: those with the same target, or the
 * other selectors of its namespace.
 */
final class ResourceChanges extends SimpleInboundEventSource<InferenceTopology>
    implements ResourceEventAware<InferenceTopology> {
  private final ClusterCache cache;
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();

  ResourceChanges(ClusterCache cache) {
    super("resources");
    this.cache = cache;
  }

  void addListener(Runnable listener) {
    listeners.add(listener);
  }

  @Override
  public void onResourceCreated(InferenceTopology resource) {
    changed(resource, true);
  }

  @Override
  public void onResourceUpdated(InferenceTopology after, InferenceTopology before) {
    changed(
        after,
        Caches.needsReconciling(after, before)
            || !Objects.equals(after.appliedSpec(), before.appliedSpec()));
  }

  @Override
  public void onResourceDeleted(InferenceTopology resource) {
    changed(resource, true);
  }

  private void changed(InferenceTopology resource, boolean concernsRivals) {
    // Until this source has started, every resource is still to be reconciled.
    if (!isRunning()) {
      return;
    }
    listeners.forEach(Runnable::run);
    if (concernsRivals) {
      List<InferenceTopology> rivals =
          Caches.targetOf(resource)
              .map(cache::resourcesFor)
              .orElseGet(
                  () ->
                      cache.resourcesIn(resource.getMetadata().getNamespace()).stream()
                          .filter(InferenceTopology::hasSelector)
                          .toList());
      rivals.stream()
          .filter(rival -> !rival.getMetadata().getName().equals(resource.getMetadata().getName()))
          .forEach(rival -> propagateEvent(ResourceID.fromResource(rival)));
    }
  }
}
