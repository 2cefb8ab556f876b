package dev.rankwire.controller;

import dev.rankwire.api.InferenceTopologyStatus;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a reconcile ended.
 *
 * @param recheck when to look again, for what no watch reports
 */
record Result(InferenceTopologyStatus status, @Nullable Duration recheck) {
  /** For a CRD that is to be installed, and for pods that carry no injection any more. */
  static final Duration POLL = Duration.ofSeconds(5);

  /**
   * For the other reconcilers, which can start before the InferenceTopology reconciler's caches are
   * full.
   */
  static final Duration UNTIL_FILLED = Duration.ofMillis(200);

  /** An error that came after the status was worked out, so that one write can show both. */
  static final class Failed extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final transient InferenceTopologyStatus status;

    Failed(InferenceTopologyStatus status, RuntimeException cause) {
      super(cause);
      this.status = status;
    }
  }
}
