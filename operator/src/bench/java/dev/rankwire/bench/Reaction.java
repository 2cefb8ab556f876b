package dev.rankwire.bench;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.bench.BareClient.Call;
import dev.rankwire.inject.Names;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorProcess;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One object at a time, in turns with Kubernetes' own Deployment controller. */
final class Reaction {
  private static final int WARM_UP = 300;
  private static final int ROUNDS = 200;

  /** Lets each controller make its further writes before the next one is timed. */
  private static final int PAUSE_MILLIS = 40;

  private Reaction() {}

  static void measure() throws Exception {
    try (Rig rig = new Rig();
        OperatorProcess operator = rig.launch(List.of()).awaitStart()) {
      String namespace = rig.namespace();
      int total = WARM_UP + Rig.REPEATS * ROUNDS;
      rig.create(Kind.STATEFUL_SET, namespace, total, i -> Rig.statefulSet(i, 8));
      BlockingQueue<Long> seen = new LinkedBlockingQueue<>();
      Set<String> known = ConcurrentHashMap.newKeySet();
      for (String kind : List.of("statefulsets", "replicasets")) {
        rig.admin.watch(
            "apis/apps/v1/namespaces/" + namespace + "/" + kind,
            line -> {
              long now = System.nanoTime();
              if ((kind.equals("replicasets") || line.contains(Names.REVISION))
                  && known.add(
                      Json.parse(line).orElseThrow().at("/object/metadata/uid").asText())) {
                seen.add(now);
              }
            });
      }
      List<Timings> rows = Stream.generate(Timings::new).limit(4).toList();
      int next = 0;
      for (int repeat = -1; repeat < Rig.REPEATS; repeat++) {
        Timings ours = new Timings();
        Timings theirs = new Timings();
        for (int round = 0; round < (repeat < 0 ? WARM_UP : ROUNDS); round++, next++) {
          ours.add(
              react(
                  rig,
                  Call.create(Kind.INFERENCE_TOPOLOGY, namespace, Rig.resource(next, "")),
                  seen));
          theirs.add(
              react(
                  rig,
                  Call.create(Kind.DEPLOYMENT, namespace, Fixtures.deployment("d" + next, 0, 8)),
                  seen));
        }
        if (repeat >= 0) {
          rows.get(0).add(ours.median());
          rows.get(1).add(theirs.median());
          rows.get(2).add(ours.quantile(0.99));
          rows.get(3).add(theirs.quantile(0.99));
        }
      }
      assertThat(operator.process.isAlive()).isTrue();
      Timings.ratioRow(
          "Resource created to StatefulSet patched, median, ms", rows.get(0), rows.get(1));
      Timings.ratioRow("The same, p99, ms", rows.get(2), rows.get(3));
    }
  }

  private static double react(Rig rig, Call create, BlockingQueue<Long> seen)
      throws InterruptedException {
    Thread.sleep(PAUSE_MILLIS);
    long start = System.nanoTime();
    rig.admin.send(create);
    return (requireNonNull(seen.poll(60, TimeUnit.SECONDS), "no reaction") - start) / 1e6;
  }
}
