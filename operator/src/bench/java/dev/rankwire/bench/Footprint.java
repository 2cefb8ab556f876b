package dev.rankwire.bench;

import static dev.rankwire.bench.Rig.WORKLOADS;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.bench.BareClient.Call;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Resident memory in a busy cluster with the webhook on, and whether it grows with use. */
final class Footprint {
  private static final int EDITS = Integer.getInteger("edits", 20_000);

  private Footprint() {}

  static long residentMiB(OperatorProcess operator) {
    return Long.parseLong(
            Shell.run("", List.of("ps", "-o", "rss=", "-p", "" + operator.process.pid()))
                .succeeded()
                .strip())
        / 1024;
  }

  static void measure() throws Exception {
    try (Rig rig = new Rig("--no-controllers")) {
      String others = rig.namespace();
      rig.create(
          Kind.STATEFUL_SET,
          others,
          5 * WORKLOADS,
          i -> {
            ObjectNode set = Rig.statefulSet(i, 8);
            Fixtures.engine(set).remove("resources");
            return set;
          });
      rig.create(
          Kind.POD,
          others,
          10 * WORKLOADS,
          i -> {
            ObjectNode pod = Fixtures.podTemplate(Rig.name(i), 1);
            pod.withObject("/metadata").put("name", Rig.name(i));
            return pod;
          });
      String namespace = rig.namespace();
      rig.createWorkloads(namespace, WORKLOADS, "");
      try (OperatorProcess operator =
          rig.launch(
              List.of(),
              "--leader-elect",
              "--lease-namespace",
              "rankwire-system",
              "--http-address",
              "127.0.0.1",
              "--http-port",
              "" + StartUp.freePort(),
              "--admission-url",
              "https://127.0.0.1:" + StartUp.freePort(),
              "--image",
              "rankwire:bench")) {
        rig.awaitWrites(namespace, "status", WORKLOADS, operator);
        Timings.row(
            "Resident memory: %d workloads, %d other StatefulSets, %d other pods, MiB"
                .formatted(WORKLOADS, 5 * WORKLOADS, 10 * WORKLOADS),
            residentMiB(operator),
            "",
            "");
        List<Long> readings = new ArrayList<>();
        for (int round = 1; round <= EDITS / WORKLOADS; round++) {
          String patch = "{\"spec\":{\"fabric\":{\"trafficClass\":" + round + "}}}";
          rig.admin.sendAll(
              IntStream.range(0, WORKLOADS)
                  .mapToObj(
                      i ->
                          List.of(
                              Call.merge(
                                  Kind.INFERENCE_TOPOLOGY.path(namespace, Rig.name(i)), patch)))
                  .toList(),
              8);
          rig.awaitWrites(namespace, "status", (round + 1) * WORKLOADS, operator);
          if (round % 5 == 0) {
            readings.add(residentMiB(operator));
          }
        }
        rig.requireAllReady(namespace);
        Timings.row(
            "The same after each " + 5 * WORKLOADS + " of " + EDITS + " edits, MiB",
            readings.stream().map(String::valueOf).collect(joining(", ")),
            "",
            "");
      }
    }
  }
}
