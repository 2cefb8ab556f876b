package dev.rankwire.controller;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus.LastRefusal;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the cause of a refused pod in the status after the pod has gone. Some owners delete a whole
 * group as soon as one container exits, and the cause would go with it.
 */
final class Refusals {
  /**
   * A selector does not know whether a pod will be replaced, so it waits only this long for one.
   */
  static final Duration WAIT_FOR_REPLACEMENT = Duration.ofMinutes(10);

  private Refusals() {}

  /**
   * @param pods those that are live, in order of name
   * @param expected how many the workload asks for; empty for a selector
   */
  static @Nullable LastRefusal last(
      InferenceTopology resource, List<PodState> pods, OptionalInt expected, Instant now) {
    for (PodState pod : pods) {
      String cause = pod.reports().refusal();
      if (cause != null) {
        return new LastRefusal(pod.name(), pod.node(), cause, pods.size(), null);
      }
    }
    LastRefusal earlier = resource.getStatus() == null ? null : resource.getStatus().lastRefusal();
    if (earlier == null) {
      return null;
    }
    long starting =
        pods.stream().filter(pod -> pod.is(PodReports.State.Unreported) && !pod.ready()).count();
    String gone = requireNonNullElse(earlier.goneTime(), Conditions.timestamp(now));
    boolean replaced =
        pods.size() - starting >= Math.min(earlier.pods(), expected.orElse(earlier.pods()));
    boolean abandoned =
        expected.isEmpty()
            && starting == 0
            && Instant.parse(gone).plus(WAIT_FOR_REPLACEMENT).isBefore(now);
    return replaced || abandoned
        ? null
        : new LastRefusal(earlier.pod(), earlier.node(), earlier.cause(), earlier.pods(), gone);
  }

  /** {@code refused} names the pods that are refused now. */
  static Finding finding(LastRefusal refusal, List<String> refused) {
    String where =
        "pod " + refusal.pod() + (refusal.node().isEmpty() ? "" : " on node " + refusal.node());
    return new Finding(
        Reason.PodRefused,
        refused.isEmpty()
            ? "the engine of "
                + where
                + " was not started, and no pod has started in its place. "
                + refusal.cause()
            : "the engine of "
                + where
                + " is not started. "
                + refusal.cause()
                + ". A fix to the node is picked up by itself; after any other fix, delete "
                + PodSummary.list("pod", refused));
  }
}
