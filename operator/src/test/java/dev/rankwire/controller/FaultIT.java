package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.TargetKind;
import dev.rankwire.cli.ManifestSet;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.kube.SlimWorkload;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.FaultyProxy;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Requests;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import dev.rankwire.support.TestCluster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Random edits, deletions and crashes, while a proxy fails the operator's requests. {@code
 * -Dfault.steps} and {@code -Dfault.seed} choose the run; the seed fixes the steps, not their
 * timing.
 */
class FaultIT {
  private static final int STEPS = Integer.getInteger("fault.steps", 100);
  private static final long SEED = Long.getLong("fault.seed", 1);
  private static final int STEPS_BETWEEN_CHECKS = 20;

  /** With its share of each hundred steps, so that a short run has every kind. */
  private enum Step {
    EditResource(33),
    EditWorkload(33),
    ToggleResource(15),
    ToggleWorkload(15),
    KillOperator(3),
    RestartApiServer(1);

    final int share;

    Step(int share) {
      this.share = share;
    }
  }

  private final Random random = new Random(SEED);
  private final TestCluster cluster = new TestCluster();
  private final Space space = new Space(cluster);
  private final Requests requests = new Requests(cluster);
  private final List<String> admission = OperatorProcess.withAdmission();
  private FaultyProxy proxy;
  private OperatorProcess operator;
  private int starts;
  private int comparedWithRender;
  private int comparedWithOriginal;

  @AfterEach
  void stop() throws IOException {
    operator.kill();
    proxy.close();
    cluster.close();
  }

  @Test
  void convergesToWhatRenderGivesAndRestoresExactly() throws Exception {
    proxy = new FaultyProxy(cluster, SEED);
    keepOperatorRunning();
    List<Pair> pairs =
        List.of(
            new Pair(statefulSet("groups", 2, 8), 16),
            new Pair(statefulSet("per-pod", 1, 2), 2),
            new Pair(deployment("single", 1, 8), 8));
    awaitConvergence(pairs);
    Map<Step, Integer> taken = new EnumMap<>(Step.class);
    List<Step> deck = new ArrayList<>();
    for (int count = 1; count <= STEPS; count++) {
      if (deck.isEmpty()) {
        Stream.of(Step.values())
            .forEach(step -> deck.addAll(Collections.nCopies(step.share, step)));
        Collections.shuffle(deck, random);
      }
      Step step = deck.remove(0);
      taken.merge(step, 1, Integer::sum);
      take(step, oneOf(pairs));
      // Some steps land in the middle of a reconcile, and some after it.
      Thread.sleep(random.nextInt(100));
      keepOperatorRunning();
      if (count % STEPS_BETWEEN_CHECKS == 0) {
        awaitConvergence(pairs);
      }
    }
    pairs.stream().filter(pair -> !pair.hasWorkload).forEach(Pair::toggleWorkload);
    pairs.stream().filter(pair -> !pair.hasResource).forEach(Pair::toggleResource);
    awaitConvergence(pairs);
    pairs.forEach(Pair::toggleResource);
    awaitConvergence(pairs);
    System.out.printf(
        "seed %d: steps %s, requests %s, %d operator starts, %d templates equal to render's, %d restored exactly%n",
        SEED, taken, proxy.counts(), starts, comparedWithRender, comparedWithOriginal);
  }

  private void take(Step step, Pair pair) {
    switch (step) {
      case EditResource -> pair.editResource();
      case EditWorkload -> pair.editWorkload();
      case ToggleResource -> pair.toggleResource();
      case ToggleWorkload -> pair.toggleWorkload();
      case KillOperator -> operator.kill();
      case RestartApiServer -> Shell.hack("cluster", "restart-apiserver", cluster.dir.toString());
    }
  }

  /** As a kubelet would. The operator may end by itself only when it fails to start. */
  private void keepOperatorRunning() {
    if (operator != null && operator.process.isAlive()) {
      return;
    }
    if (operator != null
        && operator.process.exitValue() != 128 + 9
        && operator.log().contains("is watching")) {
      throw new IllegalStateException("the operator ended:\n" + operator.log());
    }
    starts++;
    List<String> command =
        new ArrayList<>(Shell.rankwire("run", "--kubeconfig", proxy.kubeconfig.toString()));
    command.addAll(admission);
    operator = new OperatorProcess(cluster, command);
  }

  private void await(Runnable assertion) {
    Eventually.holds(
        () -> {
          keepOperatorRunning();
          assertion.run();
        });
  }

  private void awaitConvergence(List<Pair> pairs) {
    pairs.forEach(Pair::awaitConvergence);
  }

  private <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** A resource and its workload, as the user has them in their files. */
  private final class Pair {
    final ObjectNode workload;
    final ObjectNode resource;
    final String name;
    final Class<?> type;
    boolean hasWorkload;
    boolean hasResource;

    Pair(ObjectNode workload, int tensorParallelSize) {
      this.workload = Fixtures.withCommand(workload);
      name = Json.name(workload.path("metadata"));
      String kind = workload.path("kind").asText();
      type = SlimWorkload.classOf(TargetKind.valueOf(kind));
      resource =
          resource(name, tensorParallelSize, "targetRef: {kind: " + kind + ", name: " + name + "}");
      toggleWorkload();
      toggleResource();
    }

