package dev.rankwire.bench;

import static dev.rankwire.bench.Rig.WORKLOADS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.bench.BareClient.Call;
import dev.rankwire.inject.Names;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorProcess;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Many workloads at once, beside a bare client that replays the operator's own writes. */
final class Throughput {
  private static final List<Integer> CONCURRENCIES = List.of(4, 16, 64);

  private Throughput() {}

  private interface Baseline {
    /** Sets the objects up, and returns the writes to time. */
    List<List<Call>> prepare() throws Exception;
  }

  /** Finds the bare client's best concurrency, which also warms it up. */
  private static int bestConcurrency(Rig rig, Baseline baseline) throws Exception {
    TreeMap<Double, Integer> byTime = new TreeMap<>();
    for (int concurrency : CONCURRENCIES) {
      byTime.put(time(rig, baseline, concurrency), concurrency);
    }
    return byTime.firstEntry().getValue();
  }

  private static double time(Rig rig, Baseline baseline, int concurrency) throws Exception {
    List<List<Call>> calls = baseline.prepare();
    return Timings.millis(() -> rig.bare.sendAll(calls, concurrency));
  }

  private static double resumeUntil(
      Rig rig, OperatorProcess operator, String namespace, String resource, int count)
      throws Exception {
    return Timings.millis(
        () -> {
          Rig.resume(operator);
          rig.awaitWrites(namespace, resource, count, operator);
        });
  }

  private static double convergeWarm(Rig rig, OperatorProcess operator, String namespace, int count)
      throws Exception {
    Rig.whilePaused(operator, () -> rig.createWorkloads(namespace, count, ""));
    double millis = resumeUntil(rig, operator, namespace, "status", count);
    rig.requireAllReady(namespace);
    return millis;
  }

  static void converge() throws Exception {
    try (Rig rig = new Rig("--no-controllers")) {
      List<String> spaces = Stream.generate(rig::namespace).limit(Rig.REPEATS + 1).toList();
      Timings warm = new Timings();
      Timings cold = new Timings();
      Timings bare = new Timings();
      try (OperatorProcess operator = rig.launch(spaces).awaitStart()) {
        convergeWarm(rig, operator, spaces.get(0), WORKLOADS);
        Baseline baseline =
            () -> {
              String namespace = rig.namespace();
              return replay(
                  rig,
                  spaces.get(0),
                  namespace,
                  rig.createWorkloads(namespace, WORKLOADS, ""),
                  true);
            };
        int concurrency = bestConcurrency(rig, baseline);
        for (String namespace : spaces.subList(1, spaces.size())) {
          bare.add(time(rig, baseline, concurrency));
          warm.add(convergeWarm(rig, operator, namespace, WORKLOADS));
          String fresh = rig.namespace();
          rig.createWorkloads(fresh, WORKLOADS, "");
          long start = System.nanoTime();
          try (OperatorProcess newcomer = rig.launch(List.of(fresh))) {
            rig.awaitWrites(fresh, "status", WORKLOADS, newcomer);
            cold.add((System.nanoTime() - start) / 1e6);
          }
          rig.requireAllReady(fresh);
        }
      }
      Timings.ratioRow(WORKLOADS + " workloads converge, warm, ms", warm, bare);
      Timings.ratioRow("The same from a cold start, ms", cold, bare);

      String namespace = spaces.get(1);
      int before = allWrites(rig, namespace);
      Timings.row(
          "Writes for a new workload, events aside",
          (double) (before - rig.writes(namespace, "events")) / WORKLOADS,
          "",
          "");
      try (OperatorProcess restarted = rig.launch(List.of(namespace)).awaitStart()) {
        Thread.sleep(15_000);
        assertThat(restarted.process.isAlive()).isTrue();
      }
      Timings.row("Writes in 15 s after a restart", allWrites(rig, namespace) - before, "", "");
    }
  }

  private static int allWrites(Rig rig, String namespace) throws IOException {
    int sum = 0;
    for (String resource : List.of("inferencetopologies", "statefulsets", "status", "events")) {
      sum += rig.writes(namespace, resource);
    }
    return sum;
  }

  static void scale() throws Exception {
    Timings small = new Timings();
    Timings large = new Timings();
    for (int repeat = 0; repeat < Rig.REPEATS; repeat++) {
      try (Rig rig = new Rig("--no-controllers");
          OperatorProcess operator = rig.launch(List.of()).awaitStart()) {
        convergeWarm(rig, operator, rig.namespace(), WORKLOADS);
        small.add(convergeWarm(rig, operator, rig.namespace(), WORKLOADS));
        large.add(convergeWarm(rig, operator, rig.namespace(), 10 * WORKLOADS));
        if (repeat == 0) {
          Timings.row(
              "Resident memory with " + 12 * WORKLOADS + " workloads, MiB",
              Footprint.residentMiB(operator),
              "",
              "");
        }
      }
    }
    Timings.ratioRow(10 * WORKLOADS + " workloads, beside " + WORKLOADS + ", ms", large, small);
  }

