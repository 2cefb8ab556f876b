package dev.rankwire.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Repeated measurements of one thing. */
final class Timings {
  private final List<Double> values = new ArrayList<>();

  interface Step {
    void run() throws Exception;
  }

  static double millis(Step step) throws Exception {
    long start = System.nanoTime();
    step.run();
    return (System.nanoTime() - start) / 1e6;
  }

  void add(double value) {
    values.add(value);
  }

  double quantile(double share) {
    return values.stream().sorted().toList().get((int) Math.round(share * (values.size() - 1)));
  }

  double median() {
    return quantile(0.5);
  }

  /** The median, and the least and greatest value. */
  @Override
  public String toString() {
    String number = median() < 100 ? "%.1f" : "%.0f";
    return String.format(
        Locale.ROOT,
        number + " (" + number + " to " + number + ")",
        median(),
        quantile(0),
        quantile(1));
  }

  static void row(String path, Object ours, Object baseline, String result) {
    System.out.println("| " + path + " | " + ours + " | " + baseline + " | " + result + " |");
  }

  static void ratioRow(String path, Timings ours, Timings baseline) {
    row(
        path,
        ours,
        baseline,
        String.format(Locale.ROOT, "%.2fx", ours.median() / baseline.median()));
  }
}
