package dev.rankwire.inject;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Refusal;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibraryState;
import dev.rankwire.manifest.Resources;
import dev.rankwire.support.Fixtures;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * How a pod's values are delivered, and what is said of it, for a resource that declares no size.
 */
class InjectionTest {
  private static final String DGX = "topology: {preset: dgx-h100}";
  private static final String ROCE = "topology: {preset: gcp-a4}";
  private static final String NODE = "resources: {limits: {nvidia.com/gpu: 8, rdma/ib: 1}}";
  private static final String NIXL = "vllm serve m -tp 8 --connector nixl";
  private static final String STORE = "sglang serve --hicache-storage-backend mooncake";

  private static Settings settings(String spec, Map<String, String> nodeTopologies) {
    return Settings.resolve(
        "m",
        Resources.withDefaults(Fixtures.yaml("{targetRef: {name: m}, " + spec + "}"), "m"),
        name -> Optional.of(Resources.nodeTopology(Fixtures.yaml(nodeTopologies.get(name)), name)));
  }

  /** A null script leaves the container without a command. */
  private static ObjectNode pod(String script, String container, String podSpec) {
    ObjectNode pod =
        Fixtures.yaml("{spec: {containers: [{name: e, %s}], %s}}".formatted(container, podSpec));
    if (script != null) {
      pod.withObject("/spec/containers/0").putArray("command").add("sh").add("-c").add(script);
    }
    return pod;
  }

  private static WorkloadPlan plan(Settings settings, ObjectNode json) {
    PodTemplate pod = PodTemplate.ofPod(json);
    return new WorkloadPlan(
        settings,
        Map.of(
            "pod",
            Injection.of(
                settings,
                pod,
                Containers.engines(pod, null),
                new WrapperSource.Webhook(),
                (a, b, c, d) -> true)));
  }

  private static WorkloadPlan plan(String spec, ObjectNode pod) {
    return plan(settings(spec, Map.of()), pod);
  }