  static void sharedEdit() throws Exception {
    try (Rig rig = new Rig("--no-controllers")) {
      String namespace = rig.namespace();
      String other = rig.namespace();
      String spec = "topology: {nodeTopologies: [shared]}";
      rig.create(
          Kind.NODE_TOPOLOGY,
          null,
          1,
          i ->
              Fixtures.yaml(
                  "{apiVersion: rankwire.dev/v1alpha1, kind: NodeTopology, metadata: {name: shared}, spec: {preset: dgx-h100}}"));
      rig.createWorkloads(namespace, WORKLOADS, spec);
      rig.createWorkloads(other, WORKLOADS, spec);
      Timings ours = new Timings();
      Timings bare = new Timings();
      try (OperatorProcess operator = rig.launch(List.of(namespace))) {
        rig.awaitWrites(namespace, "status", WORKLOADS, operator);
        // Each edit is replayed once, since a write that changes nothing costs the API server less.
        Baseline lastEdit =
            () ->
                replay(
                    rig,
                    namespace,
                    other,
                    rig
                        .get(Kind.STATEFUL_SET, other, "")
                        .findValuesAsText("resourceVersion")
                        .stream()
                        .skip(1)
                        .toList(),
                    false);
        AtomicInteger edits = new AtomicInteger();
        Timings.Step edit =
            () -> {
              String preset = edits.incrementAndGet() % 2 == 1 ? "dgx-b200" : "dgx-h100";
              rig.admin.send(
                  Call.merge(
                      Kind.NODE_TOPOLOGY.path(null, "shared"),
                      "{\"spec\":{\"preset\":\"" + preset + "\"}}"));
              // A workload that waits for its turn gets a status before its edit too.
              for (String resource : List.of("statefulsets", "status")) {
                rig.awaitWrites(namespace, resource, (edits.get() + 1) * WORKLOADS, operator);
              }
            };
        int concurrency =
            bestConcurrency(
                rig,
                () -> {
                  edit.run();
                  return lastEdit.prepare();
                });
        for (int repeat = 0; repeat < Rig.REPEATS; repeat++) {
          ours.add(Timings.millis(edit));
          bare.add(time(rig, lastEdit, concurrency));
        }
        rig.requireAllReady(namespace);
      }
      Timings.ratioRow("One NodeTopology edit reaches " + WORKLOADS + " workloads, ms", ours, bare);
    }
  }

  /** The writes that the operator made in {@code model}, for like objects in {@code namespace}. */
  private static List<List<Call>> replay(
      Rig rig, String model, String namespace, List<String> versions, boolean finalizer) {
    ObjectNode event =
        (ObjectNode) rig.admin.get(Kind.EVENT.path(model, "") + "?limit=1").at("/items/0");
    event.putObject("metadata").put("generateName", "bench-");
    event.withObject("/involvedObject").put("namespace", namespace);
    Call announce = Call.create(Kind.EVENT, namespace, event);
    List<List<Call>> shapes = new ArrayList<>();
    for (int shape = 0; shape < Rig.shapes(); shape++) {
      String name = Rig.name(shape);
      JsonNode set = rig.get(Kind.STATEFUL_SET, model, name);
      String resource = Kind.INFERENCE_TOPOLOGY.path(namespace, name);
      String jsonPatch = "application/json-patch+json";
      List<Call> calls =
          List.of(
              Call.merge(resource, "{\"metadata\":{\"finalizers\":[\"" + Names.FINALIZER + "\"]}}"),
              new Call(
                  "PATCH",
                  Kind.STATEFUL_SET.path(namespace, name),
                  jsonPatch,
                  "[{\"op\":\"replace\",\"path\":\"/metadata/resourceVersion\",\"value\":\"VERSION\"},{\"op\":\"add\",\"path\":\"/metadata/annotations\",\"value\":%s},{\"op\":\"add\",\"path\":\"/spec/template\",\"value\":%s}]"
                      .formatted(set.at("/metadata/annotations"), set.at("/spec/template"))),
              announce,
              new Call(
                  "PATCH",
                  resource + "/status",
                  jsonPatch,
                  "[{\"op\":\"add\",\"path\":\"/status\",\"value\":%s}]"
                      .formatted(rig.get(Kind.INFERENCE_TOPOLOGY, model, name).path("status"))));
      shapes.add(calls.subList(finalizer ? 0 : 1, calls.size()));
    }
    return IntStream.range(0, versions.size())
        .mapToObj(
            i -> {
              String modelName = Rig.name(i % shapes.size());
              return shapes.get(i % shapes.size()).stream()
                  .map(
                      call ->
                          new Call(
                              call.method(),
                              call.path().replace(modelName, Rig.name(i)),
                              call.type(),
                              call.body()
                                  .replace(modelName, Rig.name(i))
                                  .replace("VERSION", versions.get(i))))
                  .toList();
            })
        .toList();
  }
}
