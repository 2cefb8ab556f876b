package dev.rankwire.bench;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.dump.Dumps;
import dev.rankwire.plan.Machines;
import dev.rankwire.plan.NicFilter;
import dev.rankwire.plan.Planner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Scores Rankwire and three rules of thumb on the machines in RANKWIRE_CORPUS whose vendor or owner
 * published the pairing. It compares plans and measures no bandwidth.
 */
public final class PlanQuality {
  private record Known(Machine machine, List<List<String>> pairing) {}

  private PlanQuality() {}

  public static void main(String[] arguments) throws IOException {
    Path corpus = Path.of(requireNonNull(System.getenv("RANKWIRE_CORPUS"), "set RANKWIRE_CORPUS"));
    List<Known> machines = new ArrayList<>();
    for (var entry :
        new ObjectMapper().readTree(corpus.resolve("expected.json").toFile()).properties()) {
      if (!entry.getValue().path("basis").asText().equals("rules")) {
        machines.add(
            new Known(
                Dumps.read(Files.readString(corpus.resolve(entry.getKey()))),
                entry
                    .getValue()
                    .get("gpus")
                    .valueStream()
                    .map(nics -> nics.valueStream().map(JsonNode::asText).toList())
                    .toList()));
      }
    }
    System.out.println(
        "| Method | Exact matches | Refusals | Non-compute NICs used | Compute NICs idle | Busiest NIC's load, mean | worst |");
    System.out.println("|---|---|---|---|---|---|---|");
    score("Rankwire", machines, machine -> Machines.names(Planner.plan(machine, NicFilter.NONE)));
    score(
        "GPU i takes NIC i",
        machines,
        eachGpu((machine, gpu) -> List.of(names(machine).get(gpu % machine.nics().size()))));
    score(
        "First nearest NIC",
        machines,
        eachGpu((machine, gpu) -> List.of(firstNearest(machine, gpu))));
    score("All NICs", machines, eachGpu((machine, gpu) -> names(machine)));
    System.out.println(
        "\nA model, not measured bandwidth. Each GPU spreads one unit of traffic evenly over its NICs, whatever their distance or fabric; load is relative to the published pairing's.");
  }

  private static void score(
      String method, List<Known> machines, Function<Machine, List<List<String>>> planner) {
    int exact = 0;
    int refused = 0;
    long foreign = 0;
    long idle = 0;
    var loads = new java.util.DoubleSummaryStatistics();
    for (Known known : machines) {
      try {
        List<List<String>> plan = planner.apply(known.machine());
        Map<String, Double> used = loads(plan);
        Map<String, Double> compute = loads(known.pairing());
        exact += plan.equals(known.pairing()) ? 1 : 0;
        foreign += used.keySet().stream().filter(nic -> !compute.containsKey(nic)).count();
        idle += compute.keySet().stream().filter(nic -> !used.containsKey(nic)).count();
        loads.accept(Collections.max(used.values()) / Collections.max(compute.values()));
      } catch (Refusal refusal) {
        refused++;
      }
    }
    System.out.printf(
        Locale.ROOT,
        "| %s | %d of %d | %d | %d | %d | %.2fx | %.2fx |%n",
        method,
        exact,
        machines.size(),
        refused,
        foreign,
        idle,
        loads.getAverage(),
        loads.getMax());
  }

  private static Map<String, Double> loads(List<List<String>> plan) {
    Map<String, Double> loads = new HashMap<>();
    plan.forEach(nics -> nics.forEach(nic -> loads.merge(nic, 1.0 / nics.size(), Double::sum)));
    return loads;
  }

  private static Function<Machine, List<List<String>>> eachGpu(
      BiFunction<Machine, Integer, List<String>> rule) {
    return machine ->
        IntStream.range(0, machine.gpus().size())
            .mapToObj(gpu -> rule.apply(machine, gpu))
            .toList();
  }

  /** In the order of their numbers: mlx5_2 before mlx5_10. */
  private static List<String> names(Machine machine) {
    return machine.nics().stream()
        .map(Nic::name)
        .sorted(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()))
        .toList();
  }

  private static String firstNearest(Machine machine, int gpu) {
    Map<String, Distance> links = ((Gpu.Links) machine.gpus().get(gpu).wiring()).distances();
    return Collections.min(names(machine), Comparator.comparing(links::get));
  }
}
