package dev.rankwire.library;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.plan.PodPlan;
import java.util.Optional;
import java.util.function.Function;

/** An environment variable that Rankwire adds. */
public sealed interface Variable {
  String name();

  /** The same on any hardware. */
  record Literal(String name, String value) implements Variable {}

  /** Filled in by the kubelet from a field of the pod, such as {@code status.podIP}. */
  record PodField(String name, String fieldPath) implements Variable {}

  /**
   * Depends on the pod's NICs.
   *
   * @param value empty when the variable should not be set on that hardware; may throw a Refusal
   */
  record Planned(String name, Function<PodPlan, Optional<String>> value) implements Variable {
    /**
     * Linux starts no process with a variable or argument of 128 KiB, and a command may add to this
     * one.
     */
    private static final int MAX_LENGTH = 120 * 1024;

    /** Refuses a value with which the engine could not start. */
    public Optional<String> valueFor(PodPlan plan) {
      Optional<String> text = value.apply(plan);
      if (text.isPresent() && text.get().length() > MAX_LENGTH) {
        throw new Refusal(
            Reason.InputTooLarge,
            "%s would take %s characters, and a variable may have %s. Give each rank fewer NICs, with mooncake.nicScope: GPU or includeNics, or leave its library out of libraries."
                .formatted(name, text.get().length(), MAX_LENGTH));
      }
      return text;
    }
  }
}
