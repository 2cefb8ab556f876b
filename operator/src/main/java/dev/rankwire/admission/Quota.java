package dev.rankwire.admission;

import java.util.HashMap;
import java.util.Map;

/** How much of something each client may have at once, so that none can use up the others'. */
final class Quota {
  private final long limit;
  private final Map<String, Long> used = new HashMap<>();

  Quota(long limit) {
    this.limit = limit;
  }

  /** False, and nothing is taken, if the client would be over the limit. */
  synchronized boolean take(String client, long amount) {
    long total = used.getOrDefault(client, 0L) + amount;
    if (total > limit) {
      return false;
    }
    used.put(client, total);
    return true;
  }

  synchronized void giveBack(String client, long amount) {
    used.computeIfPresent(client, (unused, total) -> total > amount ? total - amount : null);
  }

  synchronized void reset() {
    used.clear();
  }
}
