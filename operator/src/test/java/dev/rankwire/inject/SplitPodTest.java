package dev.rankwire.inject;

import static dev.rankwire.inject.Specs.engine;
import static dev.rankwire.inject.Specs.pod;
import static dev.rankwire.inject.Specs.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the webhook does to a pod. */
class SplitPodTest {
  private static final String EVICTABLE =
      "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

  private static ObjectNode wrapped(ObjectNode pod) {
    return new SplitPod(pod).wrapped(settings(""), "image", false);
  }

  private static ObjectNode selected(ObjectNode pod, String spec) {
    SplitPod split = new SplitPod(pod);
    return split.injected(
        "a", split.injection(settings(spec), new WrapperSource.Pod("image")).additions());
  }

  private static JsonNode install(JsonNode pod) {
    return pod.at("/spec/initContainers/0");
  }

  @Test
  void theWrapperGoesBeforeTheCommandAndComesOutAgain() {
    ObjectNode result = wrapped(pod(2));
    assertThat(Json.strings(engine(result).path("command")))
        .containsExactly("/rankwire/exec", "python3", "-m", "sglang.launch_server");
    assertThat(engine(result).path("args")).isEqualTo(engine(pod(2)).path("args"));
    assertThat(wrapped(result)).isEqualTo(result);
    assertThat(new SplitPod(result).own().json()).isEqualTo(pod(2));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {limits: {nvidia.com/gpu: 2, rdma/ib: 1}}                              | {}
      {limits: {nvidia.com/gpu: 2, hugepages-2Mi: 1Gi, cpu: 16, memory: 1Gi}} | {limits: {cpu: 15900m, memory: 1Gi}}
      {limits: {nvidia.com/gpu: 2, cpu: 1000m}, requests: {cpu: '1'}}         | {limits: {cpu: 900m}, requests: {cpu: 900m}}
      {limits: {nvidia.com/gpu: 2, cpu: 100}}                                 | {limits: {cpu: 99900m}}
      {limits: {nvidia.com/gpu: 2, cpu: 4}, requests: {cpu: 2}}               | {limits: {cpu: 4}, requests: {cpu: 2}}
      {limits: {nvidia.com/gpu: 2, cpu: 1500m}}                               | {limits: {cpu: 1500m}}
      {claims: [{name: gpus}], requests: {memory: 1Gi}}                       | {requests: {memory: 1Gi}}
      """)
  void theInstallContainerHoldsNoDeviceAndNoWholeCpu(String engine, String expected) {
    ObjectNode pod = pod(2);
    engine(pod).set("resources", Fixtures.yaml(engine));
    assertThat(install(wrapped(pod)).path("resources"))
        .isEqualTo(Fixtures.yaml("v: " + expected).get("v"));
  }

  @Test
  void anEngineWithNoStartupProbeGetsOneThatKeepsAWaitingWrapperUnready() {
    assertThat(Json.strings(engine(wrapped(pod(2))).at("/startupProbe/exec/command")))
        .containsExactly(Wrapping.PROGRAM, Wrapping.STARTED_OPTION);
    assertThat(PodTemplate.ofPod(wrapped(pod(2))).gatesReadiness()).isFalse();
    ObjectNode probed = pod(2);
    engine(probed).set("readinessProbe", Fixtures.yaml("exec: {command: ['true']}"));
    assertThat(engine(wrapped(probed)).get("startupProbe")).isEqualTo(Wrapping.startedProbe());
    assertThat(new SplitPod(wrapped(probed)).own().json()).isEqualTo(probed);
    ObjectNode own = Fixtures.yaml("tcpSocket: {port: 1}");
    engine(probed).set("startupProbe", own);
    assertThat(engine(wrapped(probed)).get("startupProbe")).isEqualTo(own);
    assertThat(new SplitPod(wrapped(probed)).own().json()).isEqualTo(probed);
  }

  @Test
  void theAutoscalersListIsExtended() {
    ObjectNode pod = pod(2);
    pod.withObject("/metadata/annotations").put(EVICTABLE, "shm");
    assertThat(PodTemplate.ofPod(wrapped(pod)).annotations())
        .containsEntry(EVICTABLE, "shm,rankwire-program");
    assertThat(new SplitPod(wrapped(pod)).own().json()).isEqualTo(pod);
  }

  @Test
  void eachEngineOfAPodIsWrappedAndASidecarIsNot() {
    ObjectNode pod = pod(2);
    pod.withArray("/spec/containers")
        .add(engine(pod(1)).put("name", "draft"))
        .add(
            Fixtures.yaml(
                "{name: burn, command: [gpu-burn], resources: {limits: {nvidia.com/gpu: 1}}}"));
    ObjectNode result = wrapped(pod);
    assertThat(new SplitPod(result).present().wrapped()).containsExactly("engine", "draft");
    assertThat(result.at("/spec/initContainers")).hasSize(1);
  }

  @Test
  void aPodRestoredFromABackupLosesItsOldReportAndNodeType() {
    ObjectNode restored = wrapped(pod(2));
    restored
        .withObject("/metadata/annotations")
        .put(Names.REPORT_PREFIX + "engine", "{}")
        .put(Names.NODE_TOPOLOGY, "old");
    assertThat(wrapped(restored)).isEqualTo(wrapped(pod(2)));
  }

  @Test
  void aVolumeWhereTheWrapperGoesIsRefused() {
    ObjectNode pod = pod(2);
    engine(pod)
        .withArray("/volumeMounts")
        .add(Fixtures.yaml("{name: data, mountPath: /rankwire/data}"));
    assertThatThrownBy(() -> wrapped(pod)).hasMessageContaining("mount it elsewhere");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      100Mi |       |       | true
            | 50Mi  |       | true
      200Mi |       | 200Mi | true
      200Mi | 56Mi  |       | false
      100Mi |       | 1Gi   | false
      1Gi   |       |       | false
      """)
  void aStorageLimitThatTheCopyWouldBreakIsRefused(
      @Nullable String engine, @Nullable String sidecar, @Nullable String init, boolean refused) {
    ObjectNode pod = pod(2);
    limitStorage(engine(pod), engine);
    limitStorage(pod.withArray("/spec/containers").addObject().put("name", "logs"), sidecar);
    limitStorage(pod.withArray("/spec/initContainers").addObject().put("name", "fetch"), init);
    if (refused) {
      assertThatThrownBy(() -> wrapped(pod)).hasMessageContaining("ephemeral-storage");
      assertThatThrownBy(
              () -> new SplitPod(pod).injection(settings(""), new WrapperSource.Webhook()))
          .hasMessageContaining("ephemeral-storage");
    } else {
      assertThat(new SplitPod(wrapped(pod)).present().wrapped()).containsExactly("engine");
    }
  }

