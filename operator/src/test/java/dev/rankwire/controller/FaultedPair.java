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
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.SplitPod;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.kube.SlimWorkload;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.support.Requests;
import dev.rankwire.support.Space;
import dev.rankwire.target.PodState;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;

/** For {@link FaultIT}: a resource and its workload, as the user has them in their files. */
final class FaultedPair {
  static final String IMAGE = "rankwire:test";

  final String name;
  boolean hasWorkload;
  boolean hasResource;

  private final Run run;
  private final Random random;
  private final Space space;
  private final Requests requests;
  private final ObjectNode workload;
  private final ObjectNode resource;
  private final Class<?> type;
  private final int groupSize;

  /** What the pairs of one run share. {@code await} keeps the operator running as it waits. */
  record Run(Random random, StaleMaps staleMaps, Consumer<Runnable> await) {}

  FaultedPair(Run run, Space space, ObjectNode workload, int groupSize, boolean bySelector) {
    this.run = run;
    this.space = space;
    this.workload = withCommand(workload);
    this.groupSize = groupSize;
    random = run.random;
    requests = new Requests(space.cluster);
    name = Json.name(workload.path("metadata"));
    String kind = workload.path("kind").asText();
    type = SlimWorkload.classOf(TargetKind.valueOf(kind));
    resource =
        resource(
            name,
            1,
            bySelector
                ? "selector: {matchLabels: {app: " + name + "}}"
                : "targetRef: {kind: " + kind + ", name: " + name + "}");
    resource
        .withObject("/spec")
        .remove(List.of("tensorParallelSize", bySelector ? "targetRef" : "selector"));
    setGpus(gpus());
    toggleWorkload();
    toggleResource();
  }

  private <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  void editResource() {
    String libraries =
        oneOf(List.of("[NCCL, UCX]", "[Mooncake, UCX]", "[Mooncake, UCC, UCX, NCCL]"));
    String topology =
        oneOf(List.of("{preset: dgx-h100}", "{preset: azure-nd-h100-v5}", "{discover: {}}"));
    resource
        .withObject("/spec")
        .setAll(
            yaml(
                oneOf(
                    List.of(
                        "fabric: {gidIndex: " + random.nextInt(8) + "}",
                        "fabric: {trafficClass: " + random.nextInt(200) + "}",
                        "libraries: " + libraries,
                        "topology: " + topology,
                        "perRankEnv: " + oneOf(List.of("Pod", "PythonHook")),
                        "verify: " + random.nextBoolean()))));
    if (resource.at("/spec/topology").has("discover")) {
      resource.withObject("/spec").remove("verify");
    }
    if (hasResource) {
      apply(InferenceTopology.class, resource);
    }
  }

  void changeImage() {
    engine(workload).put("image", "engine:v" + random.nextInt(1000));
    applyWorkload();
  }

  /** Between a whole node and half of one, so between literal values and the wrapper. */
  void resize() {
    setGpus(gpus() == 8 ? 4 : 8);
    workload
        .withObject("/spec/template/metadata/annotations")
        .put(StaleMaps.RESIZE, name + random.nextInt());
    applyWorkload();
  }

  private int gpus() {
    return engine(workload).at("/resources/limits").path("nvidia.com/gpu").asInt();
  }

  private void setGpus(int gpus) {
    engine(workload).withObject("/resources/limits").put("nvidia.com/gpu", gpus);
    engine(workload)
        .putArray("args")
        .add("--tp-size=" + gpus * groupSize)
        .add("--nnodes=" + groupSize);
  }

  void editWorkload() {
    String value = "v" + random.nextInt(1000);
    switch (random.nextInt(5)) {
      case 0 -> workload.withObject("/spec/template/metadata/annotations").put("note", value);
      case 1 -> workload.withObject("/metadata/annotations").put("release", value);
      case 2 ->
          toggle(
              engine(workload),
              "env",
              Json.object()
                  .put("name", oneOf(List.of("MINE", "NCCL_IB_HCA", "UCC_CLS")))
                  .put("value", value));
      case 3 ->
          toggle(
              workload.withObject("/spec/template/spec"),
              "initContainers",
              Json.object().put("name", "fetch").put("image", "fetch:" + value));
      default -> workload.withObject("/spec").put("replicas", groupSize * random.nextInt(3));
    }
    applyWorkload();
  }

