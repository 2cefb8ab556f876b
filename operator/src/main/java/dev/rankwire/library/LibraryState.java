package dev.rankwire.library;

/** Whether our settings for a library take effect. */
public enum LibraryState {
  /** We configure it, and nothing in the pod spec shows that it goes unused. */
  Active,
  /** The launch command does not use it, or it cannot be used on this pod. */
  Unused,
  /** The user's own choice of devices wins over ours. */
  Overridden,
  /** The launch does not show whether it is used. */
  Unknown
}
