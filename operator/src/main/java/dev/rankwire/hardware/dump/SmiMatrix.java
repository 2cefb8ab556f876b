package dev.rankwire.hardware.dump;

import static dev.rankwire.hardware.dump.Dumps.invalid;

import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.Vendor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code nvidia-smi topo -m} and {@code -mp}.
 *
 * <p>The header says how large the machine is, so a paste that lost rows is never taken for a
 * smaller one. Each distance is printed twice, in the GPU's row and in the NIC's, so one damaged
 * row does no harm. Cells are found by their spelling because pasting loses columns.
 */
final class SmiMatrix {
  private static final String CELLS = "X|NV\\d{1,2}|C2C|PIX|PXB|PHB|NODE|SYS|SOC";
  private static final Pattern CELL = Pattern.compile("\\G ?(" + CELLS + ")");
  private static final Pattern FIRST_ROW =
      Pattern.compile("GPU0 ?X(?: ?(?:" + CELLS + "|\\d|N/A)|$)");
  private static final Pattern COLUMN_START =
      Pattern.compile("(?<![\\w.-])|(?<=\\d)(?=GPU\\d|NIC\\d|mlx\\d_)");
  private static final Pattern LAST_COLUMNS = Pattern.compile("CPU|NUMA|GPU NUMA");
  private static final Pattern LEGEND_ENTRY = Pattern.compile("(?<!\\S)(NIC\\d{1,4}) ?: ?(\\S++)");
  private static final Pattern USUAL_LABEL = Pattern.compile("(?:GPU|NIC|mlx\\d_)\\w*\\d");

  /** What a narrow terminal puts on a row's next line. It may begin inside a cell. */
  private static final Pattern REST_OF_ROW =
      Pattern.compile(
          "(?!GPU|NIC)[A-Z]{0,3}\\d{0,2}(?: ?(?:" + CELLS + ")[^=:]*+| [\\d,N/A -]*+)?");

  private static final int MAX_HEADER_LINES = 32;
  private static final String PASTE_ALL = "Paste the whole output of nvidia-smi topo -m";

  /** A row that has every cell, and what follows the cells. */
  private record Row(List<String> cells, String affinity) {}

  private final List<String> columns;
  private final int gpuCount;
  private final Map<String, Row> rows = new HashMap<>();
  private final Map<String, String> legend = new HashMap<>();
  private boolean legendBegun;

  private SmiMatrix(List<String> columns) {
    this.columns = columns;
    int gpus = 0;
    while (gpus < columns.size() && columns.get(gpus).equals("GPU" + gpus)) {
      gpus++;
    }
    gpuCount = gpus;
    Dumps.checkSize(gpuCount, columns.size() - gpuCount);
    for (String column : nicColumns()) {
      if (column.startsWith("GPU") || Collections.frequency(columns, column) > 1) {
        throw invalid("the matrix header is damaged at '%s'. %s", Dumps.excerpt(column), PASTE_ALL);
      }
    }
  }

