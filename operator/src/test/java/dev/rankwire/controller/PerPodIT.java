package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.resource;
import static dev.rankwire.support.Fixtures.statefulSet;
import static dev.rankwire.support.Fixtures.withCommand;
import static dev.rankwire.support.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.exec.Report;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.kube.SlimWorkload;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Requests;
import dev.rankwire.support.Shell;
import dev.rankwire.support.WrapperReports;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A targetRef whose pods run the wrapper. No kubelet runs, so the tests report in its place. */
class PerPodIT extends OperatorTestBase {
  private static final String DISCOVER = "topology: {discover: {}}";

  /** Two wrapped pods, a-0 and a-1. */
  private void deploy(String spec) {
    space.apply(withCommand(statefulSet("a", 0, 1)), resource("a", 1, spec));
    space.awaitReady("a");
    space.patch("statefulset", "a", "spec: {replicas: 2}");
    awaitStatus("/pods/unreported", "2");
  }

  private JsonNode pod(String name) {
    return space.get(Pod.class, name);
  }

  private void start(String name) {
    WrapperReports.store(space, pod(name), WrapperReports.started(pod(name), 4096));
  }

  private void awaitStatus(String field, String value) {
    space.awaitStatus("a", field, value);
  }

  private JsonNode template() {
    return space.statefulSet("a").at("/spec/template");
  }

  private String settings() {
    return space.statefulSet("a").at("/metadata/annotations").path(Names.SETTINGS).asText();
  }

  @Test
  void anEditRestartsPodsOnlyIfOneWouldGetOtherValues() {
    deploy(DISCOVER);
    JsonNode marked = template();
    start("a-0");
    awaitStatus("/pods/unreported", "1");
    space.patch("itopo", "a", "spec: {mode: Preview, topology: {excludeNics: [mlx5_9]}}");
    space.await("a", "Ready", Reason.Preview);
    assertThat(space.status("a").at("/preview/podsToRestart").asInt())
        .as("one pod is unreported")
        .isEqualTo(2);

    start("a-1");
    awaitStatus("/preview/podsToRestart", "0");
    awaitStatus("/hardware", "Verified");
    assertThat(settings()).doesNotContain("mlx5_9");
    space.patch("itopo", "a", "spec: {mode: Apply}");
    space.awaitReady("a");
    assertThat(settings()).contains("mlx5_9");
    assertThat(template()).isEqualTo(marked);

    space.patch("itopo", "a", "spec: {topology: {excludeNics: [mlx5_0]}}");
    space.awaitReady("a");
    JsonNode restarted = template();
    assertThat(restarted).isNotEqualTo(marked);
    assertThat(Eventually.steady(this::template)).isEqualTo(restarted);
  }

  @Test
  void aPodThatOnlyNamesTheStatefulSetIsIgnored() {
    space.apply(withCommand(statefulSet("a", 0, 1)), resource("a", 1, DISCOVER));
    space.awaitReady("a");
    JsonNode marked = template();
    ObjectNode stranger = marked.deepCopy();
    // An API that nobody serves keeps the garbage collector from deleting it.
    stranger
        .put("apiVersion", "v1")
        .put("kind", "Pod")
        .withObject("/metadata")
        .put("name", "a-0")
        .withArray("/ownerReferences")
        .add(
            yaml(
                "{apiVersion: example.com/v1, kind: StatefulSet, name: a, uid: other, controller: true}"));
    space.apply(stranger);

    space.patch("itopo", "a", "spec: {fabric: {gidIndex: 3}}");
    space.awaitReady("a");
    assertThat(template()).isEqualTo(marked);
    assertThat(Eventually.steady(() -> space.status("a")).at("/pods/matched").asInt()).isZero();
    assertThat(pod("a-0").isMissingNode()).isFalse();
  }

  @Test
  void anOlderPodThatNoRolloutWillReplaceIsNamed() {
    ObjectNode set = withCommand(statefulSet("a", 1, 1));
    set.withObject("/spec/updateStrategy").put("type", "OnDelete");
    space.apply(set);
    Eventually.holds(() -> assertThat(space.list(Pod.class)).hasSize(1));
    space.apply(resource("a", 1, DISCOVER));
    assertThat(space.awaitRefusal("a", Reason.PodsNotInjected)).contains("pod a-0");

    space.delete("pod", "a-0");
    space.awaitReady("a");
  }

  @Test
  void aRefusalOutlivesItsPodUntilTheReplacementStarts() {
    deploy(DISCOVER);
    start("a-0");
    WrapperReports.store(
        space, pod("a-1"), WrapperReports.failed(pod("a-1"), Report.Outcome.Refused));
    assertThat(space.awaitRefusal("a", Reason.PodRefused))
        .contains(WrapperReports.CAUSE.toString(), "delete pod a-1");

    space.delete("pod", "a-1");
    awaitStatus("/pods/unreported", "1");
    assertThat(space.awaitRefusal("a", Reason.PodRefused))
        .contains(WrapperReports.CAUSE.toString());

    start("a-1");
    space.awaitReady("a");
    assertThat(space.status("a").has("lastRefusal")).isFalse();
  }

