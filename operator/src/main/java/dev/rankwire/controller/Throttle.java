package dev.rankwire.controller;

import dev.rankwire.api.InferenceTopology;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Spaces out the reconciles of a selector with many pods. Each lists them all, and a rollout
 * changes every one several times.
 */
final class Throttle {
  private static final Duration PER_POD = Duration.ofMillis(10);

  private final Map<String, Instant> notBefore = new ConcurrentHashMap<>();

  /** Empty if it may list now, as it always may after an edit. */
  Optional<Duration> delay(InferenceTopology resource, Instant now) {
    return Optional.ofNullable(notBefore.get(keyOf(resource)))
        .filter(now::isBefore)
        .map(end -> Duration.between(now, end));
  }

  void listed(InferenceTopology resource, int pods, Instant now) {
    notBefore.values().removeIf(now::isAfter);
    notBefore.put(keyOf(resource), now.plus(PER_POD.multipliedBy(pods)));
  }

  private static String keyOf(InferenceTopology resource) {
    return resource.getMetadata().getUid() + "/" + resource.getMetadata().getGeneration();
  }
}
