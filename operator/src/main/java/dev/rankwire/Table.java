package dev.rankwire;

import static java.util.stream.Collectors.joining;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Columns of text, aligned as kubectl aligns them. */
public final class Table {
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");

  private final List<List<String>> rows = new ArrayList<>();

  public Table(String... headings) {
    add((Object[]) headings);
  }

  /** A list is joined with commas; a null or an empty cell shows as a dash. */
  public void add(@Nullable Object... cells) {
    rows.add(
        Arrays.stream(cells)
            .map(Table::text)
            .map(Table::printable)
            .map(cell -> cell.isEmpty() ? "-" : cell)
            .toList());
  }

  /** Names and messages come from other people's pods, and must not steer the terminal. */
  public static String printable(String text) {
    return UNPRINTABLE.matcher(text).replaceAll(" ");
  }

  private static String text(@Nullable Object cell) {
    return cell instanceof List<?> items
        ? items.stream().map(String::valueOf).collect(joining(","))
        : Objects.toString(cell, "");
  }

  public void print(PrintWriter out) {
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      Arrays.setAll(widths, column -> Math.max(widths[column], row.get(column).length()));
    }
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        line.append(row.get(column))
            .append(" ".repeat(widths[column] - row.get(column).length() + 3));
      }
      out.println(line.toString().stripTrailing());
    }
  }
}
