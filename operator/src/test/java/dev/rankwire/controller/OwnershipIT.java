package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.api.TargetKind;
import dev.rankwire.kube.SlimWorkload;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Requests;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sharing a workload with its owner's tools. */
class OwnershipIT extends OperatorTestBase {
  private static final String VARIABLE = "NCCL_IB_HCA";

  private final ObjectNode set = Fixtures.withCommand(statefulSet("a", 0, 8));

  private Map<String, String> liveEnv() {
    return env(engine(space.statefulSet("a")));
  }

  private long generation() {
    return space.statefulSet("a").at("/metadata/generation").asLong();
  }

  private void awaitNccl(String state) {
    Eventually.holds(
        () -> assertThat(space.status("a").at("/libraries/NCCL").asText()).isEqualTo(state));
  }

  private void apply(boolean serverSide) {
    space
        .kubectl(
            stream(set),
            "apply",
            "--server-side=" + serverSide,
            "--force-conflicts=" + serverSide,
            "-f",
            "-")
        .succeeded();
  }

  private void inject(boolean serverSide) {
    apply(serverSide);
    space.apply(resource("a", 8));
    space.awaitReady("a");
  }

  private void write(String name, String value) {
    engine(set).withArray("/env").addObject().put("name", name).put("value", value);
  }

  @ParameterizedTest
  @CsvSource({"false, true", "false, false", "true, true", "true, false"})
  void aVariableIsTheUsersForAsLongAsTheyApplyIt(boolean serverSide, boolean sameValue) {
    inject(serverSide);
    Map<String, String> injected = liveEnv();
    String value = sameValue ? injected.get(VARIABLE) : "=mlx5_0:1";
    write(VARIABLE, value);
    apply(serverSide);
    awaitNccl("Overridden");
    // The user's own apply may move the variable, but nothing of ours follows it.
    assertThat(generation()).isLessThanOrEqualTo(3);
    assertThat(space.events()).filteredOn(event -> event.startsWith("Injected")).hasSize(1);

    engine(set).withArray("/env").remove(1);
    apply(serverSide);
    awaitNccl("Active");
    assertThat(liveEnv()).isEqualTo(injected);

    write(VARIABLE, value);
    apply(serverSide);
    space.delete("itopo", "a");
    assertThat(liveEnv()).isEqualTo(Map.of("MODEL", "small", VARIABLE, value));
  }

  @Test
  void clearedOwnersAndAnApplyClaimNothing() {
    inject(true);
    space.patch("statefulset", "a", "metadata: {managedFields: [{}]}");
    apply(true);
    assertThat(space.statefulSet("a").findValuesAsText("manager")).contains("before-first-apply");
    space.patch("itopo", "a", "spec: {fabric: {gidIndex: 3}}");
    space.awaitReady("a");
    assertThat(liveEnv()).containsEntry("NCCL_IB_GID_INDEX", "3");
    space.delete("itopo", "a");
    assertThat(liveEnv()).containsOnlyKeys("MODEL");
  }

