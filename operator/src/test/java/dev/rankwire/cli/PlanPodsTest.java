package dev.rankwire.cli;

import static dev.rankwire.cli.CheckTest.podOf;
import static dev.rankwire.cli.CheckTest.sglang;
import static dev.rankwire.support.Fixtures.DGX_NICS;
import static dev.rankwire.support.Fixtures.resource;
import static dev.rankwire.support.Fixtures.stream;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Shell;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code plan} for pods that Rankwire reaches without editing their workload. */
class PlanPodsTest {
  static ObjectNode selector(String name, String selector) {
    ObjectNode resource = resource(name, 1, "selector: " + selector);
    resource.withObject("/spec").remove(List.of("targetRef", "tensorParallelSize"));
    return resource;
  }

  private static Shell plan(JsonNode... objects) {
    return Cli.run(stream(objects), "plan", "-f", "-");
  }

  @Test
  void aPodIsPlannedForItsSelectorItsWorkloadsResourceOrANodeTopology() {
    ObjectNode node =
        Fixtures.yaml(
            "{apiVersion: rankwire.dev/v1alpha1, kind: NodeTopology, metadata: {name: a}, spec: {preset: dgx-h100}}");
    for (JsonNode other :
        List.of(selector("a", "{matchLabels: {app: a}}"), resource("a", 8), node)) {
      assertThat(plan(podOf(sglang("a", 8), 0), other).succeeded())
          .startsWith("a: SGLang TP 8, 8 ranks on 1 pod, NVIDIA GPUs, delivery Template\n")
          .contains("RANKWIRE_NICS=" + DGX_NICS);
    }
  }

  @Test
  void anOwnedWorkloadGetsItsPlanAndTheSelectorToWrite() {
    ObjectNode set = sglang("a", 8);
    set.withArray("/metadata/ownerReferences")
        .addObject()
        .put("kind", "Graph")
        .put("name", "g")
        .put("controller", true);
    Shell plan = plan(set, resource("a", 8));
    assertThat(plan.succeeded()).contains("RANKWIRE_NICS=" + DGX_NICS);
    assertThat(plan.err()).contains("TargetManaged", "selector");
    assertThat(Cli.run(stream(set, resource("a", 8)), "render", "-f", "-").status()).isEqualTo(1);
  }

  @Test
  void aSelectorShowsEachEngineThatItMatchesAndARefusalHidesNoOther() {
    Shell plan =
        plan(
            sglang("a", 8),
            sglang("b", 8),
            sglang("c", 2),
            sglang("d", 16),
            sglang("other", 4),
            selector("all", "{matchExpressions: [{key: app, operator: NotIn, values: [other]}]}"));
    assertThat(plan.out().lines().filter(line -> line.startsWith("all")))
        .containsExactly(
            "all, StatefulSet/a and StatefulSet/b: SGLang TP 8, 8 ranks on 1 pod, NVIDIA GPUs, delivery Template",
            "all, StatefulSet/c: SGLang TP 2, 2 ranks on 1 pod, NVIDIA GPUs, delivery PerPod");
    assertThat(plan.err()).contains("TopologyMismatch: StatefulSet/d");
    assertThat(plan.status()).isEqualTo(1);
  }

  @Test
  void aSelectorThatMatchesNothingIsRefused() {
    ObjectNode elsewhere = selector("a", "{matchLabels: {app: a}}");
    elsewhere.withObject("/metadata").put("namespace", "test");
    ObjectNode set = sglang("a", 8);
    set.withObject("/metadata").put("namespace", "prod");
    for (JsonNode resource : List.of(elsewhere, selector("a", "{matchLabels: {app: b}}"))) {
      assertThat(plan(set, resource).err()).startsWith("NoPods");
    }
  }

  @Test
  void labelsThatAControllerWillAddAreTakenOnTrustWithAWarning() {
    ObjectNode custom = sglang("a", 8).put("apiVersion", "example.com/v1").put("kind", "Server");
    Shell plan = plan(custom, selector("s", "{matchLabels: {example.com/role: worker}}"));
    assertThat(plan.succeeded()).contains("RANKWIRE_NICS=" + DGX_NICS);
    assertThat(plan.err()).contains("labels are not in the files");
    assertThat(plan(custom, selector("s", "{matchLabels: {app: b}}")).status()).isEqualTo(1);
  }

  @Test
  void theTableLeavesOutMapsThatNothingReads() {
    ObjectNode set = sglang("a", 8);
    Fixtures.engine(set)
        .withArray("args")
        .add("--disaggregation-mode=prefill")
        .add("--disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)");
    assertThat(plan(set, resource("a", 8)).succeeded())
        .contains("RANKWIRE_GPU_DEVICES={")
        .doesNotContain("RANKWIRE_DEVICE_NAME=");
    String json =
        Cli.run(stream(set, resource("a", 8)), "plan", "-f", "-", "-o", "json").succeeded();
    assertThat(Json.parse(json).orElseThrow().path("env").has("RANKWIRE_DEVICE_NAME")).isTrue();
  }
}