  @Test
  void deletingTheResourceFreesAPodThatWaitsInTheWrapper() {
    ObjectNode set = withCommand(statefulSet("a", 0, 1));
    // Under this policy, Kubernetes replaces no pod while one is not Ready.
    set.withObject("/spec").put("podManagementPolicy", "OrderedReady");
    space.apply(set, resource("a", 1, DISCOVER));
    space.awaitReady("a");
    space.patch("statefulset", "a", "spec: {replicas: 1}");
    awaitStatus("/pods/matched", "1");
    WrapperReports.store(
        space, pod("a-0"), WrapperReports.failed(pod("a-0"), Report.Outcome.Refused));
    space.awaitRefusal("a", Reason.PodRefused);

    space.delete("itopo", "a");
    Eventually.holds(
        () ->
            assertThat(pod("a-0").at("/spec/containers/0/command/0").asText())
                .isEqualTo("python3"));
  }

  @Test
  void aScheduledPodIsToldItsNodeTopologyAlsoAfterARetainDeletion() {
    String node = space.name;
    for (String pool : List.of("a", "b")) {
      space.apply(
          yaml(
              "{apiVersion: rankwire.dev/v1alpha1, kind: NodeTopology, metadata: {name: %s-%s}, spec: {preset: dgx-h100, nodeSelector: {pool: %s}}}"
                  .formatted(node, pool, pool)));
    }
    space.apply(yaml("{apiVersion: v1, kind: Node, metadata: {name: " + node + "}}"));
    deploy(
        "deletionPolicy: Retain, topology: {nodeTopologies: [%s-a, %s-b]}".formatted(node, node));

    bind("a-0", node);
    assertThat(space.awaitRefusal("a", Reason.PodRefused))
        .contains("NoMatchingTopology: node " + node);
    assertThat(chosenFor("a-0")).startsWith("NoMatchingTopology: ");
    space.kubectl("", "label", "node", node, "pool=b").succeeded();
    Eventually.holds(() -> assertThat(chosenFor("a-0")).isEqualTo(node + "-b"));

    space.delete("itopo", "a");
    space.delete("ntopo", node + "-b");
    bind("a-1", node);
    Eventually.holds(() -> assertThat(chosenFor("a-1")).isEqualTo(node + "-b"));
    space.delete("node", node);
  }

  private void bind(String pod, String node) {
    new Requests(space.cluster)
        .require(
            "POST",
            Requests.path(Pod.class, space.name, pod) + "/binding",
            Requests.JSON,
            Map.of("metadata", Map.of("name", pod), "target", Map.of("name", node)));
  }

  private String chosenFor(String name) {
    return pod(name).at("/metadata/annotations").path(Names.NODE_TOPOLOGY).asText();
  }

  /** The resource is in Preview with an edit, so only its status knows what 0.1.0 last applied. */
  @Test
  void aWorkloadOfTheFirstReleaseGetsTheSettingsThatWereInForce() throws IOException {
    List<JsonNode> stored =
        Document.readAll(
                "stored",
                Files.readString(
                    Shell.ROOT.resolve(
                        "operator/src/test/resources/baseline/0.1.0/workloads/per-pod.yaml")))
            .stream()
            .map(Document::tree)
            .toList();
    ObjectNode resource = (ObjectNode) stored.get(1);
    String applied = Json.write(resource.path("spec"));
    resource.withObject("/spec").setAll(yaml("{mode: Preview, fabric: {gidIndex: 7}}"));
    ObjectNode set = (ObjectNode) stored.get(3);
    JsonNode managers = set.at("/metadata/managedFields");
    set.withObject("/metadata").retain("name", "annotations");
    set.withObject("/spec/template/spec").put("serviceAccountName", "default");
    set.withObject("/spec").put("replicas", 0);
    whileOperatorIsDown(
        () -> {
          space.apply(resource);
          Requests requests = new Requests(space.cluster);
          requests.require(
              "POST",
              Requests.path(SlimWorkload.StatefulSet.class, space.name, ""),
              Requests.JSON,
              set);
          space.patch(
              "statefulset",
              "per-pod",
              Json.write(Map.of("metadata", Map.of("managedFields", managers))));
          requests.require(
              "PATCH",
              Requests.path(InferenceTopology.class, space.name, "per-pod") + "/status",
              Requests.MERGE,
              Map.of("status", Map.of("appliedSpec", applied)));
        });
    space.awaitRefusal("per-pod", Reason.NodeTopologyNotFound);
    assertThat(space.status("per-pod").path("appliedSpec").asText()).isEqualTo(applied);

    space.apply(stored.get(0));
    space.await("per-pod", "Injected", Reason.Preview);
    JsonNode live = space.statefulSet("per-pod");
    assertThat(live.at("/metadata/annotations").path(Names.SETTINGS).asText())
        .contains("small")
        .doesNotContain("gidIndex");
    assertThat(space.status("per-pod").has("appliedSpec")).isFalse();

    space.patch("itopo", "per-pod", "spec: {mode: Apply, fabric: {gidIndex: null}}");
    space.awaitReady("per-pod");
    assertThat(space.status("per-pod").path("warnings").findValuesAsText("reason"))
        .contains("UpgradePending");
    assertThat(space.statefulSet("per-pod").at("/metadata/generation").asInt()).isEqualTo(1);
    space.patch("statefulset", "per-pod", "spec: {replicas: 1}");
    Eventually.holds(
        () ->
            assertThat(pod("per-pod-0").at("/spec/containers/0/command/0").asText())
                .isEqualTo(Wrapping.PROGRAM));
  }
}