  @Test
  void setEnvTakesAVariableOver() {
    inject(true);
    space.kubectl("", "set", "env", "statefulset/a", "-c", "engine", "UCC_TLS=").succeeded();
    Eventually.holds(() -> assertThat(liveEnv().get("UCC_TLS")).as("a blanked value").isNotEmpty());
    space
        .kubectl("", "set", "env", "statefulset/a", "-c", "engine", VARIABLE + "=mlx5_0")
        .succeeded();
    awaitNccl("Overridden");
    assertThat(generation()).isEqualTo(5);
    space.patch("itopo", "a", "spec: {fabric: {gidIndex: 3}}");
    space.awaitReady("a");
    assertThat(liveEnv()).containsEntry("UCX_IB_GID_INDEX", "3");
    space.delete("itopo", "a");
    assertThat(liveEnv()).isEqualTo(Map.of("MODEL", "small", VARIABLE, "mlx5_0"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theUsersVariableCanReferToOurs(boolean serverSide) {
    write("MY_NICS", "$(RANKWIRE_NICS)");
    inject(serverSide);
    engine(set)
        .withArray("/env")
        .insertObject(0)
        .put("name", "FIRST")
        .put("value", "$(" + VARIABLE + ")");
    apply(serverSide);
    Eventually.holds(
        () ->
            assertThat(List.copyOf(liveEnv().keySet()))
                .containsSubsequence("RANKWIRE_NICS", "MY_NICS")
                .containsSubsequence(VARIABLE, "FIRST"));
    long settled = generation();
    apply(serverSide);
    assertThat(Eventually.steady(this::generation)).isEqualTo(settled);
  }

  @ParameterizedTest
  @ValueSource(strings = {"StatefulSet", "Deployment"})
  void rolloutUndoClaimsNothing(String kind) {
    Supplier<JsonNode> live = () -> space.get(SlimWorkload.classOf(TargetKind.valueOf(kind)), "a");
    Runnable awaitRevision =
        () ->
            Eventually.holds(
                () -> {
                  JsonNode now = live.get();
                  assertThat(now.at("/status/observedGeneration"))
                      .isEqualTo(now.at("/metadata/generation"));
                });
    space.applyServerSide(kind.equals("Deployment") ? deployment("a", 0, 8) : set);
    JsonNode own = live.get().at("/spec/template");
    space.apply(
        resource("a", 8, "targetRef: {kind: " + kind + ", name: a}, fabric: {gidIndex: 1}"));
    space.awaitReady("a");
    awaitRevision.run();
    space.patch("itopo", "a", "spec: {fabric: {gidIndex: 3}}");
    space.awaitReady("a");
    awaitRevision.run();
    JsonNode wanted = live.get().at("/spec/template");

    assertThat(space.kubectl("", "rollout", "undo", kind + "/a").succeeded())
        .contains("rolled back");
    Eventually.holds(() -> assertThat(live.get().at("/spec/template")).isEqualTo(wanted));
    space.delete("itopo", "a");
    assertThat(live.get().at("/spec/template")).isEqualTo(own);
  }

  @Test
  void aRivalEndsInInjectionRevertedUntilTheUserResumes() {
    inject(false);
    JsonNode own = set.at("/spec/template");
    Requests rival = new Requests(space.cluster);
    Eventually.holds(
        () -> {
          if (liveEnv().containsKey(VARIABLE)) {
            rival.require(
                "PATCH",
                Requests.path(SlimWorkload.StatefulSet.class, space.name, "a")
                    + "?fieldManager=rival",
                "application/json-patch+json",
                List.of(Map.of("op", "replace", "path", "/spec/template", "value", own)));
          }
          assertThat(space.status("a").path("conditions").findValuesAsText("reason"))
              .contains("InjectionReverted");
        });
    assertThat(space.awaitRefusal("a", Reason.InjectionReverted)).contains("Preview");
    space.kubectl("", "label", "statefulset", "a", "team=x").succeeded();
    assertThat(Eventually.steady(this::generation))
        .as("four edits, each undone")
        .isEqualTo(1 + 4 * 2);

    space.patch("itopo", "a", "spec: {mode: Preview}");
    space.patch("itopo", "a", "spec: {mode: Apply}");
    space.awaitReady("a");
    assertThat(liveEnv()).containsKey(VARIABLE);
  }

  /** As a backup tool restores it. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCreatedCopyStaysWithTheOperator(boolean serverSide) {
    inject(serverSide);
    JsonNode saved = space.statefulSet("a");
    space.kubectl("", "delete", "statefulset", "a", "--cascade=orphan").succeeded();
    space.awaitRefusal("a", Reason.TargetNotFound);
    saved.withObject("/metadata").retain("name", "labels", "annotations");
    new Requests(space.cluster)
        .require(
            "POST",
            Requests.path(SlimWorkload.StatefulSet.class, space.name, "")
                + "?fieldManager=velero-server",
            Requests.JSON,
            saved);
    assertThat(space.await("a", "Ready", Reason.Injected).path("message").asText())
        .doesNotContain("rankwire render");
    apply(serverSide);
    assertThat(Eventually.steady(this::generation)).isEqualTo(1);

    space.patch("itopo", "a", "spec: {fabric: {gidIndex: 3}}");
    space.awaitReady("a");
    assertThat(liveEnv()).containsEntry("NCCL_IB_GID_INDEX", "3");
    space.delete("itopo", "a");
    assertThat(liveEnv()).containsOnlyKeys("MODEL");
  }

  @Test
  void theDeletionPolicyAlsoHoldsInPreview() {
    inject(false);
    space.patch("itopo", "a", "spec: {mode: Preview}");
    space.delete("itopo", "a");
    assertThat(liveEnv()).containsOnlyKeys("MODEL");
  }

  @Test
  void aNamespaceGoesWithAndWithoutTheTarget() {
    space.apply(
        statefulSet("a", 4, 8),
        resource("a", 16),
        statefulSet("b", 0, 8),
        resource("b", 8),
        resource("never", 8));
    space.awaitReady("a");
    space.awaitReady("b");
    space.delete("statefulset", "b");
    space.awaitRefusal("b", Reason.TargetNotFound);
    space.awaitRefusal("never", Reason.TargetNotFound);
    space.delete("namespace", space.name);
  }
}