  /** The delivery, then the reason of each finding. */
  private static String verdict(String spec, ObjectNode pod) {
    try {
      WorkloadPlan plan = plan(spec, pod);
      return Stream.concat(
              Stream.of(plan.delivery()),
              Stream.concat(plan.problems().stream(), plan.warnings().stream())
                  .map(Finding::reason))
          .map(Enum::name)
          .collect(joining(" "));
    } catch (Refusal refusal) {
      return "refused " + refusal.reason();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          STORE --tp 8                     |                           | Template
          STORE --tp $(SIZE)               |                           | PerPod
          STORE --tp $(SIZE)               | tensorParallelSize: 8     | Template
          STORE --tp $(nproc)              |                           | refused SizeUnknown
          STORE --tp $(nproc)              | mooncake: {nicScope: Pod} | Template
          STORE --tp $(nproc)              | fabric: {rails: Isolated} | Template
          STORE --tp 4 $MORE               |                           | PerPod
          STORE --tp 8 $MORE               |                           | Template Unverified
          STORE --config /s.yaml           |                           | refused SizeUnknown
          sglang serve --tp $(nproc)       |                           | Template
          ./start.sh                       |                           | Template
          STORE --tp 8                     | tensorParallelSize: 4     | Template ParallelismMismatch
          STORE --tp 8 --nnodes 2          |                           | Template IdleGpus
          STORE --tp 32 --nnodes 2         |                           | refused ParallelismMismatch
          """)
  void onlyAMapByRankNeedsASize(String script, String spec, String verdict) {
    assertThat(
            verdict(
                DGX + ", " + requireNonNullElse(spec, ""),
                pod(script.replace("STORE", STORE), NODE, "")))
        .isEqualTo(verdict);
  }

  @Test
  void aRefusalForASizeGivesTheLineToWrite() {
    assertThatThrownBy(() -> plan(DGX, pod(STORE + " --tp 8 --pp `stages`", NODE, "")))
        .hasMessageEndingWith("pipelineParallelSize: N");
  }

  @ParameterizedTest
  @CsvSource({
    "vllm serve m -tp 8 -pcp 2 --nnodes 2, 2",
    "vllm serve m -dp 8 -dpl 4, 2",
    "vllm serve m -tp 8 -dp 2 -dpl 1 --nnodes 1, 2",
    "vllm serve m -tp 16 -dp 2 --data-parallel-rank 1 --nnodes 2, 4",
    "python3 -m dynamo.sglang --tp 16, 2",
    "sglang serve --tp 8 --nnodes 2 --gpu-id-step 2, 2",
    "sglang serve --tp $N --nnodes 3, 3",
    "vllm serve m -tp 8 --nnodes 2 $MORE, 2",
    "ray start --block,"
  })
  void theCommandGivesTheSizeOfAGroup(String script, Integer pods) {
    assertThat(plan(DGX, pod(script, NODE, "")).groupSize())
        .isEqualTo(pods == null ? OptionalInt.empty() : OptionalInt.of(pods));
  }

  @ParameterizedTest
  @CsvSource({
    "-tp 8, 0",
    "-tp 16 --nnodes 2 --node-rank 1, 1",
    "-dp 24 -dpl 8 -dpr 16, 2",
    "-tp 16 --nnodes 2 --node-rank $I, -1"
  })
  void theCommandGivesAPodsPlaceInItsGroup(String flags, int offset) {
    assertThat(
            plan(DGX, pod("vllm serve m " + flags, NODE, ""))
                .engines()
                .get(0)
                .engine()
                .podOffset()
                .orElse(-1))
        .isEqualTo(offset);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          8 | limits: {nvidia.com/gpu: 8}, claims: [{name: c}] | team-compute-domain | Template NoRdmaAccess NothingToInject
          8 | limits: {nvidia.com/gpu: 8}, claims: [{name: c}] | devices             | PerPod
          8 | limits: {nvidia.com/gpu: 8}                      | devices             | PerPod
          8 | claims: [{name: c}]                              | devices             | PerPod
          8 | limits: {rdma/ib: 1}, claims: [{name: c}]        | devices             | Template
          2 | limits: {rdma/ib: 1}, claims: [{name: c}]        | devices             | PerPod
          2 | limits: {rdma/ib: 1}, claims: [{name: c}]        | imex-channel        | refused InvalidLayout
          """)
  void aClaimIsLeftToTheWrapperUnlessTheSpecSettlesIt(
      int tp, String resources, String template, String verdict) {
    ObjectNode pod =
        pod(
            NIXL + " -tp " + tp,
            "resources: {" + resources + "}",
            "resourceClaims: [{name: c, resourceClaimTemplateName: " + template + "}]");
    assertThat(verdict(DGX, pod)).isEqualTo(verdict);
  }

  @Test
  void aClaimThatNoWrapperChecksKeepsTcp() {
    ObjectNode pod =
        pod(
            null,
            "args: [m, -tp, '8', --connector, nixl], resources: {limits: {nvidia.com/gpu: 8}}",
            "resourceClaims: [{name: c}]");
    assertThat(plan(DGX, pod).env()).doesNotContainKey("UCX_NET_DEVICES");
    assertThat(verdict(DGX, pod)).contains("NoRdmaAccess");
  }

  @ParameterizedTest
  @ValueSource(strings = {"nvidia.com/gpu: 2,", ""})
  void allVisibleDevicesIsNoEvidenceOfAWholeNode(String limit) {
    String container =
        "env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}], resources: {limits: {"
            + limit
            + " rdma/ib: 1}}";
    assertThat(verdict(DGX, pod(NIXL + " -tp 2", container, ""))).isEqualTo("PerPod");
  }

  @Test
  void aPodOnUnknownGpusGetsNoValueThatPinsOne() {
    ObjectNode pod =
        pod(
            null,
            "args: [--tp=2, --moe-a2a-backend=deepep], resources: {limits: {nvidia.com/gpu: 2, rdma/ib: 1}}",
            "");
    assertThat(plan(DGX, pod).env())
        .containsEntry("RANKWIRE_NICS", Fixtures.DGX_NICS)
        .containsKey("NVSHMEM_HCA_LIST")
        .doesNotContainKey("DEEP_EP_DEVICE_TO_HCA_MAPPING");
  }

  @Test
  void aListForSomeGpusIsSuspectWhereThePodMayGetOthers() {
    String container =
        "env: [{name: NCCL_IB_HCA, value: '=mlx5_0,mlx5_3'}], resources: {limits: {nvidia.com/gpu: 2, rdma/ib: 1}}";
    assertThat(verdict(DGX, pod(NIXL + " -tp 2", container, "")))
        .isEqualTo("PerPod OwnListSuspect");
  }

  @Test
  void whereNothingWouldReadOurValuesNothingIsAdded() {
    ObjectNode onEfa =
        pod(
            "sglang serve --tp 8",
            "resources: {limits: {nvidia.com/gpu: 8, vpc.amazonaws.com/efa: 4}}",
            "");
    ObjectNode byHand =
        pod(
            "NCCL_IB_HCA==NICS sglang serve --tp 8 --disaggregation-mode decode --disaggregation-ib-device NICS"
                .replace("NICS", Fixtures.DGX_NICS),
            NODE,
            "");
    for (ObjectNode pod : List.of(onEfa, byHand)) {
      for (String spec : List.of(DGX, "topology: {discover: {}}")) {
        assertThat(verdict(spec, pod)).isEqualTo("Template NothingToInject");
        assertThat(plan(spec, pod).byTemplate().get("pod").additions().isEmpty()).isTrue();
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          NIXL               |                   | false |             | Template NoFabricAddress
          vllm serve m -tp 8 |                   | false |             | Template
          NIXL               | hostNetwork: true | false | gidIndex: 3 | Template
          NIXL               |                   | true  |             | Template
          NIXL               |                   | true  | gidIndex: 3 | PerPod
          """)
  void roceNeedsAnAddressAndThatAddresssIndex(
      String script, String podSpec, boolean macvlan, String fabric, String verdict) {
    ObjectNode pod = pod(script.replace("NIXL", NIXL), NODE, requireNonNullElse(podSpec, ""));
    if (macvlan) {
      pod.withObject("/metadata/annotations").put("k8s.v1.cni.cncf.io/networks", "rails");
    }
    String spec = ROCE + ", fabric: {" + requireNonNullElse(fabric, "") + "}";
    assertThat(verdict(spec, pod)).isEqualTo(verdict);
    assertThat(plan(spec, pod).env().containsKey("UCX_NET_DEVICES"))
        .isEqualTo(macvlan || podSpec != null);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "configMapRef: {name: settings} | preset: dgx-h100 | Template Unverified",
        "secretRef: {name: hf-token} | preset: dgx-h100 | Template",
        "configMapRef: {name: settings} | discover: {} | PerPod"
      })
  void envFromIsMentionedOnlyWhereItMayLose(String source, String topology, String verdict) {
    assertThat(
            verdict(
                "topology: {" + topology + "}",
                pod(NIXL, NODE + ", envFrom: [{" + source + "}]", "")))
        .isEqualTo(verdict);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "$RANKWIRE_GPU_DEVICES | Template",
        "mlx5_0,mlx5_3 | PerPod TransferEngineNotShared"
      })
  void aFileThatWouldOpenASecondEngineAsLocalhostIsLeftToTheWrapper(
      String devices, String verdict) {
    String script =
        "SGLANG_HICACHE_MOONCAKE_CONFIG_PATH=/m.json "
            + STORE
            + " --tp 8 --mooncake-ib-device "
            + devices;
    assertThat(verdict(DGX, pod(script, NODE, ""))).isEqualTo(verdict);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"preset: dgx-h100 | Template Unverified", "discover: {} | PerPod"})
  void whatTheWrapperWillSeeIsNotCalledHidden(String topology, String verdict) {
    String env = ", env: [{name: UCX_TLS, valueFrom: {configMapKeyRef: {name: site, key: tls}}}]";
    assertThat(verdict("topology: {" + topology + "}", pod(NIXL, NODE + env, "")))
        .isEqualTo(verdict);
  }

  @Test
  void withoutAWorkloadOrASizeThereIsNoMapByRank() {
    WorkloadPlan plan = WorkloadPlan.withoutWorkload(settings(DGX, Map.of()));
    assertThat(plan.env()).containsEntry("MOONCAKE_DEVICE", Fixtures.DGX_NICS);
    assertThat(plan.warnings())
        .singleElement()
        .asString()
        .contains("SizeUnknown", "tensorParallelSize");
    assertThat(
            WorkloadPlan.withoutWorkload(settings("topology: {discover: {}}", Map.of())).delivery())
        .isEqualTo(Delivery.PerPod);
  }

  @Test
  void eachKindOfNodeHasItsOwnWarpSize() {
    String node = "{architecture: %s, nodeSelector: {kind: %1$s}, gpus: [{nics: [a]}]}";
    Settings settings =
        settings(
            "libraries: [FBGEMM], topology: {nodeTopologies: [cdna, rdna]}",
            Map.of("cdna", node.formatted("gfx942"), "rdna", node.formatted("gfx1100")));
    WorkloadPlan plan =
        plan(settings, pod("./start.sh", "resources: {limits: {amd.com/gpu: 1}}", ""));
    assertThat(plan.warpSize()).isEmpty();
    assertThat(plan.delivery()).isEqualTo(Delivery.PerPod);
    EngineContainer container = plan.engines().get(0).container();
    assertThat(settings.nodeTypes())
        .map(
            type ->
                new EnginePlan(settings.layOut(container, List.of(type)), null, false)
                    .env()
                    .get("RANKWIRE_WARP_SIZE"))
        .containsExactly("64", "32");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          vllm serve m --config /c.yaml                             | nvidia.com/gpu: 1                        | Template NoRdmaAccess NothingToInject
          sglang serve --tp 2 $MORE                                 | nvidia.com/gpu: 2                        | Template NoRdmaAccess NothingToInject
          sglang serve --tp 2 $MORE                                 | nvidia.com/gpu: 2, rdma/ib: 1            | PerPod
          python3 -m dynamo.vllm --connector kvbm                   | nvidia.com/gpu: 1, rdma/ib: 1            | Template NothingToInject
          python3 -m dynamo.vllm --connector kvbm nixl              | nvidia.com/gpu: 1, rdma/ib: 1            | PerPod
          vllm serve m --kv-transfer-config.kv_connector $CONNECTOR | nvidia.com/gpu: 1, rdma/ib: 1            | PerPod
          sglang serve --tp 8 --disaggregation-mode decode          | nvidia.com/gpu: 8, vpc.amazonaws.com/efa: 4 | Template NothingToInject
          """)
  void podsRestartOnlyIfALibraryMayUseTheValues(String script, String limits, String verdict) {
    assertThat(verdict(DGX, pod(script, "resources: {limits: {" + limits + "}}", "")))
        .isEqualTo(verdict);
  }

  @Test
  void aConnectorThatIsKnownOnlyAtRunTimeMayBeNixl() {
    String script =
        "vllm serve m -tp 8 --kv-transfer-config \"{\\\"kv_connector\\\": \\\"$NAME\\\"}\"";
    assertThat(plan(DGX, pod(script, NODE, "")).libraries())
        .containsEntry(Library.UCX, LibraryState.Unknown);
  }

  @ParameterizedTest
  @ValueSource(strings = {"k8s.v1.cni.cncf.io/networks", "cni.spidernet.io/rdma-resource-inject"})
  void aMultusNetworkIsNoProofOfANic(String annotation) {
    ObjectNode pod = pod(NIXL, "resources: {limits: {nvidia.com/gpu: 8}}", "");
    pod.withObject("/metadata/annotations").put(annotation, "storage");
    assertThat(verdict(DGX, pod)).isEqualTo("PerPod");
  }

  @Test
  void aCloudsOwnSecondNetworkGivesAnAddressOnTheFabric() {
    ObjectNode pod = pod(NIXL, NODE, "");
    pod.withObject("/metadata/annotations").put("k8s.volcengine.com/pod-networks", "[]");
    assertThat(verdict(ROCE, pod)).isEqualTo("Template");
    assertThat(plan(ROCE, pod).env()).containsKey("UCX_NET_DEVICES");
  }

  @ParameterizedTest
  @CsvSource({"16, Template Unverified NothingToInject", "8, PerPod"})
  void listsThatRayWouldSpoilAreGivenUpBeforeAnyRestart(int tp, String verdict) {
    String script = "ray start --head; vllm serve m -tp " + tp;
    assertThat(verdict("topology: {discover: {}}", pod(script, NODE, ""))).isEqualTo(verdict);
  }

  @Test
  void podsInOneNvlinkDomainNeedNoNic() {
    String script = "NCCL_MNNVL_ENABLE=1 sglang serve --tp 8 --nnodes 2";
    assertThat(verdict(DGX, pod(script, "resources: {limits: {nvidia.com/gpu: 4}}", "")))
        .isEqualTo("Template NothingToInject");
  }
}