  private static void limitStorage(ObjectNode container, @Nullable String limit) {
    if (limit != null) {
      container.withObject("/resources/limits").put("ephemeral-storage", limit);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"value: 10.1.2.3", "valueFrom: {fieldRef: {fieldPath: status.hostIP}}"})
  void theUsersOwnAddressIsKept(String source) {
    ObjectNode address = Fixtures.yaml("{name: RANKWIRE_ADDRESS, " + source + "}");
    for (int gpus : List.of(2, 8)) {
      ObjectNode pod = pod(gpus);
      engine(pod).withArray("/env").add(address);
      for (ObjectNode result : List.of(wrapped(wrapped(pod)), selected(selected(pod, ""), ""))) {
        assertThat(Json.objects(engine(result), "env"))
            .filteredOn(variable -> Json.name(variable).equals("RANKWIRE_ADDRESS"))
            .containsExactly(address);
        assertThat(new SplitPod(result).own().json()).isEqualTo(pod);
      }
    }
  }

  @Test
  void aWrapperBehindAnotherWebhooksProgramIsFoundAndNotAddedTwice() {
    ObjectNode pod = behindSecretLoader(wrapped(pod(2)));
    assertThat(new SplitPod(pod).present().wrapped()).containsExactly("engine");
    assertThat(wrapped(pod)).isEqualTo(pod);
    assertThat(new SplitPod(pod).own().json()).isEqualTo(behindSecretLoader(pod(2)));
  }

  /** As webhooks that fetch secrets do it: the whole command becomes their program's arguments. */
  private static ObjectNode behindSecretLoader(ObjectNode pod) {
    ObjectNode engine = engine(pod);
    engine.set("args", engine.withArray("/command").addAll(engine.withArray("/args")));
    engine.putArray("command").add("/secrets/load");
    return pod;
  }

  @ParameterizedTest
  @CsvSource({
    "8, ''",
    "2, ''",
    "8, 'perRankEnv: PythonHook'",
    "8, 'verify: true'",
    "2, 'topology: {discover: {}}'"
  })
  void aSecondCallForASelectedPodChangesNothing(int gpus, String spec) {
    ObjectNode once = selected(pod(gpus), spec);
    assertThat(once).isNotEqualTo(pod(gpus));
    assertThat(selected(once, spec)).isEqualTo(once);
    assertThat(new SplitPod(once).own().json()).isEqualTo(pod(gpus));
  }

  @Test
  void aVariableThatALaterWebhookRepeatsIsLeftToIt() {
    ObjectNode once = selected(pod(8), "");
    assertThat(Fixtures.env(engine(once))).containsKey("NCCL_IB_HCA");
    engine(once).withArray("/env").add(Fixtures.yaml("{name: NCCL_IB_HCA, value: mlx5}"));
    assertThat(Json.objects(engine(selected(once, "")), "env"))
        .filteredOn(variable -> Json.name(variable).equals("NCCL_IB_HCA"))
        .containsExactly(Fixtures.yaml("{name: NCCL_IB_HCA, value: mlx5}"));
  }

  @Test
  void aPodOfTheFirstReleasesTemplateLosesTheProbeAndGainsTheWrapper() throws IOException {
    Path stored = Path.of("src/test/resources/baseline/0.1.0/workloads/per-pod.yaml");
    List<Document> documents = Document.readAll("stored", Files.readString(stored));
    ObjectNode pod = (ObjectNode) documents.get(documents.size() - 1).tree().at("/spec/template");
    JsonNode own = documents.get(documents.size() - 2).tree().at("/spec/template");
    assertThat(new SplitPod(pod).hasProbe()).isTrue();

    ObjectNode result = wrapped(pod);
    assertThat(result.toString())
        .doesNotContain(
            "rankwire-probe", "rankwire-wait", "rankwire-answer", "rankwire-host", "RANKWIRE_POD_");
    assertThat(Fixtures.env(engine(result)))
        .containsAllEntriesOf(Fixtures.env(engine(own)))
        .doesNotContainKeys("MOONCAKE_DEVICE", "NCCL_IB_HCA");
    assertThat(engine(result).at("/command/0").asText()).isEqualTo(Wrapping.PROGRAM);
  }
}
