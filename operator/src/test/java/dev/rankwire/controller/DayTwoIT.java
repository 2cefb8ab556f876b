package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.engine;
import static dev.rankwire.support.Fixtures.env;
import static dev.rankwire.support.Fixtures.statefulSet;
import static dev.rankwire.support.Fixtures.withCommand;
import static dev.rankwire.support.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.inject.Names;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Kubelet;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Requests;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What users do to an injected workload later on, mostly with three groups of two pods. */
class DayTwoIT extends OperatorTestBase {
  private final ObjectNode set = withCommand(statefulSet("a", 0, 8));
  private Kubelet kubelet;

  @AfterEach
  void stopKubelet() {
    if (kubelet != null) {
      kubelet.close();
    }
  }

  private void serve(int replicas, int groupSize, String spec) {
    kubelet = new Kubelet(space, "a", groupSize);
    space.applyServerSide(set);
    space.apply(Fixtures.resource("a", 8 * groupSize, spec));
    space.awaitReady("a");
    set.withObject("/spec").put("replicas", replicas);
    space.applyServerSide(set);
    awaitCounts(replicas, replicas, replicas - replicas % groupSize);
    kubelet.resetCounts();
  }

  private void awaitCounts(int updated, int all, int ready) {
    space.awaitStatus(
        "a",
        "/conditions/3/message",
        updated + " of " + all + " pods updated, " + ready + " ready");
  }

  private void awaitRestarts(Integer... byPod) {
    Eventually.holds(() -> assertThat(kubelet.restarts()).containsExactly(byPod));
  }

  private void edit(String spec) {
    space.patch("itopo", "a", "spec: {" + spec + "}");
  }

  private void awaitGone() {
    Eventually.holds(() -> assertThat(space.list(InferenceTopology.class)).isEmpty());
  }

  @Test
  void theUsersOwnRolloutIsCountedAndFinished() {
    serve(6, 2, "");
    kubelet.startOnly(pod -> false);
    space.kubectl("", "set", "image", "statefulset/a", "engine=engine:2").succeeded();
    awaitCounts(2, 6, 0);
    kubelet.startOnly(pod -> true);
    awaitCounts(6, 6, 6);

    space.kubectl("", "rollout", "restart", "statefulset/a").succeeded();
    awaitRestarts(2, 2, 2, 2, 2, 2);
    awaitCounts(6, 6, 6);
    assertThat(kubelet.mostGroupsDown()).isEqualTo(1);
  }

  @Test
  void aNewShapeThatIsRefusedLosesTheOldValuesAndAnUnrelatedEditDoesNot() {
    engine(set).putArray("args").add("--tp-size=8");
    // Under OnDelete, only the operator would replace the pod that is born with the old map.
    set.withObject("/spec").putObject("updateStrategy").put("type", "OnDelete");
    serve(1, 1, "");
    edit("topology: {excludeNics: ['*']}");
    space.awaitRefusal("a", Reason.NoNics);
    engine(set).withArray("/args").add("--port=1");
    space.applyServerSide(set);
    assertThat(env(engine(Eventually.steady(() -> space.statefulSet("a")))))
        .containsKey("MOONCAKE_DEVICE");

    kubelet.startOnly(pod -> false);
    whileOperatorIsDown(
        () -> {
          engine(set).putArray("args").add("--tp-size=4");
          engine(set).withObject("/resources/limits").put("nvidia.com/gpu", 4);
          set.withObject("/spec").put("replicas", 2);
          space.applyServerSide(set);
          Eventually.holds(() -> assertThat(envOf("a-1")).containsKey("MOONCAKE_DEVICE"));
        });
    Eventually.holds(() -> assertThat(envOf("a-1")).containsOnlyKeys("MODEL"));
    assertThat(envOf("a-0")).as("a pod of the old shape").containsKey("MOONCAKE_DEVICE");
    space.awaitRefusal("a", Reason.NoNics);

    edit("tensorParallelSize: 4, topology: {excludeNics: null}");
    space.awaitReady("a");
    space.delete("itopo", "a");
    assertThat(space.statefulSet("a").toString()).doesNotContain("\"" + Names.PREFIX);
  }

  private Map<String, String> envOf(String pod) {
    return env(space.get(Pod.class, pod).at("/spec/containers/0"));
  }

  @Test
  void applyingADeletedResourceAgainTakesNoSecondGroupDown() {
    serve(6, 2, "");
    kubelet.startOnly(pod -> Kubelet.ordinal(pod) >= 2);
    space.delete("itopo", "a");
    awaitRestarts(1, 1, 1, 1, 1, 1);
    space.apply(Fixtures.resource("a", 16));
    awaitRestarts(2, 2, 1, 1, 1, 1);
    kubelet.startOnly(pod -> true);
    awaitCounts(6, 6, 6);
    assertThat(kubelet.mostGroupsDown()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"8, edit", "2, statefulset", "8, namespace"})
  void aDeletionWaitsWhileTheArgumentsReadAnInjectedVariable(int gpus, String wayOut) {
    ObjectNode reader = withCommand(statefulSet("a", 0, gpus));
    engine(reader)
        .putArray("args")
        .add("--disaggregation-mode=prefill")
        .add("--disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)");
    space.apply(reader, Fixtures.resource("a", gpus));
    space.awaitReady("a");
    space.kubectl("", "delete", "itopo", "a", "--wait=false").succeeded();
    assertThat(space.awaitRefusal("a", Reason.VariableInUse))
        .contains("container engine", "RANKWIRE_GPU_DEVICES");
    assertThat(space.statefulSet("a").at("/metadata/generation").asInt()).isEqualTo(2);

    if (wayOut.equals("edit")) {
      engine(reader).withArray("/args").remove(1);
      space.apply(reader);
    } else {
      space.delete(wayOut, wayOut.equals("namespace") ? space.name : "a");
    }
    awaitGone();
  }

