package dev.rankwire.controller;

import static java.util.Objects.requireNonNull;

import dev.rankwire.kube.Changes;
import dev.rankwire.kube.RecentWrites;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.IndexerResourceCache;
import io.javaoperatorsdk.operator.processing.event.source.ResourceEventAware;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens one reconciler's own kind to the others: its cache, its changes, and a way to wake it. */
final class Primary<P extends HasMetadata> extends SimpleInboundEventSource<P>
    implements ResourceEventAware<P> {
  private static final String INDEX = "related";

  private final Function<P, List<String>> keys;
  private final Changes<P> listener;
  private volatile @Nullable IndexerResourceCache<P> cache;
  private final RecentWrites<P> writes = new RecentWrites<>(id -> requireNonNull(cache).get(id));

  /** {@code keys} names the objects that one relates to, for {@link #relatedTo}. */
  Primary(Function<P, List<String>> keys, Changes<P> listener) {
    this.keys = keys;
    this.listener = listener;
  }

  List<EventSource<?, P>> attach(EventSourceContext<P> context) {
    context.getPrimaryCache().addIndexer(INDEX, keys);
    cache = context.getPrimaryCache();
    return List.of(this);
  }

  Optional<P> get(ResourceID id) {
    return writes.latest(id);
  }

  Stream<P> all() {
    return requireNonNull(cache).list();
  }

  List<P> relatedTo(String key) {
    return requireNonNull(cache).byIndex(INDEX, key);
  }

  P latest(P cached) {
    return get(ResourceID.fromResource(cached))
        .filter(now -> now.getMetadata().getUid().equals(cached.getMetadata().getUid()))
        .orElse(cached);
  }

  void wrote(P result) {
    writes.add(result);
  }

  void wake(P object) {
    propagateEvent(ResourceID.fromResource(object));
  }

  @Override
  public void onResourceCreated(P object) {
    listener.changed(null, object);
  }

  @Override
  public void onResourceUpdated(P after, P before) {
    writes.dropIfCached(ResourceID.fromResource(after));
    listener.changed(before, after);
  }

  @Override
  public void onResourceDeleted(P object) {
    writes.dropIfCached(ResourceID.fromResource(object));
    listener.changed(object, null);
  }
}
