package dev.rankwire.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import java.math.BigInteger;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** What our own writes returned, until the watch catches up. Without it we would write twice. */
public final class RecentWrites<T extends HasMetadata> {
  private final Map<ResourceID, T> written = new ConcurrentHashMap<>();
  private final Function<ResourceID, Optional<? extends T>> cache;

  public RecentWrites(Function<ResourceID, Optional<? extends T>> cache) {
    this.cache = cache;
  }

  public void add(T result) {
    ResourceID id = ResourceID.fromResource(result);
    written.put(id, result);
    dropIfCached(id);
  }

  /** The cached object, or the result of a later write. */
  public Optional<T> latest(ResourceID id) {
    // In this order, since a result is dropped only once the cache has it.
    T result = written.get(id);
    return cache
        .apply(id)
        .map(cached -> result != null && isNewer(result, cached) ? result : cached);
  }

  /** To be called for each event of the cache. */
  public void dropIfCached(ResourceID id) {
    T result = written.get(id);
    if (result != null && cache.apply(id).filter(cached -> isNewer(result, cached)).isEmpty()) {
      written.computeIfPresent(id, (unused, now) -> isNewer(now, result) ? now : null);
    }
  }

  /** Within one resource type, the API server's versions are integers that only grow. */
  private static boolean isNewer(HasMetadata object, HasMetadata other) {
    return version(object).compareTo(version(other)) > 0;
  }

  private static BigInteger version(HasMetadata object) {
    return new BigInteger(object.getMetadata().getResourceVersion());
  }
}