    void editResource() {
      resource
          .withObject("/spec")
          .setAll(
              yaml(
                  oneOf(
                      List.of(
                          "fabric: {gidIndex: " + random.nextInt(8) + "}",
                          "fabric: {trafficClass: " + random.nextInt(200) + "}",
                          "libraries: "
                              + oneOf(
                                  List.of(
                                      "[NCCL]", "[Mooncake, UCX]", "[Mooncake, UCC, UCX, NCCL]")),
                          "topology: "
                              + oneOf(
                                  List.of(
                                      "{preset: dgx-h100}",
                                      "{preset: azure-nd-h100-v5}",
                                      "{discover: {}}")),
                          "perRankEnv: " + oneOf(List.of("Pod", "PythonHook")),
                          "verify: " + random.nextBoolean()))));
      if (resource.at("/spec/topology").has("discover")) {
        resource.withObject("/spec").remove("verify");
      }
      if (hasResource) {
        apply(InferenceTopology.class, resource);
      }
    }

    void editWorkload() {
      String value = "v" + random.nextInt(1000);
      switch (random.nextInt(6)) {
        case 0 -> engine(workload).put("image", "engine:" + value);
        case 1 -> workload.withObject("/spec/template/metadata/annotations").put("note", value);
        case 2 -> workload.withObject("/metadata/annotations").put("release", value);
        case 3 ->
            toggle(
                engine(workload),
                "env",
                Json.object()
                    .put("name", oneOf(List.of("MINE", "NCCL_IB_HCA", "UCC_CLS")))
                    .put("value", value));
        case 4 ->
            toggle(
                workload.withObject("/spec/template/spec"),
                "initContainers",
                Json.object().put("name", "fetch").put("image", "fetch:" + value));
        default -> workload.withObject("/spec").put("replicas", 2 * random.nextInt(3));
      }
      if (hasWorkload) {
        apply(type, workload);
      }
    }

    private void toggle(ObjectNode parent, String field, ObjectNode entry) {
      List<ObjectNode> entries = new ArrayList<>(Json.objects(parent, field));
      if (!entries.removeIf(other -> Json.name(other).equals(Json.name(entry)))) {
        entries.add(entry);
      }
      parent.putArray(field).addAll(entries);
    }

    void toggleWorkload() {
      if (hasWorkload) {
        requests.require("DELETE", path(type, name), Requests.JSON, Map.of());
      } else {
        apply(type, workload);
      }
      hasWorkload = !hasWorkload;
    }

    void toggleResource() {
      if (hasResource) {
        requests.require("DELETE", path(InferenceTopology.class, name), Requests.JSON, Map.of());
      } else {
        awaitConvergence();
        apply(InferenceTopology.class, resource);
      }
      hasResource = !hasResource;
    }

    void awaitConvergence() {
      if (!hasResource) {
        await(
            () ->
                assertThat(space.get(InferenceTopology.class, name).isMissingNode())
                    .as("%s is gone", name)
                    .isTrue());
        if (hasWorkload) {
          // No waiting here: once the resource is gone, nothing would put it right.
          assertThat(contents(space.get(type, name))).isEqualTo(contents(asStored(workload)));
          comparedWithOriginal++;
        }
      } else if (hasWorkload) {
        List<Document> files = Document.readAll("files", stream(resource, workload));
        ManifestSet manifestSet = new ManifestSet(files);
        manifestSet.run(manifestSet.resources().get(0), new WrapperSource.Webhook());
        JsonNode rendered = comparable(asStored(files.get(1).tree()));
        await(
            () -> {
              assertReason(Reason.Injected);
              assertThat(comparable(space.get(type, name))).isEqualTo(rendered);
            });
        comparedWithRender++;
      } else {
        await(() -> assertReason(Reason.TargetNotFound));
      }
    }

    private void assertReason(Reason reason) {
      JsonNode live = space.get(InferenceTopology.class, name);
      assertThat(live.at("/status/conditions/0/reason").asText())
          .as("%s", live)
          .isEqualTo(reason.name());
      assertThat(live.at("/status/observedGeneration")).isEqualTo(live.at("/metadata/generation"));
    }

    /** With the API server's defaults, and nothing of the live object. */
    private JsonNode asStored(JsonNode manifest) {
      ObjectNode copy = manifest.deepCopy();
      copy.withObject("/metadata").put("name", "dry-run");
      return requests.require("POST", path(type, "") + "?dryRun=All", Requests.JSON, copy);
    }

    private void apply(Class<?> kind, ObjectNode manifest) {
      requests.require(
          "PATCH", path(kind, name) + "?fieldManager=user&force=true", Requests.APPLY, manifest);
    }

    private String path(Class<?> kind, String object) {
      return Requests.path(kind, space.name, object);
    }
  }

  private static ObjectNode contents(JsonNode workload) {
    ObjectNode contents = Json.object().set("spec", workload.path("spec").deepCopy());
    Json.stringMap(workload.at("/metadata/annotations")).forEach(contents::put);
    return contents.without("deployment.kubernetes.io/revision");
  }

  /**
   * The operator keeps an order of variables and a revision that work, since new ones restart pods.
   */
  private static JsonNode comparable(JsonNode workload) {
    ObjectNode contents = contents(workload);
    contents.withObject("/spec/template/metadata/labels").remove(Names.REVISION);
    contents.remove(Names.RECORD);
    List<ObjectNode> env = new ArrayList<>(Json.objects(engine(contents), "env"));
    env.sort(Comparator.comparing(Json::name));
    engine(contents).putArray("env").addAll(env);
    return contents;
  }
}
