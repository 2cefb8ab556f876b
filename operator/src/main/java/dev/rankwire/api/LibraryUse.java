package dev.rankwire.api;

/** Whether the launch uses the values that Rankwire gives a library. */
public enum LibraryUse {
  Active,
  Unused,
  Overridden,
  Unknown
}
