package dev.rankwire.controller;

import static java.util.Objects.requireNonNull;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.admission.Admission;
import dev.rankwire.admission.Standing;
import dev.rankwire.inject.WrapperSource;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Whether this operator can put the wrapper into pods.
 *
 * @param admission null when it is turned off
 * @param image empty when none was given
 */
record Webhook(@Nullable Admission admission, String image) {
  WrapperSource forTemplates() {
    return orWhyNot(new WrapperSource.Webhook());
  }

  WrapperSource forPods() {
    return orWhyNot(new WrapperSource.Pod(image));
  }

  private WrapperSource orWhyNot(WrapperSource source) {
    if (admission == null) {
      return new WrapperSource.None(Admission.TURNED_OFF);
    }
    return image.isEmpty() ? new WrapperSource.None(Admission.NO_IMAGE) : source;
  }

  Standing forMarkedPods() {
    return forTemplates() instanceof WrapperSource.None none
        ? new Standing.Unavailable(none.why())
        : requireNonNull(admission).forMarkedPods();
  }

  /** Refuses when admission is off, since nothing else reaches a selector's pods. */
  Admission requireAdmission() {
    if (admission == null) {
      throw new Refusal(
          Reason.AdmissionUnavailable,
          "a selector injects pods as they are created, and " + Admission.TURNED_OFF);
    }
    return admission;
  }

  /**
   * Why new pods do not reach the webhook; empty if they do.
   *
   * @param wasInForce spares a settled status a change while a new leader finds out
   */
  static Optional<Finding> obstacle(Standing standing, boolean wasInForce) {
    if (standing instanceof Standing.Unavailable unavailable) {
      return Optional.of(new Finding(Reason.AdmissionUnavailable, unavailable.why()));
    }
    return standing instanceof Standing.Pending && !wasInForce
        ? Optional.of(
            new Finding(
                Reason.RollingOut, "waiting until the API server sends new pods to the webhook"))
        : Optional.empty();
  }
}
