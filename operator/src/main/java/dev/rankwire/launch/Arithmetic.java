package dev.rankwire.launch;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The shell's {@code $((...))} over whole numbers: + - * / % and brackets. Anything else, such as a
 * comparison or an octal number, makes the result unknown.
 */
final class Arithmetic {
  private static final int MAX_LENGTH = 200;
  private static final Pattern TOKEN =
      Pattern.compile("\\$\\{(\\w++)([^}]*+)}|\\$?+([A-Za-z_]\\w*+)|\\w++|\\+\\+|--|\\S");
  private static final Pattern ASSIGNED =
      Pattern.compile(
          "(?<!\\w)(\\w++)\\s*+(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\\+\\+|--)|(?:\\+\\+|--)\\s*+(\\w++)");
  private static final String NUMBER = "-?(0|[1-9][0-9]{0,8})";

  private final Deque<String> tokens;

  private Arithmetic(Deque<String> tokens) {
    this.tokens = tokens;
  }

  /** The variables that evaluating it may change. */
  static List<String> assignedIn(String expression) {
    return ASSIGNED
        .matcher(expression)
        .results()
        .map(found -> found.group(found.group(1) == null ? 2 : 1))
        .toList();
  }

  static Text evaluate(String expression, Function<Token.Reference, Text> variables) {
    if (expression.length() > MAX_LENGTH) {
      return Text.UNKNOWN;
    }
    Deque<String> tokens = new ArrayDeque<>();
    boolean waitsForEnvironment = false;
    for (MatchResult token : TOKEN.matcher(expression).results().toList()) {
      String name = token.group(1) == null ? token.group(3) : token.group(1);
      String modifier = requireNonNullElse(token.group(2), "");
      Text value =
          name == null
              ? new Text(token.group())
              : variables.apply(new Token.Reference(name, modifier, true));
      if (value.equals(Text.FROM_ENVIRONMENT)) {
        waitsForEnvironment = true;
      } else if (value.chars().matches(name == null ? NUMBER + "|[-+*/%()]" : NUMBER)) {
        tokens.add(value.chars());
      } else {
        return Text.UNKNOWN;
      }
    }
    if (waitsForEnvironment) {
      return Text.FROM_ENVIRONMENT;
    }
    try {
      long result = new Arithmetic(tokens).sum();
      return tokens.isEmpty() ? new Text(String.valueOf(result)) : Text.UNKNOWN;
    } catch (ArithmeticException | NumberFormatException | NoSuchElementException malformed) {
      return Text.UNKNOWN;
    }
  }

  private long sum() {
    long value = product();
    while (isNext("+", "-")) {
      value = Math.addExact(value, tokens.pop().equals("+") ? product() : -product());
    }
    return value;
  }

  private long product() {
    long value = operand();
    while (isNext("*", "/", "%")) {
      value =
          switch (tokens.pop()) {
            case "*" -> Math.multiplyExact(value, operand());
            case "/" -> value / operand();
            default -> value % operand();
          };
    }
    return value;
  }

  private long operand() {
    String token = tokens.pop();
    if (token.equals("(")) {
      long value = sum();
      if (!tokens.pop().equals(")")) {
        throw new ArithmeticException("an open bracket");
      }
      return value;
    }
    return token.equals("-") ? -operand() : Long.parseLong(token);
  }

  private boolean isNext(String... operators) {
    return !tokens.isEmpty() && List.of(operators).contains(tokens.peek());
  }
}
