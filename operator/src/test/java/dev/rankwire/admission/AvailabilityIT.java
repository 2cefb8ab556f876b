package dev.rankwire.admission;

import static dev.rankwire.admission.Samples.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.inject.Names;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Requests;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which pods are still created while replicas stop and certificates change. */
class AvailabilityIT {
  private static Installation rankwire;
  private Space space;

  @BeforeAll
  static void install() throws IOException {
    rankwire = new Installation();
  }

  @AfterAll
  static void remove() throws IOException {
    rankwire.close();
  }

  @BeforeEach
  void coverTheAppWithTwoReplicas() throws IOException {
    rankwire.start(2 - rankwire.replicas.size());
    space = new Space(rankwire.cluster);
    space.apply(selector("a", "a", ""));
    space.await("a", "Injected", Reason.Injected);
  }

  /** A dry run passes through admission like any other creation. */
  private JsonNode tryToCreate(JsonNode pod) {
    return rankwire.requests.send(
        "POST", "api/v1/namespaces/" + space.name + "/pods?dryRun=All", Requests.JSON, pod);
  }

  private void assertEveryPodIsWrappedDuring(ThrowingRunnable steps) throws Throwable {
    AtomicBoolean over = new AtomicBoolean();
    AtomicInteger created = new AtomicInteger();
    List<JsonNode> others = new CopyOnWriteArrayList<>();
    CompletableFuture<Void> stream = new CompletableFuture<>();
    stream.completeAsync(
        () -> {
          while (!over.get()) {
            JsonNode pod = tryToCreate(pod("a", 2));
            created.incrementAndGet();
            if (initContainers(pod).isEmpty()) {
              others.add(pod);
            }
          }
          return null;
        });
    try {
      Eventually.holds(() -> assertThat(created).hasPositiveValue());
      steps.run();
      int meanwhile = created.get();
      Eventually.holds(() -> assertThat(created).hasValueGreaterThan(meanwhile + 10));
    } finally {
      over.set(true);
      stream.join();
    }
    assertThat(others).isEmpty();
  }

  private static void patchSecret(String yaml) {
    rankwire.requests.require("PATCH", Installation.SECRET, Requests.MERGE, Fixtures.yaml(yaml));
  }

  private static void assertEveryReplicaIsTrustedBy(String bundle) {
    for (Installation.Replica replica : rankwire.replicas) {
      String url = "https://" + Tls.HOST + ":" + replica.port() + "/report";
      Eventually.holds(
          () ->
              assertThatCode(
                      () -> assertThat(Tls.post(bundle, url, "", "").statusCode()).isEqualTo(401))
                  .doesNotThrowAnyException());
    }
  }

  private static void renew() {
    String before = rankwire.bundle();
    patchSecret("stringData: {renew: now}");
    Eventually.holds(
        () -> {
          JsonNode data = rankwire.get(Installation.SECRET).path("data");
          assertThat(data.has("renew")).isFalse();
          assertThat(rankwire.get(Installation.CONFIGURATION).findValues("caBundle"))
              .containsOnly(data.path("ca.crt"));
        });
    String newRoot = rankwire.bundle().split("(?=-----BEGIN)", -1)[0];
    assertThat(before).doesNotContain(newRoot);
    assertEveryReplicaIsTrustedBy(newRoot);
  }

  @Test
  void renewalFailsNoCreationAndOldPodsCanStillReport() throws Throwable {
    String ofOldPods = rankwire.bundle();
    assertEveryPodIsWrappedDuring(
        () -> {
          renew();
          renew();
        });
    assertEveryReplicaIsTrustedBy(ofOldPods);
  }

  @Test
  void aRollingRestartFailsNoCreationAndOneReplicaIsEnough() throws Throwable {
    assertEveryPodIsWrappedDuring(
        () -> {
          rankwire.stop(rankwire.replicas.get(0));
          rankwire.start(1);
          rankwire.stop(rankwire.replicas.get(0));
        });
    rankwire.start(1);
    Installation.Replica crashed = rankwire.replicas.remove(0);
    crashed.process().kill();
    assertThat(initContainers(tryToCreate(pod("a", 2)))).containsExactly(Names.INSTALL_CONTAINER);
  }