  @Test
  void aRetainDeletionLeavesNoGroupOnTwoRevisions() {
    serve(6, 2, "deletionPolicy: Retain");
    kubelet.startOnly(pod -> false);
    edit("fabric: {gidIndex: 3}");
    awaitRestarts(0, 0, 0, 0, 1, 1);
    space.kubectl("", "delete", "itopo", "a", "--wait=false").succeeded();
    assertThat(space.awaitRefusal("a", Reason.RollingOut)).contains("mode: Preview");
    kubelet.startOnly(pod -> true);
    awaitGone();
    awaitRestarts(1, 1, 1, 1, 1, 1);
    assertThat(kubelet.mostGroupsDown()).isEqualTo(1);
  }

  @Test
  void aFirstPodThatCannotStartWithoutTheVariablesIsReplaced() {
    set.withObject("/spec").put("podManagementPolicy", "OrderedReady").put("replicas", 2);
    kubelet = new Kubelet(space, "a", 1);
    kubelet.startOnly(pod -> env(pod.at("/spec/containers/0")).containsKey("RANKWIRE_NICS"));
    space.apply(set);
    awaitRestarts(0);
    space.apply(Fixtures.resource("a", 8));
    awaitCounts(2, 2, 2);
    awaitRestarts(1, 0);
  }

  @Test
  void theWholeGroupsGetAnEditThoughTheLastIsPartial() {
    serve(7, 2, "");
    edit("fabric: {gidIndex: 3}");
    awaitRestarts(1, 1, 1, 1, 1, 1, 1);
    awaitCounts(7, 7, 6);
    assertThat(kubelet.mostGroupsDown()).isEqualTo(1);
  }

  @Test
  void aRewrittenRegistryStartsNoFight() {
    engine(set).put("image", "origin.example/engine:1");
    set.withObject("/spec/template/spec/containers/0/resources/limits").put("nvidia.com/gpu", 2);
    space.apply(set, Fixtures.resource("a", 2));
    space.awaitReady("a");
    assertThat(space.statefulSet("a").at("/spec/template").findValuesAsText("image"))
        .as("no image of Rankwire's to rewrite")
        .hasSize(2);

    space
        .kubectl("", "set", "image", "statefulset/a", "engine=mirror.example/engine:1")
        .succeeded();
    assertThat(Eventually.steady(space::operatorWrites))
        .filteredOn(write -> write.contains("statefulsets"))
        .hasSize(1);
  }

  @Test
  void anEditOfANodeTopologyStopsAtTheFirstWorkloadThatItBreaks() {
    String topology = space.name;
    Consumer<String> wire =
        nic ->
            space.apply(
                yaml(
                    "{apiVersion: rankwire.dev/v1alpha1, kind: NodeTopology, metadata: {name: %s}, spec: {rolloutPercent: 50, gpus: [{nics: [%s]}]}}"
                        .formatted(topology, nic)));
    wire.accept("ib0");
    List<String> names = List.of("a", "b", "c", "d");
    for (String name : names) {
      space.apply(
          withCommand(statefulSet(name, 1, 1)),
          Fixtures.resource(name, 1, "topology: {nodeTopologies: [" + topology + "]}"));
    }
    names.forEach(name -> start(name, "ib0"));
    names.forEach(name -> space.await(name, "RolledOut", Reason.RolledOut));
    Supplier<String> progress =
        () ->
            space
                .cluster
                .get(Requests.path(NodeTopology.class, null, topology))
                .orElseThrow()
                .at("/status/conditions/1/message")
                .asText();
    Function<String, List<String>> given =
        nic ->
            names.stream()
                .filter(
                    name -> nic.equals(env(engine(space.statefulSet(name))).get("RANKWIRE_NICS")))
                .toList();

    wire.accept("typo");
    Eventually.holds(
        () -> assertThat(progress.get()).startsWith("0 of 4 workloads updated; waiting until"));
    List<String> hit = Eventually.steady(() -> given.apply("typo"));
    assertThat(hit).hasSize(1);
    assertThat(progress.get()).contains(space.name + "/" + hit.get(0));

    // The correction goes to the one that is down, and then to half of them at a time.
    wire.accept("ib2");
    Eventually.holds(() -> assertThat(given.apply("ib2")).isNotEmpty());
    assertThat(Eventually.steady(() -> given.apply("ib2"))).isEqualTo(hit);
    start(hit.get(0), "ib2");
    Eventually.holds(() -> assertThat(given.apply("ib2")).hasSize(3));
    assertThat(Eventually.steady(() -> given.apply("ib2"))).hasSize(3);
    given.apply("ib2").forEach(name -> start(name, "ib2"));
    names.forEach(name -> start(name, "ib2"));
    Eventually.holds(() -> assertThat(progress.get()).isEqualTo("4 of 4 workloads updated"));
  }

  /** Makes the one pod of a set Ready, once it has this NIC. */
  private void start(String name, String nic) {
    Eventually.holds(() -> assertThat(envOf(name + "-0")).containsEntry("RANKWIRE_NICS", nic));
    new Requests(space.cluster)
        .require(
            "PATCH",
            Requests.path(Pod.class, space.name, name + "-0") + "/status",
            Requests.MERGE,
            yaml("status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"));
  }
}