  private static void toggle(ObjectNode parent, String field, ObjectNode entry) {
    List<ObjectNode> entries = new ArrayList<>(Json.objects(parent, field));
    if (!entries.removeIf(other -> Json.name(other).equals(Json.name(entry)))) {
      entries.add(entry);
    }
    parent.putArray(field).addAll(entries);
  }

  private void applyWorkload() {
    if (hasWorkload) {
      run.staleMaps.userWrote(apply(type, workload).at("/spec/template"));
    }
  }

  void toggleWorkload() {
    if (hasWorkload) {
      requests.require("DELETE", path(type, name), Requests.JSON, Map.of());
    }
    hasWorkload = !hasWorkload;
    applyWorkload();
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
    boolean bySelector = resource.path("spec").has("selector");
    if (!hasResource) {
      run.await.accept(
          () ->
              assertThat(space.get(InferenceTopology.class, name))
                  .as("%s is gone", name)
                  .isEmpty());
    } else if (bySelector) {
      run.await.accept(this::assertNewPodsGetTheSettings);
    } else if (hasWorkload) {
      List<Document> files = Document.readAll("files", stream(resource, workload));
      ManifestSet manifestSet = new ManifestSet(files);
      manifestSet.run(manifestSet.resources().get(0), new WrapperSource.Webhook());
      JsonNode rendered = comparable(asStored(files.get(1).tree()));
      run.await.accept(
          () -> {
            assertCondition("Injected", Reason.Injected);
            assertThat(comparable(space.get(type, name))).isEqualTo(rendered);
          });
    } else {
      run.await.accept(() -> assertCondition("Ready", Reason.TargetNotFound));
    }
    if (hasWorkload && (bySelector || !hasResource)) {
      // No waiting here: nothing would put it right.
      assertThat(contents(space.get(type, name))).isEqualTo(contents(asStored(workload)));
    }
  }

  /** Where a kubelet runs. */
  void assertEveryPodServesTheTemplate() {
    JsonNode set = space.statefulSet(name);
    assertThat(set.at("/status/observedGeneration")).isEqualTo(set.at("/metadata/generation"));
    List<JsonNode> pods = space.list(Pod.class);
    assertThat(pods)
        .extracting(pod -> PodState.of((ObjectNode) pod))
        .hasSize(set.at("/spec/replicas").asInt())
        .allMatch(
            pod ->
                pod.ready()
                    && pod.controllerRevision().equals(set.at("/status/updateRevision").asText()));
    assertThat(pods).noneMatch(StaleMaps::isStale);
  }

  private void assertNewPodsGetTheSettings() {
    assertCondition("Injected", Reason.Injected);
    ObjectNode pod = workload.withObject("/spec/template").deepCopy();
    pod.withObject("/metadata").put("name", "dry-run");
    JsonNode admitted =
        requests.require("POST", path(Pod.class, "") + "?dryRun=All", Requests.JSON, pod);
    Settings settings =
        Settings.resolve(
            name, Resources.withDefaults(resource.path("spec"), name), unused -> Optional.empty());
    SplitPod own = new SplitPod(pod);
    JsonNode expected =
        own.injected(name, own.injection(settings, new WrapperSource.Pod(IMAGE)).additions());
    for (String field :
        List.of(
            "/spec/containers/0/env",
            "/spec/containers/0/command",
            "/metadata/annotations/" + Names.SETTINGS.replace("/", "~1"))) {
      assertThat(admitted.at(field)).isEqualTo(expected.at(field));
    }
  }

  private void assertCondition(String condition, Reason reason) {
    JsonNode live = space.get(InferenceTopology.class, name);
    assertThat(live.at("/status/conditions"))
        .as("%s", live)
        .filteredOn(each -> each.path("type").asText().equals(condition))
        .extracting(each -> each.path("reason").asText())
        .containsExactly(reason.name());
    assertThat(live.at("/status/observedGeneration")).isEqualTo(live.at("/metadata/generation"));
  }

  /** With the API server's defaults, and nothing of the live object. */
  private JsonNode asStored(JsonNode manifest) {
    ObjectNode copy = manifest.deepCopy();
    copy.withObject("/metadata").put("name", "dry-run");
    return requests.require("POST", path(type, "") + "?dryRun=All", Requests.JSON, copy);
  }

  private JsonNode apply(Class<?> kind, ObjectNode manifest) {
    return requests.require(
        "PATCH", path(kind, name) + "?fieldManager=user&force=true", Requests.APPLY, manifest);
  }

  private String path(Class<?> kind, String object) {
    return Requests.path(kind, space.name, object);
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
