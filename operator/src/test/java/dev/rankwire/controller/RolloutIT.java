package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.SlimWorkload;
import dev.rankwire.support.ChangeFreeze;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Kubelet;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Shell;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Three groups of four pods, under the real StatefulSet controller. */
class RolloutIT extends OperatorTestBase {
  private final ObjectNode set = statefulSet("a", 12, 8);
  private Kubelet kubelet;

  @BeforeEach
  void startKubelet() {
    kubelet = new Kubelet(space, "a", 4);
  }

  @AfterEach
  void stopKubelet() {
    kubelet.close();
  }

  /** Brings the set up as the user wrote it. */
  private void serve(String spec) {
    set.withObject("/spec").setAll(yaml("{" + spec + "}"));
    space.apply(set);
    awaitServing(12);
    kubelet.resetCounts();
  }

  /** Brings the set up injected from its first pod. */
  private void serveInjected() {
    set.withObject("/spec").put("replicas", 0);
    space.apply(set, resource("a", 32));
    space.awaitReady("a");
    set.withObject("/spec").put("replicas", 12);
    serve("");
  }

  private void awaitServing(int updated) {
    Eventually.holds(
        () -> {
          JsonNode now = space.statefulSet("a");
          assertThat(now.at("/status/observedGeneration"))
              .isEqualTo(now.at("/metadata/generation"));
          assertThat(now.at("/status/updatedReplicas").asInt()).isEqualTo(updated);
          assertThat(now.at("/status/readyReplicas")).isEqualTo(now.at("/spec/replicas"));
          assertThat(now.at("/status/replicas")).isEqualTo(now.at("/spec/replicas"));
        });
  }

  private void edit(String spec) {
    space.patch("itopo", "a", "spec: {" + spec + "}");
    space.awaitReady("a");
  }

  private void partition(int partition) {
    space.patch(
        "statefulset",
        "a",
        "spec: {updateStrategy: {rollingUpdate: {partition: " + partition + "}}}");
  }

  private void awaitCounts(Reason reason, String counts) {
    Eventually.holds(
        () ->
            assertThat(space.await("a", "RolledOut", reason).path("message").asText())
                .isEqualTo(counts));
  }

  /** Each argument is the restarts of every pod in one group, lowest group first. */
  private void awaitRestarts(int... byGroup) {
    Eventually.holds(
        () ->
            assertThat(kubelet.restarts())
                .isEqualTo(
                    IntStream.of(byGroup)
                        .boxed()
                        .flatMap(count -> Collections.nCopies(4, count).stream())
                        .toList()));
  }

  private void assertStaysAt(int... byGroup) {
    awaitRestarts(byGroup);
    Eventually.steady(kubelet::restarts);
    awaitRestarts(byGroup);
  }

  private void assertRolledOut(int mostGroupsDown, int... restartsByGroup) {
    awaitServing(12);
    awaitRestarts(restartsByGroup);
    assertThat(kubelet.mostGroupsDown()).isEqualTo(mostGroupsDown);
  }

  private List<String> deletions() {
    return space.operatorWrites().stream()
        .filter(write -> write.startsWith("delete pods "))
        .map(write -> write.substring("delete pods ".length()))
        .toList();
  }