  @Test
  void withEveryReplicaDownOnlyPodsThatNeedTheWebhookWait() throws IOException {
    rankwire.stopAll();
    ObjectNode byClaim = pod("a", 0);
    byClaim
        .withObject("/spec")
        .setAll(Fixtures.yaml("resourceClaims: [{name: gpus, resourceClaimName: c}]"));
    engine(byClaim).set("resources", Fixtures.yaml("claims: [{name: gpus}]"));
    ObjectNode privileged = labelled(pod("b", 0), Names.WRAP, Names.WRAP_REQUIRED);
    engine(privileged).putObject("securityContext").put("privileged", true);
    ObjectNode waits = podFrom(firstRelease().get(3).at("/spec/template"));
    for (ObjectNode pod :
        List.of(
            pod("a", 2),
            byClaim,
            privileged,
            waits,
            labelled(pod("b", 2), Names.WRAP, Names.WRAP_REQUIRED))) {
      assertThat(tryToCreate(pod).path("message").asText())
          .as("%s", pod)
          .containsPattern("failed calling webhook \"(required|a.test).*rankwire.dev\"");
    }

    ObjectNode onlyVerifies = waits.deepCopy();
    onlyVerifies.withArray("/spec/initContainers").remove(1);
    ObjectNode noResources = pod("a", 0);
    engine(noResources).remove("resources");
    for (ObjectNode pod :
        List.of(
            pod("b", 2),
            pod("a", 0),
            noResources,
            onlyVerifies,
            labelled(pod("a", 8), Names.REVISION, "1xabc"),
            labelled(pod("a", 2), "app.kubernetes.io/name", "rankwire"),
            labelled(pod("a", 8), Names.WRAP, Names.WRAP_TO_VERIFY),
            labelled(pod("a", 2), Names.WRAP, Names.WRAP_RENDERED),
            labelled(pod("b", 0), Names.WRAP, Names.WRAP_REQUIRED))) {
      JsonNode result = tryToCreate(pod);
      assertThat(result.path("kind").asText()).as("%s", result).isEqualTo("Pod");
    }
    assertThat(rankwire.create(new Space(rankwire.cluster), pod("a", 2)).path("kind").asText())
        .isEqualTo("Pod");
  }

  @Test
  void withWatchedNamespacesNoOtherNamespaceWaits() throws IOException {
    rankwire.stopAll();
    rankwire.start(1, "--watch-namespace=" + space.name);
    Space other = new Space(rankwire.cluster);
    ObjectNode marked = labelled(pod("b", 2), Names.WRAP, Names.WRAP_REQUIRED);
    Eventually.holds(
        () ->
            assertThat(rankwire.get(Installation.CONFIGURATION).findValues("namespaceSelector"))
                .noneMatch(JsonNode::isEmpty));
    rankwire.stopAll();
    Eventually.holds(
        () -> assertThat(rankwire.create(other, marked).path("kind").asText()).isEqualTo("Pod"));
    assertThat(tryToCreate(marked).path("message").asText()).contains("failed calling webhook");
  }

  @Test
  void aSyncLeavesWhatTheOperatorWroteAndAWipeIsUndone() {
    List<JsonNode> filled = Eventually.steady(AvailabilityIT::filledIn);
    String base = Shell.ROOT.resolve("deploy/kustomize/rbac.yaml").toString();
    rankwire.cluster.kubectl("", "apply", "-f", base).succeeded();
    rankwire
        .cluster
        .kubectl("", "apply", "--server-side", "--force-conflicts", "-f", base)
        .succeeded();
    long writes = writesToChartObjects();
    assertThat(Eventually.steady(AvailabilityIT::filledIn)).isEqualTo(filled);
    assertThat(writesToChartObjects()).isEqualTo(writes);

    rankwire.cluster.kubectl("", "replace", "-f", base).succeeded();
    Eventually.holds(() -> assertThat(filledIn()).isEqualTo(filled));
    assertThat(Eventually.steady(AvailabilityIT::writesToChartObjects)).isGreaterThan(writes);
  }

  private static List<JsonNode> filledIn() {
    return List.of(
        rankwire.get(Installation.SECRET).path("data"),
        rankwire.get(Installation.CONFIGURATION).path("webhooks"));
  }

  private static long writesToChartObjects() {
    return rankwire.cluster.operatorWrites().stream()
        .map(write -> write.at("/objectRef/resource").asText())
        .filter(List.of("secrets", "mutatingwebhookconfigurations")::contains)
        .count();
  }

  @Test
  void aWebhookThatTheApiServerCannotReachIsNotInForce() throws IOException {
    rankwire.stopAll();
    rankwire.blocked = true;
    try {
      rankwire.start(1);
      assertThat(space.awaitRefusal("a", Reason.AdmissionUnavailable))
          .contains("the API server cannot call it", "firewall");
      assertThat(rankwire.replicas.get(0).get("/metrics"))
          .contains("rankwire_admission_unavailable 1.0");
    } finally {
      rankwire.blocked = false;
    }
    space.await("a", "Injected", Reason.Injected);
  }
}
