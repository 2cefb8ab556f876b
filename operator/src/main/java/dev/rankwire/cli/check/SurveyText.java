package dev.rankwire.cli.check;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rankwire.Count;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Table;
import dev.rankwire.library.LibraryState;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A survey for people: a row for each engine, then each message once, then the totals. */
public final class SurveyText {
  /** Faults are all shown. Of a reason's warnings, the commonest messages stand for the rest. */
  private static final int MESSAGES_PER_WARNING = 5;

  private static final int NAMES_PER_MESSAGE = 3;

  private final Survey survey;
  private final List<Row> rows;
  private final PrintWriter out;
  private final Map<List<Object>, Set<String>> containers = new HashMap<>();

  /** A column, which is left out when it says nothing. */
  private record Column(String heading, boolean shown, Function<Row, @Nullable Object> cell) {}

  private SurveyText(Survey survey, PrintWriter out) {
    this.survey = survey;
    this.rows = survey.rows();
    this.out = out;
    for (Row row : rows) {
      containers
          .computeIfAbsent(templateOf(row), unused -> new HashSet<>())
          .add(row.verdict().container());
    }
  }

  private static List<Object> templateOf(Row row) {
    return List.of(row.key().file(), row.key().owner(), row.key().part());
  }

  public static void print(Survey survey, PrintWriter out) {
    new SurveyText(survey, out).print();
  }

  private void print() {
    if (!rows.isEmpty()) {
      printTable();
      out.println();
    }
    printFindings("warning", Verdict::warnings, MESSAGES_PER_WARNING);
    printFindings("fault", Verdict::faults, Integer.MAX_VALUE);
    for (Finding unread : survey.unread()) {
      line("not checked: " + unread);
    }
    if (!survey.unread().isEmpty()) {
      out.println();
    }
    survey.notes().forEach(this::line);
    printTotals();
  }

  private void printTable() {
    List<Column> columns =
        Stream.of(
                new Column(
                    "NAMESPACE",
                    varies(row -> row.owner().namespace()),
                    row -> row.owner().namespace()),
                new Column("OWNER", true, this::name),
                new Column("PODS", any(Row::pods), Row::pods),
                new Column(
                    "ENGINE",
                    true,
                    row -> requireNonNullElse(row.verdict().summary().engine(), "unknown")),
                new Column("SIZES", true, row -> row.verdict().summary().inWords()),
                new Column("GPUS", true, row -> Objects.toString(row.verdict().gpus(), "claim")),
                new Column(
                    "TOPOLOGY", varies(row -> row.key().topology()), row -> row.key().topology()),
                new Column(
                    "DELIVERY",
                    any(row -> row.verdict().delivery()),
                    row -> row.verdict().delivery()),
                new Column("LIBRARIES", true, row -> libraries(row.verdict())),
                new Column("FINDINGS", true, row -> reasons(row.verdict())))
            .filter(Column::shown)
            .toList();
    Table table = new Table(columns.stream().map(Column::heading).toArray(String[]::new));
    rows.forEach(
        row -> table.add(columns.stream().map(column -> column.cell().apply(row)).toArray()));
    table.print(out);
  }

  private boolean varies(Function<Row, String> cell) {
    return rows.stream().map(cell).distinct().count() > 1;
  }

  private boolean any(Function<Row, @Nullable Object> cell) {
    return rows.stream().anyMatch(row -> cell.apply(row) != null);
  }

  /** The container is named only where the owner and the part do not tell it. */
  private String name(Row row) {
    boolean several = containers.getOrDefault(templateOf(row), Set.of()).size() > 1;
    return Stream.of(
            row.owner().toString(), row.key().part(), several ? row.verdict().container() : "")
        .filter(word -> !word.isEmpty())
        .collect(joining(" "));
  }

  private static List<String> libraries(Verdict verdict) {
    return verdict.libraries().entrySet().stream()
        .filter(
            library ->
                library.getValue() == LibraryState.Active
                    || library.getValue() == LibraryState.Overridden)
        .map(
            library ->
                library.getKey() + (library.getValue() == LibraryState.Active ? "" : "(own)"))
        .toList();
  }

  private static List<String> reasons(Verdict verdict) {
    return Stream.concat(
            verdict.faults().stream().map(fault -> "fault:" + fault.reason()),
            verdict.warnings().stream().map(warning -> warning.reason().name()))
        .distinct()
        .toList();
  }

  private void printFindings(String severity, Function<Verdict, List<Finding>> of, int limit) {
    Map<Reason, Map<String, List<Row>>> byReason = new EnumMap<>(Reason.class);
    for (Row row : rows) {
      for (Finding finding : of.apply(row.verdict())) {
        byReason
            .computeIfAbsent(finding.reason(), unused -> new LinkedHashMap<>())
            .computeIfAbsent(finding.message(), unused -> new ArrayList<>())
            .add(row);
      }
    }
    byReason.forEach(
        (reason, messages) -> {
          messages.entrySet().stream()
              .sorted(Comparator.comparing(message -> -message.getValue().size()))
              .limit(limit)
              .forEach(
                  message -> {
                    line(severity + ": " + reason + ": " + message.getKey());
                    printWhere(message.getValue());
                    out.println();
                  });
          if (messages.size() > limit) {
            line(
                "%s: %s has %s more; -o json shows all."
                    .formatted(severity, reason, Count.of(messages.size() - limit, "message")));
            out.println();
          }
        });
  }

  private void printWhere(List<Row> affected) {
    if (rows.size() == 1) {
      return;
    }
    for (Row row : affected.stream().limit(NAMES_PER_MESSAGE).toList()) {
      String place = row.key().file().isEmpty() ? row.owner().namespace() : row.key().file();
      line("  " + name(row) + " in " + place);
    }
    if (affected.size() > NAMES_PER_MESSAGE) {
      line("  and " + (affected.size() - NAMES_PER_MESSAGE) + " more");
    }
  }

  private void printTotals() {
    if (rows.isEmpty()) {
      line("Found no container that asks for a GPU.");
      return;
    }
    long unknown = rows.stream().filter(row -> row.key().topology().isEmpty()).count();
    if (unknown > 0) {
      line(
          (unknown == rows.size()
                  ? "No hardware is known"
                  : "No hardware is known for " + Count.of(unknown, "engine"))
              + ", so NIC lists were not checked; give --topology a preset, a NodeTopology or a dump.");
    }
    long faulty = rows.stream().filter(row -> !row.verdict().faults().isEmpty()).count();
    long warned =
        rows.stream()
            .filter(row -> row.verdict().faults().isEmpty() && !row.verdict().warnings().isEmpty())
            .count();
    boolean oneTopology = unknown == 0 && !varies(row -> row.key().topology());
    line(
        "Checked %s%s: %d with a fault, %d with only warnings, %d with no finding."
            .formatted(
                Count.of(rows.size(), "engine"),
                oneTopology ? " against " + rows.get(0).key().topology() : "",
                faulty,
                warned,
                rows.size() - faulty - warned));
  }

  private void line(String text) {
    out.println(Table.printable(text));
  }
}
