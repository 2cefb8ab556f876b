package dev.rankwire.launch;

import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** A value from the pod spec, some stretches of which may be known only at run time. */
public record Text(String chars) {
  /** A private-use character that stands for one such stretch. */
  public static final char HOLE = '\uE000';

  public static final Text UNKNOWN = new Text(String.valueOf(HOLE));

  public boolean isKnown() {
    return chars.indexOf(HOLE) < 0;
  }

  public boolean is(String literal) {
    return chars.equals(literal);
  }

  /** Whether it is one of the spellings of true that the engines take in a variable. */
  public boolean isTrue() {
    return Set.of("1", "true", "yes", "y").contains(chars.toLowerCase(Locale.ROOT));
  }

  public Optional<Integer> integer() {
    String digits = chars.strip();
    return digits.matches("[0-9]{1,9}") ? Optional.of(Integer.valueOf(digits)) : Optional.empty();
  }

  String baseName() {
    return chars.substring(chars.lastIndexOf('/') + 1);
  }
}
