package dev.rankwire.controller;

import dev.rankwire.Digest;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus.LastInjection;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Counts how often our edit is undone, because each round restarts GPU pods. */
final class Repairs {
  private static final int LIMIT = 3;
  private static final Duration WINDOW = Duration.ofHours(1);

  private Repairs() {}

  /**
   * Changes with the workload's identity, the resource's spec and the inputs: each starts a new
   * count.
   */
  static String digest(InferenceTopology resource, Workload workload, Outcome outcome) {
    return Digest.of(
        workload.metadata().path("uid").asText()
            + resource.getMetadata().getGeneration()
            + outcome.wanted().inputs());
  }

  /** The count when the workload needs no write. */
  static LastInjection settled(@Nullable LastInjection last, String digest) {
    return last != null && last.digest().equals(digest) ? last : new LastInjection(digest, 0, null);
  }

  /**
   * The count after one more write, or empty when there must be none. {@code stopped} keeps it so.
   */
  static Optional<LastInjection> afterWrite(
      @Nullable LastInjection last, String digest, boolean stopped, Instant now) {
    if (last == null || !last.digest().equals(digest)) {
      return Optional.of(settled(null, digest));
    }
    boolean recent =
        last.lastRepairTime() != null
            && Instant.parse(last.lastRepairTime()).plus(WINDOW).isAfter(now);
    int repairs = recent ? last.repairs() : 0;
    return stopped || repairs >= LIMIT
        ? Optional.empty()
        : Optional.of(new LastInjection(digest, repairs + 1, Conditions.timestamp(now)));
  }

  static Finding reverted(Target target) {
    return new Finding(
        Reason.InjectionReverted,
        "the edit of "
            + target
            + " was undone "
            + (LIMIT + 1)
            + " times, and each round restarts its pods, so Rankwire has stopped. Make the other controller ignore the injected entries, or give it the output of rankwire render; then resume by setting mode to Preview and back to Apply");
  }
}
