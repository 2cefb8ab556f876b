package dev.rankwire.bench;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Runs the benchmarks that hack/bench names, and prints Markdown tables. */
public final class Bench {
  private Bench() {}

  public static void main(String[] args) throws Exception {
    Map<String, Timings.Step> all = new LinkedHashMap<>();
    all.put("reaction", Reaction::measure);
    all.put("converge", Throughput::converge);
    all.put("scale", Throughput::scale);
    all.put("shared-edit", Throughput::sharedEdit);
    all.put("memory", Footprint::measure);
    all.put("start", StartUp::operator);
    all.put("commands", StartUp::commands);
    all.put(
        "planner",
        () -> {
          System.out.println();
          PlannerBench.main(args);
        });
    all.put(
        "quality",
        () -> {
          System.out.println();
          if (System.getenv("RANKWIRE_CORPUS") == null) {
            System.out.println("Plan quality is skipped: RANKWIRE_CORPUS is not set.");
          } else {
            PlanQuality.main(new String[0]);
          }
        });
    if (!all.keySet().containsAll(List.of(args))) {
      System.err.println("the benchmarks are: " + String.join(" ", all.keySet()));
      System.exit(2);
    }
    System.out.println("| Path | Rankwire | Baseline | Result |\n|---|---|---|---|");
    for (Map.Entry<String, Timings.Step> benchmark : all.entrySet()) {
      if (args.length == 0 || List.of(args).contains(benchmark.getKey())) {
        benchmark.getValue().run();
      }
    }
    System.exit(0);
  }
}