  private static boolean has(JsonNode pod, String variable) {
    return env(pod.at("/spec/containers/0")).containsKey(variable);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "ordinals: {start: 5}", "updateStrategy: {type: RollingUpdate}"})
  void eachPodRestartsOnceAndOneGroupIsDown(String spec) {
    serve(spec);
    space.apply(resource("a", 32));
    awaitCounts(Reason.RolledOut, "12 of 12 pods updated, 12 ready");
    assertRolledOut(1, 1, 1, 1);

    // Kubernetes deletes the first pod of each group.
    int start = set.at("/spec/ordinals/start").asInt();
    List<String> deleted =
        IntStream.of(10, 9, 8, 6, 5, 4, 2, 1, 0).mapToObj(index -> "a-" + (start + index)).toList();
    assertThat(deletions()).isEqualTo(deleted);
    assertThat(space.events().stream().filter(event -> event.startsWith("GroupRestart")))
        .containsExactlyInAnyOrderElementsOf(
            deleted.stream()
                .map(
                    pod ->
                        "GroupRestart: deleted pod "
                            + pod
                            + ": it is on an old revision, and its group of 4 pods cannot become Ready until all of them are on the new one")
                .toList());
    assertThat(
            space.status("a").path("warnings").findValuesAsText("reason").contains("UnsafeRollout"))
        .isEqualTo(spec.contains("RollingUpdate"));
  }

  @Test
  void aBadRevisionStopsAfterOneGroupAndRollsBack() {
    serveInjected();
    kubelet.startOnly(pod -> !has(pod, "NCCL_IB_GID_INDEX"));
    edit("fabric: {gidIndex: 3}");
    assertStaysAt(0, 0, 1);
    awaitCounts(Reason.RollingOut, "4 of 12 pods updated, 0 ready");

    edit("fabric: {gidIndex: null}");
    assertRolledOut(1, 0, 0, 2);
  }

  @Test
  void aSecondEditTakesOverFromTheFirst() {
    serveInjected();
    kubelet.startOnly(pod -> has(pod, "NCCL_IB_TC"));
    edit("fabric: {gidIndex: 3}");
    awaitRestarts(0, 0, 1);
    edit("fabric: {trafficClass: 106}");
    assertRolledOut(1, 1, 1, 2);
  }

  /** Leaves the highest group done and the middle one down, and returns the set's strategy. */
  private JsonNode stallInTheMiddleGroup(String spec) {
    set.withObject("/spec").setAll(yaml("{" + spec + "}"));
    serveInjected();
    kubelet.startOnly(pod -> Kubelet.ordinal(pod) >= 8);
    edit("fabric: {gidIndex: 3}");
    awaitRestarts(0, 1, 1);
    kubelet.startOnly(pod -> false);
    return space.statefulSet("a").at("/spec/updateStrategy");
  }

  private void assertNoTraceOfAPause(JsonNode strategy) {
    Eventually.holds(
        () -> {
          JsonNode now = space.statefulSet("a");
          assertThat(now.at("/spec/updateStrategy")).isEqualTo(strategy);
          assertThat(now.at("/metadata/annotations").has(Names.PAUSED)).isFalse();
          assertThat(
                  now.at("/metadata/managedFields")
                      .valueStream()
                      .filter(entry -> entry.path("manager").asText().equals("rankwire")))
              .noneMatch(entry -> entry.at("/fieldsV1/f:spec").has("f:updateStrategy"));
        });
  }

  /** Left alone, Kubernetes starts again from the top pod, whatever is down below it. */
  @ParameterizedTest
  @CsvSource({
    "'trafficClass: 106', 1, ''",
    "'gidIndex: null', 0, ''",
    "'trafficClass: 106', 1, 'updateStrategy: {type: RollingUpdate}'"
  })
  void anEditWhileALowerGroupIsDownGoesToThatGroupFirst(
      String second, int lowestRestarts, String spec) {
    JsonNode strategy = stallInTheMiddleGroup(spec);
    edit("fabric: {" + second + "}");
    assertStaysAt(0, 2, 1);
    Eventually.holds(() -> assertThat(space.status("a").toString()).contains("other groups wait"));
    kubelet.startOnly(pod -> has(pod, "NCCL_IB_TC") || !has(pod, "NCCL_IB_GID_INDEX"));
    assertRolledOut(1, lowestRestarts, 2, 2);
    assertNoTraceOfAPause(strategy);
  }

  @Test
  void aDeletionWhileALowerGroupIsDownRestoresThatGroupFirst() {
    JsonNode strategy = stallInTheMiddleGroup("");
    space.kubectl("", "delete", "itopo", "a", "--wait=false").succeeded();
    assertStaysAt(0, 2, 1);
    kubelet.startOnly(pod -> true);
    assertRolledOut(1, 1, 2, 2);
    Eventually.holds(() -> assertThat(space.list(InferenceTopology.class)).isEmpty());
    assertNoTraceOfAPause(strategy);
  }

  @Test
  void aRolloutIsFinishedWhileASecondEditIsRejected() {
    stallInTheMiddleGroup("");
    try (ChangeFreeze freeze = new ChangeFreeze(space, "a")) {
      space.patch("itopo", "a", "spec: {fabric: {trafficClass: 106}}");
      assertThat(space.awaitRefusal("a", Reason.WriteFailed)).contains(freeze.message());
      kubelet.startOnly(pod -> true);
      assertRolledOut(1, 1, 1, 1);
    }
  }

  /** As after a conflict or a crash between the two writes that end a pause. */
  @Test
  void aStrategyThatIsStillBookedAsRankwiresIsLetGo() {
    set.withObject("/spec").put("replicas", 0);
    space.apply(set, resource("a", 32));
    space.awaitReady("a");
    space
        .kubectl(
            "",
            "patch",
            "statefulset",
            "a",
            "--field-manager=rankwire",
            "--patch",
            "spec: {updateStrategy: {rollingUpdate: {partition: 4}}}")
        .succeeded();
    assertNoTraceOfAPause(space.statefulSet("a").at("/spec/updateStrategy"));
  }

  @Test
  void retainLeavesNoPauseBehind() {
    JsonNode strategy = stallInTheMiddleGroup("");
    edit("fabric: {trafficClass: 106}, deletionPolicy: Retain");
    assertThat(space.statefulSet("a").at("/spec/updateStrategy/type").asText())
        .isEqualTo("OnDelete");
    space.patch("itopo", "a", "spec: {mode: Preview}");
    space.delete("itopo", "a");
    assertNoTraceOfAPause(strategy);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "updateStrategy: {type: RollingUpdate}"})
  void restoringReplacesPodsThatWereNeverScheduled(String spec) {
    kubelet.close();
    set.withObject("/spec").setAll(yaml("{" + spec + "}"));
    String rendered =
        Shell.run(stream(set, resource("a", 32)), Shell.rankwire("render", "-f", "-")).succeeded();
    // Born injected, and the operator's own to restore.
    space.kubectl(rendered, "create", "--field-manager=rankwire", "-f", "-").succeeded();
    awaitCounts(Reason.RollingOut, "12 of 12 pods updated, 0 ready");
    space
        .kubectl("", "delete", "itopo", "a", "--wait=" + spec.isEmpty(), "--timeout=90s")
        .succeeded();
    Eventually.steady(this::deletions);

    // Without the block, they would come back injected until a node has them.
    kubelet = new Kubelet(space, "a", 4);
    Eventually.holds(() -> assertThat(space.list(InferenceTopology.class)).isEmpty());
    awaitServing(12);
  }

  @Test
  void podsThatNeverBecameReadyAreReplacedGroupByGroup() {
    kubelet.startOnly(pod -> false);
    space.apply(set);
    awaitRestarts(0, 0, 0);
    space.apply(resource("a", 32));
    assertStaysAt(0, 0, 1);
    kubelet.startOnly(pod -> has(pod, "RANKWIRE_NICS"));
    assertRolledOut(3, 1, 1, 1);
  }

  @Test
  void underOnDeleteOnlyAGroupThatTheUserBeganIsFinished() {
    serve("updateStrategy: {type: OnDelete}");
    space.apply(resource("a", 32));
    awaitCounts(Reason.RollingOut, "0 of 12 pods updated, 0 ready");
    assertStaysAt(0, 0, 0);
    int updated = 0;
    for (String pod : List.of("a-5", "a-0", "a-11")) {
      space.kubectl("", "delete", "pod", pod, "--wait=false").succeeded();
      updated += 4;
      awaitServing(updated);
    }
    assertRolledOut(1, 1, 1, 1);
  }

  @Test
  void aPartitionHoldsWholeGroupsBack() {
    serve("ordinals: {start: 5}, updateStrategy: {rollingUpdate: {partition: 6}}");
    space.apply(resource("a", 32));
    assertThat(space.awaitRefusal("a", Reason.UnsafeRollout))
        .contains("partition 6", "multiple of 4");
    assertThat(space.statefulSet("a").at("/metadata/generation").asInt()).isEqualTo(1);

    partition(8);
    awaitCounts(Reason.RollingOut, "4 of 12 pods updated, 4 ready");
    assertStaysAt(0, 0, 1);
    partition(0);
    assertRolledOut(1, 1, 1, 1);
  }

  @Test
  void scalingRestartsNothing() {
    serveInjected();
    space.patch("statefulset", "a", "spec: {replicas: 16}");
    awaitCounts(Reason.RolledOut, "16 of 16 pods updated, 16 ready");
    space.patch("statefulset", "a", "spec: {replicas: 8}");
    awaitCounts(Reason.RolledOut, "8 of 8 pods updated, 8 ready");
    awaitRestarts(0, 0, 0, 0);

    assertThat(Eventually.steady(this::deletions)).isEmpty();
    assertThat(space.events()).filteredOn(event -> event.startsWith("Injected")).hasSize(1);
  }

  @Test
  void orderedReadyIsRefusedWithAProbe() {
    set.withObject("/spec").put("podManagementPolicy", "OrderedReady");
    space.apply(set, resource("a", 32));
    assertThat(space.awaitRefusal("a", Reason.UnsafeRollout))
        .contains("podManagementPolicy: Parallel");
    assertThat(space.statefulSet("a").at("/metadata/generation").asInt()).isEqualTo(1);
  }

  @Test
  void orderedReadyWithoutAProbeIsLeftToKubernetes() {
    engine(set).remove("readinessProbe");
    serve("podManagementPolicy: OrderedReady");
    space.apply(resource("a", 32));
    awaitCounts(Reason.RolledOut, "12 of 12 pods updated, 12 ready");
    awaitRestarts(1, 1, 1);
    assertThat(deletions()).isEmpty();
    assertThat(space.status("a").path("warnings").findValuesAsText("reason"))
        .contains("NoReadinessProbe");
  }

  @Test
  void deletionWaitsUntilTheLastGroupIsRestarted() {
    serveInjected();
    kubelet.startOnly(pod -> false);
    space.kubectl("", "delete", "itopo", "a", "--wait=false").succeeded();
    assertThat(space.awaitRefusal("a", Reason.RollingOut)).contains("deletionPolicy: Retain");
    assertStaysAt(0, 0, 1);
    kubelet.startOnly(pod -> true);
    assertRolledOut(1, 1, 1, 1);
    assertThat(space.list(Pod.class)).noneMatch(pod -> has(pod, "RANKWIRE_NICS"));
    Eventually.holds(() -> assertThat(space.list(InferenceTopology.class)).isEmpty());
  }

  @Test
  void aGroupIsFinishedEvenAfterRankwireHasGivenUp() {
    serve("");
    kubelet.startOnly(pod -> !has(pod, "RANKWIRE_NICS"));
    space.apply(resource("a", 32));
    for (int round = 0; round < 4; round++) {
      Eventually.holds(
          () ->
              assertThat(space.list(Pod.class))
                  .filteredOn(
                      pod ->
                          has(pod, "RANKWIRE_NICS")
                              && !pod.path("metadata").has("deletionTimestamp"))
                  .hasSize(4));
      Eventually.holds(
          () -> assertThat(env(engine(space.statefulSet("a")))).containsKey("RANKWIRE_NICS"));
      space.replace(set);
    }
    space.awaitRefusal("a", Reason.InjectionReverted);
    awaitServing(12);
    assertThat(kubelet.mostGroupsDown()).isEqualTo(1);
  }

  @Test
  void aNamespaceGoesInTheMiddleOfARollout() {
    serveInjected();
    kubelet.startOnly(pod -> false);
    edit("fabric: {gidIndex: 3}");
    awaitRestarts(0, 0, 1);
    space.delete("namespace", space.name);
  }

  @Test
  void aDeploymentTakesGroupsOfOnePod() {
    ObjectNode deployment = deployment("d", 2, 8);
    engine(deployment).remove("readinessProbe");
    space.apply(deployment, resource("a", 16, "targetRef: {kind: Deployment, name: d}"));
    assertThat(space.awaitRefusal("a", Reason.UnsafeRollout))
        .contains("StatefulSet or a LeaderWorkerSet");
    JsonNode before = space.get(SlimWorkload.Deployment.class, "d").path("spec");

    edit("tensorParallelSize: 8");
    awaitCounts(Reason.RolledOut, "2 of 2 pods updated, 2 ready");
    space.delete("itopo", "a");
    assertThat(space.get(SlimWorkload.Deployment.class, "d").path("spec")).isEqualTo(before);
    assertThat(deletions()).isEmpty();
  }
}
