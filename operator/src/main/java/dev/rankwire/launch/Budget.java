package dev.rankwire.launch;

/** Bounds the work of reading one container, since a few references can double a value forever. */
final class Budget {
  private int characters = 1 << 21;
  private int programs = 32;

  /** The value, or a hole once references have copied too much. */
  String copy(String value) {
    if (value.length() + 1 >= characters) {
      return Text.UNKNOWN.chars();
    }
    characters -= value.length() + 1;
    return value;
  }

  /** Whether one more script or engine launch may be read. */
  boolean takeProgram() {
    return programs-- > 0;
  }
}
