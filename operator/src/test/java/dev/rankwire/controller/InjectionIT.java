package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.DGX_NICS;
import static dev.rankwire.support.Fixtures.engine;
import static dev.rankwire.support.Fixtures.env;
import static dev.rankwire.support.Fixtures.resource;
import static dev.rankwire.support.Fixtures.statefulSet;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.kube.SlimWorkload;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Requests;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Injecting, following and restoring a StatefulSet. */
class InjectionIT extends OperatorTestBase {

  private Map<String, String> liveEnv() {
    return env(engine(space.statefulSet("a")));
  }

  private long generation() {
    return space.statefulSet("a").at("/metadata/generation").asLong();
  }

  private String updateRevision() {
    Eventually.holds(
        () ->
            assertThat(space.statefulSet("a").at("/status/observedGeneration").asLong())
                .isEqualTo(generation()));
    return space.statefulSet("a").at("/status/updateRevision").asText();
  }

  @Test
  void takesThreeWritesAndThenNone() {
    space.apply(Fixtures.withCommand(statefulSet("a", 0, 8)));
    updateRevision();
    space.apply(resource("a", 16));
    space.awaitReady("a");

    JsonNode keys = Json.parse(liveEnv().get("MOONCAKE_DEVICE")).orElseThrow();
    assertThat(
            IntStream.range(0, 16)
                .mapToObj(key -> keys.path("" + key).asText())
                .collect(joining(",")))
        .isEqualTo(DGX_NICS + "," + DGX_NICS);
    assertThat(liveEnv()).containsEntry("UCC_TLS", "cuda,nccl,ucp,self");
    assertThat(space.status("a").path("ranks")).hasSize(16);
    Eventually.holds(
        () -> assertThat(space.events()).anyMatch(event -> event.startsWith("Injected")));

    space.kubectl("", "label", "statefulset", "a", "team=x").succeeded();
    space.kubectl("", "annotate", "itopo", "a", "note=x").succeeded();
    assertThat(Eventually.steady(space::operatorWrites))
        .containsExactly(
            "patch inferencetopologies a",
            "patch statefulsets a",
            "patch inferencetopologies/status a");
  }

