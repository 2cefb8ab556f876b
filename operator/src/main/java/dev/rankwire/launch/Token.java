package dev.rankwire.launch;

import java.util.List;
import java.util.stream.Stream;

/** A piece of a shell script. */
sealed interface Token {
  /** What stands between commands. */
  enum Operator implements Token {
    END,
    BACKGROUND,
    PIPE,
    AND,
    OR,
    OPEN,
    CLOSE,
    END_OF_CASE
  }

  /** A word with its quotes removed and its references not yet expanded. */
  record Word(List<Part> parts) implements Token {
    /** The literal text that the word starts with. */
    String head() {
      return !parts.isEmpty() && parts.get(0) instanceof Literal literal ? literal.text() : "";
    }

    boolean is(String text) {
      return parts.size() == 1 && head().equals(text);
    }
  }

  /** A piece of a word. */
  sealed interface Part {}

  /** Text that stands for itself, holes aside. */
  record Literal(String text) implements Part {}

  /** {@code $((expression))}. */
  record Calculation(String expression) implements Part {}

  /** {@code $NAME} or {@code ${NAME...}}; {@code modifier} is what follows the name in braces. */
  record Reference(String name, String modifier, boolean quoted) implements Part {
    boolean hasDefault() {
      return Stream.of(":-", ":=", ":?", "-", "=").anyMatch(modifier::startsWith);
    }

    boolean assignsDefault() {
      return modifier.startsWith(":=") || modifier.startsWith("=");
    }

    /** Its default, where that is plain text. */
    Text plainDefault() {
      return modifier.matches(":?[-=][\\w.,:/=^-]*+")
          ? new Text(modifier.replaceFirst(":?[-=]", ""))
          : Text.UNKNOWN;
    }
  }
}
