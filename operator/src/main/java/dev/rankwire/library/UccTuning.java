package dev.rankwire.library;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** UCC's grammar for {@code UCC_TL_<transport>_TUNE}, which UCC checks only when a team forms. */
final class UccTuning {
  private static final String SIZE = "(\\d+([kmgt]b?|b)?|inf)";

  /** The parts of a rule, which may come in any order, once each. */
  private enum Part {
    COLLECTIVES(
        list(
            "(allgatherv?|allreduce|alltoallv?|barrier|bcast|fanin|fanout|gatherv?|reduce"
                + "|reduce_scatterv?|scatterv?)")),
    MEMORY_TYPES(list("(host|(cuda|rocm)(_?managed)?)")),
    SCORE("\\d+|inf"),
    MESSAGE_SIZES(list(SIZE + "-" + SIZE)),
    TEAM_SIZES("\\[" + list("\\d+(-(\\d+|inf))?") + "]"),
    ALGORITHM("@\\w+");

    private final Pattern syntax;

    Part(String syntax) {
      this.syntax = Pattern.compile(syntax);
    }

    private static String list(String item) {
      return item + "(," + item + ")*+";
    }
  }

  /** From {@code low} up to but not including {@code high}. */
  private record Range(double low, double high) {
    boolean overlaps(Range other) {
      return low < other.high && other.low < high;
    }
  }

  /** What a rule applies to over one range of message sizes. An empty list means all. */
  private record Scope(
      List<String> collectives, List<String> memoryTypes, List<Range> teams, Range messages) {
    boolean overlaps(Scope other) {
      return meet(collectives, other.collectives, String::equals)
          && meet(memoryTypes, other.memoryTypes, String::equals)
          && meet(teams, other.teams, Range::overlaps)
          && messages.overlaps(other.messages);
    }

    private static <T> boolean meet(List<T> a, List<T> b, BiPredicate<T, T> test) {
      return a.isEmpty()
          || b.isEmpty()
          || a.stream().anyMatch(x -> b.stream().anyMatch(y -> test.test(x, y)));
    }
  }

  private final String transport;

  private UccTuning(String transport) {
    this.transport = transport;
  }

  static void check(String transport, String tuning, List<String> transports) {
    UccTuning grammar = new UccTuning(transport);
    if (!transports.contains(transport)) {
      throw grammar.invalid("it is not among the transports, " + transports);
    }
    List<Scope> covered = new ArrayList<>();
    for (String rule : tuning.toLowerCase(Locale.ROOT).split("#", -1)) {
      for (Scope scope : grammar.scopes(rule)) {
        if (covered.stream().anyMatch(scope::overlaps)) {
          throw grammar.invalid("\"" + rule + "\" covers some messages a second time");
        }
        covered.add(scope);
      }
    }
  }

  private List<Scope> scopes(String rule) {
    Map<Part, String> parts = new EnumMap<>(Part.class);
    for (String field : rule.split(":", -1)) {
      Part part =
          Stream.of(Part.values())
              .filter(it -> !parts.containsKey(it) && it.syntax.matcher(field).matches())
              .findFirst()
              .orElseThrow(() -> invalid("\"" + field + "\" is unknown or repeated"));
      parts.put(part, field);
    }
    if (!parts.containsKey(Part.SCORE) && !parts.containsKey(Part.ALGORITHM)) {
      throw invalid("\"" + rule + "\" has neither a score nor an @algorithm");
    }
    List<String> collectives = items(parts.get(Part.COLLECTIVES));
    List<String> memoryTypes = items(parts.get(Part.MEMORY_TYPES));
    List<Range> teams = items(parts.get(Part.TEAM_SIZES)).stream().map(r -> range(r, 1)).toList();
    return items(parts.getOrDefault(Part.MESSAGE_SIZES, "0-inf")).stream()
        .map(sizes -> new Scope(collectives, memoryTypes, teams, range(sizes, 0)))
        .toList();
  }

  private static List<String> items(@Nullable String list) {
    return list == null ? List.of() : List.of(list.replaceAll("[\\[\\]_]", "").split(","));
  }

  /** A range of team sizes includes its end, so {@code beyond} is 1 for those. */
  private Range range(String text, int beyond) {
    String[] ends = text.split("-");
    Range range = new Range(amount(ends[0]), amount(ends[ends.length - 1]) + beyond);
    if (range.low() >= range.high()) {
      throw invalid("\"" + text + "\" does not run from low to high");
    }
    return range;
  }

  private static double amount(String text) {
    if (text.equals("inf")) {
      return Double.POSITIVE_INFINITY;
    }
    String digits = text.replaceAll("\\D", "");
    int power = digits.equals(text) ? 0 : "bkmgt".indexOf(text.charAt(digits.length()));
    return Double.parseDouble(digits) * Math.pow(1024, power);
  }

  private Refusal invalid(String why) {
    return new Refusal(
        Reason.InvalidSpec,
        "ucc.tune.%s: %s. A rule is collectives:sizes:memory:[team sizes]:score:@algorithm, as in allreduce:0-4k:cuda:inf, and # joins rules."
            .formatted(transport, why));
  }
}
