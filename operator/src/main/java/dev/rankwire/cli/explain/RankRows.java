package dev.rankwire.cli.explain;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Table;
import dev.rankwire.api.InferenceTopologyStatus.RankStatus;
import dev.rankwire.exec.Report;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A table of ranks, with the PP and DP columns only where some rank's is not 0. */
final class RankRows {
  private final List<String> leading;
  private final List<Row> rows = new ArrayList<>();

  /** {@code cells} go under the leading headings. */
  record Row(
      List<String> cells,
      @Nullable Integer gpu,
      @Nullable Integer tp,
      @Nullable Integer pp,
      @Nullable Integer dp,
      @Nullable Enum<?> distance,
      List<String> nics) {

    static Row of(List<String> cells, RankStatus rank) {
      return new Row(
          cells,
          rank.gpu(),
          rank.tpRank(),
          rank.ppRank(),
          rank.dpRank(),
          rank.distance(),
          rank.nics());
    }

    static Row of(List<String> cells, Report.Rank rank) {
      return new Row(
          cells,
          rank.gpu(),
          rank.tpRank(),
          rank.ppRank(),
          rank.dpRank(),
          rank.distance(),
          rank.nics());
    }

    static Row withoutRanks(List<String> cells, List<String> nics) {
      return new Row(cells, null, null, null, null, null, nics);
    }
  }

  RankRows(String... leading) {
    this.leading = List.of(leading);
  }

  void add(Row row) {
    rows.add(row);
  }

  /** After an empty line, unless there is no row. */
  void print(PrintWriter out) {
    if (rows.isEmpty()) {
      return;
    }
    Map<String, Function<Row, @Nullable Object>> columns = new LinkedHashMap<>();
    leading.forEach(
        heading -> columns.put(heading, row -> row.cells().get(leading.indexOf(heading))));
    columns.put("GPU", Row::gpu);
    columns.put("TP", Row::tp);
    if (rows.stream().anyMatch(row -> requireNonNullElse(row.pp(), 0) > 0)) {
      columns.put("PP", Row::pp);
    }
    if (rows.stream().anyMatch(row -> requireNonNullElse(row.dp(), 0) > 0)) {
      columns.put("DP", Row::dp);
    }
    columns.put("DISTANCE", Row::distance);
    columns.put("NICS", Row::nics);
    Table table = new Table(columns.keySet().toArray(String[]::new));
    rows.forEach(
        row -> table.add(columns.values().stream().map(cell -> cell.apply(row)).toArray()));
    out.println();
    table.print(out);
  }
}
