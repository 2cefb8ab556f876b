package dev.rankwire.launch;

import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A value in a launch, some stretches of which may be known only at run time. */
public record Text(String chars) {
  /** A private-use character for a stretch that only running the command would tell. */
  public static final char HOLE = '\uE000';

  /** The same for a stretch that the container's environment tells once it has started. */
  public static final char ENVIRONMENT_HOLE = '\uE002';

  public static final Text UNKNOWN = new Text(String.valueOf(HOLE));
  public static final Text FROM_ENVIRONMENT = new Text(String.valueOf(ENVIRONMENT_HOLE));
  static final Text EMPTY = new Text("");

  /** vLLM's JSON with a hole for the name of its connector. */
  private static final Pattern HIDDEN_CONNECTOR =
      Pattern.compile("connector\"\\s*+:\\s*+\"?+[" + HOLE + ENVIRONMENT_HOLE + "]");

  public boolean isKnown() {
    return isKnownAtStart() && chars.indexOf(ENVIRONMENT_HOLE) < 0;
  }

  /** Whether the wrapper, which sees the container's whole environment, can know it. */
  public boolean isKnownAtStart() {
    return chars.indexOf(HOLE) < 0;
  }

  /** Whether no part of it is known. */
  boolean isOneHole() {
    return equals(UNKNOWN) || equals(FROM_ENVIRONMENT);
  }

  public boolean is(String literal) {
    return chars.equals(literal);
  }

  /** Whether it is one of the spellings of true that the engines take in a variable. */
  public boolean isTrue() {
    return Set.of("1", "true", "yes", "y", "on").contains(chars.toLowerCase(Locale.ROOT));
  }

  public Optional<Integer> integer() {
    String digits = chars.strip();
    return digits.matches("[0-9]{1,9}") ? Optional.of(Integer.valueOf(digits)) : Optional.empty();
  }

  /** Whether one of its words starts with this lower-case name, as nixl does in NixlConnector. */
  public Evidence names(String name) {
    boolean found =
        Stream.of(chars.toLowerCase(Locale.ROOT).split("[^a-z0-9]++"))
            .anyMatch(word -> word.startsWith(name));
    return found ? Evidence.Yes : isOneHole() || hidesConnector() ? Evidence.Maybe : Evidence.No;
  }

  private boolean hidesConnector() {
    return HIDDEN_CONNECTOR.matcher(chars).find();
  }

  String baseName() {
    return chars.substring(chars.lastIndexOf('/') + 1);
  }
}
