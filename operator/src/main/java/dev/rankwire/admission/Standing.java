package dev.rankwire.admission;

/** Whether the API server sends a resource's new pods to the webhook. */
public sealed interface Standing {
  /** The API server has been seen to call the webhook under a configuration that has them. */
  record InForce() implements Standing {}

  /** Not known yet, as just after a start or a new selector. It lasts half a minute at most. */
  record Pending() implements Standing {}

  /** {@code why} says what is wrong and how to mend it. */
  record Unavailable(String why) implements Standing {}
}
