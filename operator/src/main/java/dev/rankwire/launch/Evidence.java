package dev.rankwire.launch;

/** Whether a launch does something, as far as its command shows. */
public enum Evidence {
  No,
  Maybe,
  Yes;

  public static Evidence of(boolean seen) {
    return seen ? Yes : No;
  }

  public Evidence or(Evidence other) {
    return compareTo(other) > 0 ? this : other;
  }

  public Evidence and(Evidence other) {
    return compareTo(other) < 0 ? this : other;
  }
}
