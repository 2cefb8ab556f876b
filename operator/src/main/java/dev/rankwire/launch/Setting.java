package dev.rankwire.launch;

/** A variable as the engine will find it. One that a script unsets has an empty value. */
public record Setting(Text value, Origin origin) {
  /** Who has the last word on a variable. */
  public enum Origin {
    /** Rankwire. */
    INJECTED,
    /** The container's {@code env}. */
    CONTAINER,
    /** The command, whatever the variable was before. */
    SCRIPT,
    /** The command, but only when the variable is not set yet. */
    FALLBACK,
    /** The command, on some of its paths. */
    MAYBE
  }

  static final Setting MAYBE = new Setting(Text.UNKNOWN, Origin.MAYBE);
  static final Setting FALLBACK = new Setting(Text.UNKNOWN, Origin.FALLBACK);
}