  /**
   * @param openLine the last line if no line break ends it, else the empty string
   */
  static List<Machine> read(List<String> lines, String openLine) {
    List<Integer> starts = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      if (FIRST_ROW.matcher(lines.get(i)).find()) {
        starts.add(i);
      }
    }
    if (starts.size() > Dumps.MAX_MATRICES) {
      throw Dumps.tooLarge("the dump", Dumps.MAX_MATRICES, "matrices");
    }
    starts.add(lines.size());
    List<Machine> machines = new ArrayList<>();
    for (int i = 0; i + 1 < starts.size(); i++) {
      int start = starts.get(i);
      // A log puts the same number of words, such as a time and a pod, before every line.
      String first = lines.get(start);
      int prefixWords = Undecorated.words(first.substring(0, first.indexOf("GPU0")));
      SmiMatrix matrix = new SmiMatrix(columns(header(lines.subList(0, start), prefixWords)));
      matrix.readBody(
          lines.subList(start, starts.get(i + 1)).stream()
              .map(line -> Undecorated.without(prefixWords, line))
              .toList());
      matrix.checkLastName(openLine);
      machines.add(matrix.machine());
    }
    return machines;
  }

  /** A narrow terminal spreads the header over several lines. */
  private static String header(List<String> above, int prefixWords) {
    String rest = "";
    for (int i = above.size() - 1; i >= Math.max(0, above.size() - MAX_HEADER_LINES); i--) {
      String line = above.get(i);
      int start = line.indexOf("GPU0");
      if (start >= 0) {
        return line.substring(start) + rest;
      }
      rest = Undecorated.without(prefixWords, line) + rest;
    }
    throw invalid("the matrix has no header line (GPU0 GPU1 ...), so it is cut off. %s", PASTE_ALL);
  }

  private static List<String> columns(String header) {
    return Arrays.stream(COLUMN_START.split(LAST_COLUMNS.split(header, 2)[0]))
        .flatMap(column -> Arrays.stream(column.split(" ")))
        .filter(column -> !column.isEmpty())
        .toList();
  }

  private List<String> nicColumns() {
    return columns.subList(gpuCount, columns.size());
  }

  private void readBody(List<String> lines) {
    for (int i = 0; i < lines.size(); i++) {
      String[] parts = lines.get(i).split(" ", 2);
      int index = columns.indexOf(parts[0]);
      if (index >= 0 && parts.length == 2 && CELL.matcher(parts[1]).lookingAt()) {
        StringBuilder text = new StringBuilder(parts[1]);
        boolean wrapped = cells(parts[1]).cells().size() < columns.size();
        while (wrapped && i + 1 < lines.size() && REST_OF_ROW.matcher(lines.get(i + 1)).matches()) {
          text.append(lines.get(++i));
        }
        keepIfWhole(index, cells(text.toString()));
      } else if (parts.length == 2
          && USUAL_LABEL.matcher(parts[0]).matches()
          && cells(parts[1]).cells().size() >= gpuCount) {
        throw invalid(
            "the matrix has a row for %s but no column, so its right side is cut off. %s",
            Dumps.excerpt(parts[0]), PASTE_ALL);
      } else {
        readLegend(lines.get(i));
      }
    }
  }

  private static Row cells(String text) {
    List<String> cells = new ArrayList<>();
    Matcher cell = CELL.matcher(text);
    int end = 0;
    while (cells.size() <= Machine.MAX_GPUS + Machine.MAX_NICS && cell.find()) {
      cells.add(cell.group(1));
      end = cell.end();
    }
    return new Row(cells, text.substring(end).strip());
  }

  private void keepIfWhole(int index, Row row) {
    if (row.cells().size() == columns.size() && row.cells().indexOf("X") == index) {
      Row earlier = rows.putIfAbsent(columns.get(index), row);
      if (earlier != null && !earlier.cells().equals(row.cells())) {
        throw invalid(
            "the matrix has two different rows for %s. Give one dump, of one node",
            Dumps.excerpt(columns.get(index)));
      }
    }
  }

  private void readLegend(String line) {
    if (!legendBegun && line.contains("NIC Legend")) {
      legendBegun = true;
      legend.clear(); // What came before was a person's notes, such as "NIC3: storage".
    }
    Matcher entry = LEGEND_ENTRY.matcher(line);
    while (entry.find()) {
      if (!columns.contains(entry.group(1))) {
        throw invalid(
            "the NIC Legend names %s but the matrix has no such column. %s",
            entry.group(1), PASTE_ALL);
      }
      legend.putIfAbsent(entry.group(1), entry.group(2).replaceFirst("[.,]$", ""));
    }
  }

  private Machine machine() {
    List<Nic> named = names().stream().map(Dumps::nic).toList();
    List<Gpu> gpus = new ArrayList<>();
    for (int gpu = 0; gpu < gpuCount; gpu++) {
      Map<String, Distance> links = new LinkedHashMap<>();
      for (int nic = 0; nic < named.size(); nic++) {
        links.put(named.get(nic).name(), distance(gpu, gpuCount + nic));
      }
      Row row = rows.get(columns.get(gpu));
      if (row == null && named.isEmpty()) {
        throw invalid("the row of GPU%d is missing or damaged. %s", gpu, PASTE_ALL);
      }
      String[] affinity = row == null ? new String[0] : row.affinity().split(" ");
      gpus.add(
          new Gpu(
              null, affinity.length > 1 ? Dumps.numa(affinity[1]) : null, new Gpu.Links(links)));
    }
    if (gpus.isEmpty()) {
      throw invalid("the matrix header does not start with GPU0. %s", PASTE_ALL);
    }
    return new Machine(
        gpus, named.stream().map(nic -> withNuma(nic, gpus)).toList(), Vendor.NVIDIA, null);
  }

  /** Older drivers put device names in the header; newer ones put NIC0 there and add a legend. */
  private List<String> names() {
    List<String> names = new ArrayList<>();
    for (String column : nicColumns()) {
      boolean numbered = column.matches("NIC\\d*");
      String name = numbered ? legend.get(column) : column;
      if (name == null) {
        throw invalid(
            "the paste is cut off: no NIC Legend gives the device name of %s. %s, down to the legend's last line",
            Dumps.excerpt(column), PASTE_ALL);
      }
      if (names.contains(name) || name.matches(".*_|mlx\\d?")) {
        throw invalid(
            "the name '%s' of %s is repeated or cut off. %s",
            Dumps.excerpt(name), Dumps.excerpt(column), PASTE_ALL);
      }
      names.add(name);
    }
    return names;
  }

  /** A selection that stops inside the legend's last line leaves a name that looks valid. */
  private void checkLastName(String openLine) {
    Matcher entry = LEGEND_ENTRY.matcher(openLine);
    if (!entry.find() || entry.end() < openLine.length()) {
      return;
    }
    String name = entry.group(2);
    List<String> others = legend.values().stream().filter(other -> !other.equals(name)).toList();
    boolean usualShape = others.stream().anyMatch(other -> shape(other).equals(shape(name)));
    boolean cut =
        others.stream()
            .anyMatch(
                other ->
                    usualShape ? other.startsWith(name) : shape(other).startsWith(shape(name)));
    if (cut || !(usualShape || shape(name).endsWith("0"))) {
      throw invalid(
          "the paste seems cut off inside the name '%s'. %s, with its last line break",
          Dumps.excerpt(name), PASTE_ALL);
    }
  }

  private static String shape(String name) {
    return name.replaceAll("\\d+", "0");
  }

  private Distance distance(int gpu, int nic) {
    Row gpuRow = rows.get(columns.get(gpu));
    Row nicRow = rows.get(columns.get(nic));
    String across = gpuRow == null ? null : gpuRow.cells().get(nic);
    String down = nicRow == null ? null : nicRow.cells().get(gpu);
    String cell = across == null ? down : across;
    String pair = columns.get(gpu) + " and " + Dumps.excerpt(columns.get(nic));
    if (cell == null) {
      throw invalid("the rows of %s are both missing, damaged or cut off. %s", pair, PASTE_ALL);
    }
    if (down != null && !down.equals(cell)) {
      throw invalid(
          "the rows of %s disagree on their distance (%s and %s). %s, unedited",
          pair, cell, down, PASTE_ALL);
    }
    return switch (cell) {
      case "SOC" -> Distance.SYS;
      case "PIX", "PXB", "PHB", "NODE", "SYS" -> Distance.valueOf(cell);
      default ->
          throw invalid(
              "%s between %s is not a PCIe distance. Paste the output of nvidia-smi topo -mp",
              cell, pair);
    };
  }

  /** A NIC shares a NUMA node with every GPU that is nearer than SYS. */
  private static Nic withNuma(Nic nic, List<Gpu> gpus) {
    Set<@Nullable Integer> nodes = new HashSet<>();
    for (Gpu gpu : gpus) {
      if (gpu.wiring() instanceof Gpu.Links links
          && links.distances().get(nic.name()) != Distance.SYS) {
        nodes.add(gpu.numa());
      }
    }
    Integer numa = nodes.size() == 1 ? nodes.iterator().next() : null;
    return new Nic(nic.name(), nic.port(), nic.linkLayer(), null, null, numa, false);
  }
}
