package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.selector;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Reason;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Space;
import dev.rankwire.support.WrapperReports;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Resources that select pods. No kubelet runs, so the tests report in the wrapper's place. */
class SelectorIT extends OperatorTestBase {
  private JsonNode create(String name, String app, int gpus, int tensorParallelSize) {
    space.apply(Fixtures.pod(name, app, gpus, tensorParallelSize));
    return space.get(Pod.class, name);
  }

  private static Map<String, String> env(JsonNode pod) {
    return Fixtures.env(pod.at("/spec/containers/0"));
  }

  @Test
  void coversPodsOfSeveralShapesAndWritesOnlyItsStatus() {
    create("early", "m", 8, 8);
    space.apply(selector("s", "app: m", "mode: Preview"));
    space.awaitRefusal("s", Reason.Preview);
    assertThat(Json.strings(space.status("s").at("/preview/changes")))
        .contains("+ engine: env RANKWIRE_NICS=" + Fixtures.DGX_NICS);
    assertThat(space.status("s").at("/shapes/0/ranks/1/nics/0").asText()).isEqualTo("mlx5_3");
    assertThat(space.status("s").has("appliedSpec")).isFalse();

    space.patch("itopo", "s", "spec: {mode: Apply}");
    assertThat(space.awaitRefusal("s", Reason.PodsNotInjected)).contains("pod early");
    space.delete("pod", "early");
    space.awaitReady("s");
    space.await("s", "RolledOut", Reason.NoPods);

    create("prefill", "m", 8, 8);
    create("decode-0", "m", 2, 2);
    create("decode-1", "m", 2, 2);
    create("router", "m", 0, 1);
    create("other", "q", 8, 8);
    new Space(space.cluster).apply(Fixtures.pod("elsewhere", "m", 8, 8));
    space.awaitStatus("s", "/podsUpToDate", "3/3");
    JsonNode status = space.status("s");
    assertThat(status.path("target").asText()).isEqualTo("app=m");
    assertThat(status.at("/pods/unreported").asInt()).isEqualTo(2);
    assertThat(
            status
                .path("shapes")
                .valueStream()
                .map(
                    shape ->
                        Stream.of("pods", "engine", "sizes", "gpus", "delivery")
                            .map(field -> shape.path(field).asText())
                            .collect(joining(" "))))
        .containsExactly("2 SGLang TP 2 2 PerPod", "1 SGLang TP 8 8 Template");

    List<String> writes = Eventually.steady(space::operatorWrites);
    assertThat(writes).containsOnly("patch inferencetopologies/status s");
    space.kubectl("", "label", "pod", "prefill", "team=x").succeeded();
    assertThat(Eventually.steady(space::operatorWrites)).isEqualTo(writes);
  }

  @Test
  void newPodsKeepTheAppliedSettingsThroughPreviewAndRefusedEdits() {
    space.apply(selector("s", "app: m", "fabric: {gidIndex: 1}"));
    space.awaitReady("s");
    JsonNode applied = space.status("s").path("appliedSpec");
    create("first", "m", 8, 8);

    Map<String, Reason> edits = new LinkedHashMap<>();
    edits.put("{mode: Preview, fabric: {gidIndex: 2}}", Reason.Preview);
    edits.put(
        "{mode: Apply, topology: {preset: null, nodeTopologies: [missing]}}",
        Reason.NodeTopologyNotFound);
    edits.put("{topology: {nodeTopologies: null, gpus: [{nics: [ib0]}]}}", Reason.TopologyMismatch);
    edits.forEach(
        (edit, reason) -> {
          space.patch("itopo", "s", "spec: " + edit);
          space.awaitRefusal("s", reason);
          assertThat(space.status("s").path("appliedSpec")).isEqualTo(applied);
          assertThat(env(create(reason.name().toLowerCase(Locale.ROOT), "m", 8, 8)))
              .containsEntry("NCCL_IB_GID_INDEX", "1");
        });

    space.patch("itopo", "s", "spec: {topology: {gpus: null, preset: dgx-h100}}");
    space.awaitReady("s");
    assertThat(space.await("s", "RolledOut", Reason.PodsOutdated).path("message").asText())
        .contains("0 of 4", "Pod first");
    assertThat(env(create("last", "m", 8, 8))).containsEntry("NCCL_IB_GID_INDEX", "2");
    space.awaitStatus("s", "/podsUpToDate", "1/5");
  }

  @Test
  void aTargetRefBeatsASelectorAndTheOlderSelectorWins() {
    space.apply(
        selector("older", "app: m", ""),
        Fixtures.statefulSet("m", 0, 8),
        Fixtures.resource("m", 8));
    space.awaitReady("older");
    space.awaitReady("m");
    space.apply(selector("younger", "app: m", ""));
    space.patch("statefulset", "m", "spec: {replicas: 1}");
    create("bare", "m", 8, 8);

    Eventually.holds(
        () ->
            assertThat(space.awaitRefusal("younger", Reason.TargetClaimed))
                .contains("InferenceTopology older", "targetRef"));
    space.awaitStatus("older", "/podsUpToDate", "1/1");

    space.delete("itopo", "older");
    space.awaitReady("younger");
    space.awaitStatus("younger", "/podsUpToDate", "1/1");
  }

  @Test
  void podsWhoseMtusDifferAreAFabricMismatch() {
    space.apply(selector("s", "app: m", "topology: {discover: {}}"));
    space.awaitReady("s");
    JsonNode prefill = create("prefill", "m", 1, 1);
    JsonNode decode = create("decode", "m", 1, 1);
    WrapperReports.store(space, prefill, WrapperReports.started(prefill, 4096));
    WrapperReports.store(space, decode, WrapperReports.started(decode, 1024));
    space.awaitStatus("s", "/hardware", "Verified");
    JsonNode status = space.status("s");
    assertThat(status.path("warnings").toString())
        .contains("FabricMismatch", "pod decode has MTU 1024 and pod prefill has MTU 4096");
    assertThat(status.path("warningCount").asInt()).isEqualTo(status.path("warnings").size());

    space.patch("itopo", "s", "spec: {topology: {excludeNics: [mlx5_9]}}");
    space.awaitReady("s");
    space.awaitStatus("s", "/podsUpToDate", "2/2");
  }
}