  @Test
  void leavesAllThatIsTheUsersAndGivesTheRevisionBack() {
    space.apply(statefulSet("a", 2, 8));
    String revision = updateRevision();
    JsonNode before = space.statefulSet("a");
    space.apply(resource("a", 16));
    space.awaitReady("a");

    JsonNode after = space.statefulSet("a");
    assertThat(updateRevision()).isNotEqualTo(revision);
    assertThat(after.at("/spec/template/spec/containers/1"))
        .isEqualTo(before.at("/spec/template/spec/containers/1"));
    assertThat(List.copyOf(liveEnv().keySet())).startsWith("RANKWIRE_NICS").endsWith("MODEL");

    space.delete("itopo", "a");
    assertThat(space.statefulSet("a").path("spec")).isEqualTo(before.path("spec"));
    assertThat(space.statefulSet("a").at("/metadata/annotations"))
        .isEqualTo(before.at("/metadata/annotations"));
    assertThat(updateRevision()).isEqualTo(revision);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theUsersReapplyMakesNoRevision(boolean serverSide) {
    Consumer<JsonNode> apply = serverSide ? space::applyServerSide : space::apply;
    ObjectNode set = statefulSet("a", 0, 8);
    apply.accept(set);
    space.apply(resource("a", 8));
    space.awaitReady("a");
    String revision = updateRevision();

    apply.accept(set);
    set.withObject("/metadata/labels").put("release", "2");
    apply.accept(set);
    assertThat(Eventually.steady(this::generation)).isEqualTo(2);
    assertThat(updateRevision()).isEqualTo(revision);
  }

  @Test
  void followsBothObjectsAndRepairsDrift() {
    space.apply(resource("a", 8));
    assertThat(space.awaitRefusal("a", Reason.TargetNotFound)).contains("StatefulSet a");
    ObjectNode set = statefulSet("a", 0, 8);
    space.apply(set);
    space.awaitReady("a");

    space.patch("itopo", "a", "spec: {libraries: [NCCL]}");
    space.awaitReady("a");
    assertThat(liveEnv())
        .containsOnlyKeys("RANKWIRE_NICS", "CUDA_DEVICE_ORDER", "NCCL_IB_HCA", "MODEL");

    space.kubectl("", "set", "env", "statefulset/a", "-c", "engine", "NCCL_IB_HCA-").succeeded();
    Eventually.holds(() -> assertThat(liveEnv()).containsKey("NCCL_IB_HCA"));
    space.replace(set);
    Eventually.holds(() -> assertThat(liveEnv()).containsKey("NCCL_IB_HCA"));

    space.delete("statefulset", "a");
    space.awaitRefusal("a", Reason.TargetNotFound);
    space.apply(set);
    space.awaitReady("a");
    assertThat(liveEnv()).containsKey("NCCL_IB_HCA");
  }

  @Test
  void previewSaysWhatWouldChangeAndWritesNoWorkload() {
    space.apply(statefulSet("a", 4, 8), resource("a", 16, "mode: Preview"));
    space.awaitRefusal("a", Reason.Preview);
    assertThat(space.get(InferenceTopology.class, "a").at("/metadata/finalizers")).isEmpty();
    assertThat(space.status("a").at("/preview/podsToRestart").asInt()).isEqualTo(4);
    assertThat(Json.strings(space.status("a").at("/preview/changes")))
        .contains("+ engine: env RANKWIRE_NICS=" + DGX_NICS);
    space.delete("itopo", "a");
    assertThat(generation()).isEqualTo(1);
  }

  @Test
  void aResourceThatIsCreatedAgainAtOnceIsNotLost() {
    Requests requests = new Requests(space.cluster);
    for (int round = 0; round < 20; round++) {
      requests.send(
          "DELETE",
          Requests.path(InferenceTopology.class, space.name, "a"),
          Requests.JSON,
          Map.of());
      requests.require(
          "POST",
          Requests.path(InferenceTopology.class, space.name, ""),
          Requests.JSON,
          resource("a", 8));
      space.awaitRefusal("a", Reason.TargetNotFound);
    }
    space.apply(statefulSet("a", 0, 8));
    space.awaitReady("a");
  }

  @Test
  void aLostFinalizerComesBackAlsoInPreview() {
    space.apply(statefulSet("a", 0, 8), resource("a", 8));
    space.awaitReady("a");
    space.patch("itopo", "a", "{metadata: {finalizers: null}, spec: {mode: Preview}}");
    space.await("a", "Ready", Reason.Preview);
    space.delete("itopo", "a");
    assertThat(liveEnv()).containsOnlyKeys("MODEL");
  }

  @Test
  void retainLeavesTheWorkloadForTheNextResource() {
    space.apply(statefulSet("a", 0, 8), resource("a", 8, "deletionPolicy: Retain"));
    space.awaitReady("a");
    space.delete("itopo", "a");
    space.apply(resource("b", 8, "targetRef: {name: a}"));
    space.awaitReady("b");
    assertThat(generation()).isEqualTo(2);
    space.delete("itopo", "b");
    assertThat(liveEnv()).containsOnlyKeys("MODEL");
  }

  @Test
  void theOlderResourceWinsAndHandsOverWithoutARestart() {
    space.apply(statefulSet("a", 0, 8), resource("z", 8, "targetRef: {name: a}"));
    space.awaitReady("z");
    space.apply(resource("a", 8), resource("loser", 8, "targetRef: {name: a}, libraries: [NCCL]"));
    assertThat(space.awaitRefusal("a", Reason.TargetClaimed)).contains("InferenceTopology z");
    space.awaitRefusal("loser", Reason.TargetClaimed);
    space.delete("itopo", "loser");
    space.delete("itopo", "z");
    space.awaitReady("a");
    assertThat(generation()).isEqualTo(2);
  }

  @Test
  void aRenderedWorkloadIsNeverWritten() {
    String rendered =
        Shell.run(
                Fixtures.stream(resource("a", 8), statefulSet("a", 0, 8)),
                Shell.rankwire("render", "-f", "-"))
            .succeeded();
    List<JsonNode> objects =
        Document.readAll("rendered", rendered).stream().map(Document::tree).toList();
    space.applyServerSide(objects.get(1), objects.get(0));
    space.awaitReady("a");
    space.patch("itopo", "a", "spec: {libraries: [NCCL]}");
    assertThat(space.awaitRefusal("a", Reason.RenderOutdated)).contains("render");
    space.delete("itopo", "a");
    assertThat(space.operatorWrites()).noneMatch(write -> write.contains("statefulsets"));
  }

  @Test
  void everyExampleIsReadyAndEqualsWhatRenderGives() throws IOException {
    List<Path> examples;
    try (Stream<Path> files = Files.list(Shell.ROOT.resolve("examples"))) {
      examples = files.filter(file -> file.toString().endsWith(".yaml")).sorted().toList();
    }
    assertThat(examples).isNotEmpty();
    for (Path example : examples) {
      List<Document> rendered =
          Document.readAll(
              "rendered",
              Shell.run(
                      "",
                      Shell.rankwire(
                          "render", "--image", "rankwire:test", "-f", example.toString()))
                  .succeeded());
      List<Workload> workloads =
          rendered.stream()
              .flatMap(document -> Workload.of((ObjectNode) document.tree()).stream())
              .filter(workload -> workload.revision().isPresent())
              .toList();
      if (workloads.isEmpty()
          || workloads.stream()
              .anyMatch(workload -> workload.kind() == TargetKind.LeaderWorkerSet)) {
        continue; // The CRD of its workload is not installed here.
      }
      Space own = new Space(space.cluster);
      boolean needsRender =
          workloads.stream()
              .anyMatch(workload -> !new SplitWorkload(workload).record().files().isEmpty());
      own.kubectl(
              needsRender
                  ? rendered.stream().map(Document::text).collect(joining("---\n"))
                  : Files.readString(example),
              "apply",
              "-f",
              "-")
          .succeeded();
      own.list(InferenceTopology.class)
          .forEach(resource -> own.awaitReady(Json.name(resource.path("metadata"))));
      for (Workload expected : workloads) {
        JsonNode live = own.get(SlimWorkload.classOf(expected.kind()), expected.name());
        if (!needsRender
            && engine(expected.json()).at("/command/0").asText().equals(Wrapping.PROGRAM)) {
          // Render writes the wrapper into the template, where the operator only marks it.
          assertThat(live.at("/metadata/annotations").get(Names.SETTINGS))
              .as("%s", example)
              .isNotNull()
              .isEqualTo(
                  expected.json().at("/spec/template/metadata/annotations").get(Names.SETTINGS));
          continue;
        }
        assertThat(env(engine(live)))
            .as("%s", example)
            .containsExactlyEntriesOf(env(engine(expected.json())));
        assertThat(live.at("/metadata/annotations").path(Names.RECORD).asText())
            .as("%s", example)
            .isEqualTo(
                expected
                    .annotation(Names.RECORD)
                    .orElseThrow()
                    .replace("\"rendered\":true", "\"rendered\":" + needsRender));
      }
    }
  }
}
