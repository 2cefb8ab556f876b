package dev.rankwire.library;

/** Whether Rankwire's settings for a library take effect. */
public enum LibraryState {
  /** We configure it, and the launch is seen to use it. */
  Active,
  /** The launch does not use it, or it cannot be used on this pod. */
  Unused,
  /** The user's own choice of devices wins over the planned one. */
  Overridden,
  /** The launch does not show whether it is used. */
  Unknown
}
