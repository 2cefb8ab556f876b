package dev.rankwire.library;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.launch.EngineContainer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What fabric.rails, Ray and a pod's own GID index do to the values of a pod on GPUs 4 and 5. */
class RailsTest {
  private static final String NIXL = "--disaggregation-transfer-backend nixl";
  private static final String RAY = "-pp 2 --distributed-executor-backend ray";

  private static Pod onTwoGpus(Pod pod) {
    return pod.with(p -> p.own = List.of(4, 5));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Routed   |                                    | false | false |
          Routed   | NCCL_CROSS_NIC=0                   | false | false |
                   |                                    | false | true  |
                   | MC_ENABLE_HCA_PEER_AFFINITY=false  | false | true  |
                   | MC_ENABLE_HCA_PEER_AFFINITY=true   | true  | true  |
                   | MC_ENABLE_DEST_DEVICE_AFFINITY=0   | true  | true  |
                   | NCCL_CROSS_NIC=0                   | true  | true  |
          Isolated |                                    | true  | true  | MC_ENABLE_DEST_DEVICE_AFFINITY=1 NCCL_CROSS_NIC=0
          Isolated | MC_ENABLE_HCA_PEER_AFFINITY=1      | true  | true  | NCCL_CROSS_NIC=0
          Isolated | NCCL_CROSS_NIC=1                   | true  | true  | MC_ENABLE_DEST_DEVICE_AFFINITY=1
          Isolated | VLLM_ALL2ALL_BACKEND=deepep_v2     | true  | true  | MC_ENABLE_DEST_DEVICE_AFFINITY=1
          """)
  void railsDecideTheListsAndTheSameRailSettings(
      Rails rails,
      String variable,
      boolean allForMooncake,
      boolean allForTheRest,
      String settings) {
    Map<String, String> env =
        onTwoGpus(Pod.sglang(2, Pod.HICACHE)).rails(rails).env(variable).injected();
    String list = (allForTheRest ? Pod.ALL_NICS : "ib4,ib5").replaceAll("\\d", "$0:1");
    assertThat(env)
        .containsEntry("MOONCAKE_DEVICE", allForMooncake ? Pod.ALL_NICS : "{'0':'ib4','1':'ib5'}")
        .containsEntry("UCX_NET_DEVICES", list)
        .containsEntry("NCCL_IB_HCA", "=" + list);
    assertThat(
            env.entrySet().stream()
                .map(Object::toString)
                .filter(entry -> entry.matches(".*(AFFINITY|CROSS_NIC|ROCE).*"))
                .collect(joining(" ")))
        .isEqualTo(requireNonNullElse(settings, ""));
  }

  @ParameterizedTest
  @CsvSource({
    "Routed, true, fine",
    ", true, RailsUnknown",
    "Isolated, false, PerRankEnvUnavailable"
  })
  void oneNicForEachRankNeedsRoutedRails(Rails rails, boolean hooked, String verdict) {
    Pod pod =
        Pod.sglang(8, NIXL).rails(rails).running().with(p -> p.perRankEnv = PerRankEnv.PythonHook);
    assertThat(pod.injected().containsKey("RANKWIRE_RANK_ENV")).isEqualTo(hooked);
    assertThat(pod.verdict()).isEqualTo(verdict);
  }

  @Test
  void ucxsSameRailSettingIsLeftToTheUser() {
    Pod pod = Pod.sglang(8, NIXL).rails(Rails.Isolated).with(p -> p.linkLayer = LinkLayer.Ethernet);
    assertThat(pod.setup().warnings(pod.plan()))
        .singleElement()
        .asString()
        .contains("local_subnet");
    assertThat(pod.env("UCX_IB_ROCE_REACHABILITY_MODE=local_subnet").verdict()).isEqualTo("fine");
  }

  @ParameterizedTest
  @CsvSource({
    "vllm serve m -tp 2 " + RAY + ", true",
    "vllm serve m -tp 4, true",
    "vllm serve m -tp 2 -dp 2 --data-parallel-backend ray, true",
    "until ray start --address head:6379 --block; do sleep 1; done, true",
    "bash serve.sh worker --ray_address=head, true",
    "vllm serve m -tp 4 --nnodes 2, false",
    "echo array start; echo ray start; vllm serve m -tp 2, false"
  })
  void underRayTheListsAreRightOnEveryPod(String script, boolean ray) {
    Pod pod = onTwoGpus(new Pod(script)).rails(Rails.Routed);
    assertThat(pod.injected().get("NCCL_IB_HCA").split(",")).hasSize(ray ? 8 : 2);
    pod.oneKindOfNode = false;
    assertThat(pod.injected().keySet().stream().anyMatch(name -> name.matches("(NCCL|UCX)_.*")))
        .isEqualTo(!ray);
  }

  @Test
  void whatIsOnePodsAloneIsKeptFromRay() {
    EngineContainer.Observed own = new EngineContainer.Observed(Map.of(), 7, true);
    Pod pod = onTwoGpus(Pod.vllm(2, "")).with(p -> p.observed = own).with(p -> p.gidIndex = 3);
    assertThat(pod.injected())
        .containsEntry("NCCL_IB_GID_INDEX", "7")
        .containsEntry("UCX_IB_GID_INDEX", "7");
    assertThat(onTwoGpus(Pod.vllm(2, RAY)).with(p -> p.observed = own).injected())
        .containsEntry("MC_GID_INDEX", "7")
        .doesNotContainKeys(
            "NCCL_IB_GID_INDEX", "UCX_IB_GID_INDEX", "NCCL_IB_HCA", "UCX_NET_DEVICES");
  }

  @Test
  void aPodsGidIndexIsKeptFromTheRayThatVllmTurnsToByItself() {
    Pod pod =
        onTwoGpus(Pod.vllm(4, ""))
            .with(p -> p.observed = new EngineContainer.Observed(Map.of(), 7, false));
    assertThat(pod.injected())
        .containsKey("NCCL_IB_HCA")
        .doesNotContainKeys("NCCL_IB_GID_INDEX", "UCX_IB_GID_INDEX");
  }

  @Test
  void anOwnMooncakeListStillKeepsToOneRail() {
    Pod pod = Pod.sglang(8, Pod.HICACHE).env("MOONCAKE_DEVICE", Pod.ALL_NICS).rails(Rails.Isolated);
    assertThat(pod.injected())
        .containsEntry("MC_ENABLE_DEST_DEVICE_AFFINITY", "1")
        .doesNotContainKey("MOONCAKE_DEVICE");
  }
}
