package dev.rankwire.bench;

import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Machine;
import dev.rankwire.plan.Machines;
import dev.rankwire.plan.NicFilter;
import dev.rankwire.plan.Planner;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;

/** Prints the planner's warm time on several shapes, as a Markdown table. */
public final class PlannerBench {
  private static final int REPEATS = 31;

  /** Skips the ambiguity check, which would refuse the hard shapes before they are assigned. */
  private static final NicFilter ALL = new NicFilter(List.of("*"), List.of(), Set.of());

  private PlannerBench() {}

  public static void main(String[] args) {
    System.out.println("| Shape | GPUs x NICs | Median, ms | 10th to 90th percentile, ms |");
    System.out.println("|---|---|---|---|");
    for (int[] size : new int[][] {{8, 32}, {16, 64}, {64, 128}, {64, 16}}) {
      int gpus = size[0];
      int nics = size[1];
      Random random = new Random(1);
      Map<String, BiFunction<Integer, Integer, Distance>> shapes = new LinkedHashMap<>();
      shapes.put("all equally near", (g, n) -> Distance.PXB);
      shapes.put(
          "random ties", (g, n) -> List.of(Distance.values()).get(g % 3 + random.nextInt(2)));
      shapes.put("sparse ties", (g, n) -> random.nextInt(nics) < 3 ? Distance.PIX : Distance.SYS);
      shapes.put(
          "nested sets", (g, n) -> n * gpus < (gpus - g) * nics ? Distance.PIX : Distance.SYS);
      shapes.put("one GPU near most", (g, n) -> g == 0 || n < 3 ? Distance.PIX : Distance.SYS);
      int switches = Math.min(gpus, nics);
      row(
          "rails, fabric inferred",
          Machines.of(
              gpus,
              Machines.nics(nics),
              (g, n) -> g % switches == n % switches ? Distance.PXB : Distance.SYS),
          NicFilter.NONE);
      shapes.forEach(
          (name, shape) -> row(name, Machines.of(gpus, Machines.nics(nics), shape), ALL));
    }
  }

  private static void row(String shape, Machine machine, NicFilter filter) {
    long warmUntil = System.nanoTime() + 300_000_000L;
    while (System.nanoTime() < warmUntil) {
      Planner.plan(machine, filter);
    }
    double[] millis = new double[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
      long start = System.nanoTime();
      Planner.plan(machine, filter);
      millis[i] = (System.nanoTime() - start) / 1e6;
    }
    Arrays.sort(millis);
    System.out.printf(
        Locale.ROOT,
        "| %s | %d x %d | %.2f | %.2f to %.2f |%n",
        shape,
        machine.gpus().size(),
        machine.nics().size(),
        millis[REPEATS / 2],
        millis[REPEATS / 10],
        millis[REPEATS - 1 - REPEATS / 10]);
  }
}
