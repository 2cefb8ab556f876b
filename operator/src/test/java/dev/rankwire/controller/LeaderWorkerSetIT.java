package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.kube.SlimWorkload;
import dev.rankwire.manifest.Document;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import dev.rankwire.support.TestCluster;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * LeaderWorkerSets as the API server stores them; their controller does not run. {@code
 * -Dlws.crd=FILE} tests against another CRD than the one of the same shape.
 */
class LeaderWorkerSetIT {
  private static final String OWN_CRD =
      Shell.ROOT.resolve("operator/src/test/resources/leaderworkerset-crd.yaml").toString();
  private static final String CRD = System.getProperty("lws.crd", OWN_CRD);
  private static final String TARGET = "targetRef: {kind: LeaderWorkerSet, name: a}";
  private static final String TEMPLATES = "/spec/leaderWorkerTemplate";

  private static TestCluster cluster;
  private static OperatorProcess operator;
  private final Space space = new Space(cluster);

  @BeforeAll
  static void installTheCrdAfterTheOperatorHasStarted() {
    cluster = new TestCluster("--no-controllers");
    operator = OperatorProcess.start(cluster);
    Space early = new Space(cluster);
    early.apply(resource("a", 32, TARGET));
    assertThat(early.awaitRefusal("a", Reason.TargetNotFound)).contains("no LeaderWorkerSet CRD");
    cluster.kubectl("", "apply", "--server-side", "-f", CRD).succeeded();
    Eventually.holds(() -> early.applyServerSide(group(4, true)));
    early.awaitReady("a");
  }

  @AfterAll
  static void stop() {
    operator.close();
    cluster.close();
    assertThat(operator.log()).doesNotContain(" ERROR ", "\tat ");
  }

  private static ObjectNode group(int size, boolean withLeader) {
    ObjectNode set =
        yaml(
            """
        apiVersion: leaderworkerset.x-k8s.io/v1
        kind: LeaderWorkerSet
        metadata: {name: a}
        spec:
          replicas: 3
          networkConfig: {subdomainPolicy: UniquePerReplica}
          leaderWorkerTemplate: {size: %d}
        """
                .formatted(size));
    for (String role : withLeader ? List.of("leader", "worker") : List.of("worker")) {
      ObjectNode template = podTemplate("a", 8);
      template.withObject("/spec/containers/0").put("name", role);
      if (CRD.equals(OWN_CRD)) {
        template.withObject("/spec").put("fieldOfALaterKubernetes", "kept");
      }
      set.withObject(TEMPLATES).set(role + "Template", template);
    }
    return set;
  }

  private JsonNode live(String name) {
    return space.get(SlimWorkload.LeaderWorkerSet.class, name);
  }

  private Map<String, String> envOf(String role) {
    return env(live("a").at(TEMPLATES + "/" + role + "Template/spec/containers/0"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void injectsEveryTemplateAndRestoresItExactly(boolean withLeader) {
    ObjectNode set = group(4, withLeader);
    space.applyServerSide(set);
    JsonNode before = live("a");
    space.apply(resource("a", 32, TARGET + ", mode: Preview"));
    space.awaitRefusal("a", Reason.Preview);
    assertThat(space.status("a").at("/preview/podsToRestart").asInt()).isEqualTo(12);

    space.patch("itopo", "a", "spec: {mode: Apply}");
    space.awaitReady("a");
    assertThat(envOf("worker")).containsEntry("RANKWIRE_NICS", DGX_NICS);
    assertThat(envOf("leader")).isEqualTo(withLeader ? envOf("worker") : Map.of());
    assertThat(live("a").findValues("fieldOfALaterKubernetes"))
        .isEqualTo(before.findValues("fieldOfALaterKubernetes"));
    space.applyServerSide(set);
    assertThat(live("a").at("/metadata/generation").asInt()).isEqualTo(2);

    space.delete("itopo", "a");
    assertThat(live("a").path("spec")).isEqualTo(before.path("spec"));
    assertThat(live("a").at("/metadata/annotations")).isEqualTo(before.at("/metadata/annotations"));
  }

  @Test
  void containersAreNamedAcrossTemplatesAndSizeMustFit() {
    space.applyServerSide(
        group(3, true),
        resource(
            "a", 32, "targetRef: {kind: LeaderWorkerSet, name: a, containers: [leader, worker]}"));
    assertThat(space.awaitRefusal("a", Reason.InvalidLayout)).contains("set size to 4");
    assertThat(envOf("worker")).containsOnlyKeys("MODEL");
    space.applyServerSide(group(4, true));
    space.awaitReady("a");
    assertThat(envOf("leader")).containsKey("RANKWIRE_NICS");
  }

  @Test
  void aClientSideApplyIsWarnedOfAndRepaired() {
    space.apply(group(4, true), resource("a", 32, TARGET));
    space.awaitReady("a");
    assertThat(space.status("a").path("warnings").findValuesAsText("reason"))
        .contains("ClientSideApply");
    JsonNode injected = live("a").path("spec");
    space.apply(group(4, true));
    Eventually.holds(() -> assertThat(live("a").at("/metadata/generation").asInt()).isEqualTo(4));
    assertThat(live("a").path("spec")).isEqualTo(injected);
  }

  @Test
  void oneThatHelmWritesWholeIsWarnedOfBeforeAnyUpgrade() {
    space
        .kubectl(Fixtures.stream(group(4, true)), "create", "--field-manager=helm", "-f", "-")
        .succeeded();
    space.apply(resource("a", 32, TARGET + ", mode: Preview"));
    space.awaitRefusal("a", Reason.Preview);
    assertThat(space.status("a").path("warnings").toString())
        .contains("ClientSideApply", "selector");
  }

  @Test
  void theExampleIsReadyAndEqualsWhatRenderGives() {
    String example = Shell.ROOT.resolve("examples/sglang-leaderworkerset.yaml").toString();
    space.kubectl("", "apply", "--server-side", "-f", example).succeeded();
    space.awaitReady("deepseek-lws");
    JsonNode rendered =
        Document.readAll(
                "rendered", Shell.run("", Shell.rankwire("render", "-f", example)).succeeded())
            .get(1)
            .tree();
    String env = TEMPLATES + "/workerTemplate/spec/containers/0/env";
    assertThat(live("deepseek-lws").at(env)).isEqualTo(rendered.at(env)).hasSizeGreaterThan(1);
  }
}
