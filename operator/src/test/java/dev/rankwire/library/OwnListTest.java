package dev.rankwire.library;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.Finding;
import dev.rankwire.plan.PodPlan;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The user's own lists, on a node whose GPUs have ib0 to ib7 and whose ib10 is for storage. */
class OwnListTest {
  private static final String FLAGS =
      "--nnodes 2 --disaggregation-transfer-backend nixl --moe-a2a-backend deepep";

  private static String warnings(Pod pod, PodPlan plan) {
    return pod.setup().warnings(plan).stream().map(Finding::toString).collect(joining());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          NCCL_IB_HCA==ib0,ib1                        |
          NCCL_IB_HCA=^ib10                           |
          NCCL_IB_HCA=$(RANKWIRE_NICS)                |
          UCX_NET_DEVICES=ib0:1,ib1:1,eth0            |
          NVSHMEM_HCA_PE_MAPPING=ib0:1:1,ib1:1:1      |
          DEEP_EP_DEVICE_TO_HCA_MAPPING=0:ib0:1,1:ib1:1 |
          MORI_RDMA_DEVICES=ib10                      |
          NCCL_IB_HCA=ib0,ib1                   | NCCL_IB_HCA takes ib10, which the plan leaves out (slower)
          NCCL_IB_HCA==ib0:1                    | misses ib1
          UCX_NET_DEVICES=ib0:1,ib1:2           | names other ports than ib1:1
          NCCL_IB_HCA=^=ib1,ib10                | misses ib1
          NCCL_IB_HCA==ib0,ib1,ib9              | names ib9, which the node lacks
          UCX_NET_DEVICES=all                   | takes ib10
          NVSHMEM_HCA_LIST=ib10:1               | misses ib0,ib1
          NCCL_IB_HCA==ib0,ib1 NCCL_CROSS_NIC=0 | misses ib2,ib3,ib4,ib5,ib6,ib7
          """)
  void aListIsComparedWithThePlan(String variables, String fault) {
    Pod pod = Pod.sglang(4, FLAGS).env(variables);
    if (fault == null) {
      assertThat(warnings(pod, pod.plan())).isEmpty();
    } else {
      assertThat(warnings(pod, pod.plan())).startsWith("OwnListSuspect").contains(fault);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UCX_TLS=tcp,cuda_copy",
        "UCX_TLS=^ib",
        "UCX_NET_DEVICES=eth0",
        "NCCL_IB_DISABLE=1",
        "NCCL_NET=Socket"
      })
  void tcpIsNamedWithoutHardwareAndOnlyWhereItIsUsed(String variable) {
    assertThat(warnings(Pod.sglang(16, FLAGS).env(variable), null))
        .contains("OwnListSuspect", "TCP");
    assertThat(warnings(Pod.sglang(8, "").env(variable), null)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "NCCL_IB_HCA=mlx5 | refused TopologyMismatch",
        "UCX_NET_DEVICES=rocep1s0:1 | refused TopologyMismatch",
        "NVSHMEM_HCA_PREFIX=ibp | refused TopologyMismatch",
        "NCCL_IB_HCA=^mlx5_1,ib10 | fine",
        "NCCL_IB_HCA=^ib10 NVSHMEM_HCA_PREFIX=ibp UCX_NET_DEVICES=ib0:1,mlx5_0:1 | fine"
      })
  void namesOfAnotherKindOfNodeContradictTheTopology(String variables, String verdict) {
    assertThat(Pod.sglang(8, "").env(variables).verdict()).isEqualTo(verdict);
  }

  @Test
  void whereGpusShareNicsAListDoesNotSpreadThem() {
    Pod nixl = Pod.sglang(8, "--disaggregation-transfer-backend nixl");
    Pod byNumber = Pod.sglang(8, "--moe-a2a-backend deepep").env("NVSHMEM_ENABLE_NIC_PE_MAPPING=1");
    assertThat(List.of(nixl, byNumber)).map(Pod::verdict).containsOnly("fine");
    nixl.gpusPerNic = 2;
    byNumber.gpusPerNic = 2;
    assertThat(warnings(nixl, nixl.plan())).contains("SharedNic", "perRankEnv: PythonHook");
    assertThat(warnings(byNumber, byNumber.plan()))
        .contains("OwnListSuspect", "GPU1 ib1", "GPU4 ib0");
  }

  @Test
  void moriTakesNoMapInItsVariableEither() {
    Pod pod =
        Pod.sglang(8, "--moe-a2a-backend mori").env("MORI_RDMA_DEVICES=$(RANKWIRE_GPU_DEVICES)");
    assertThat(pod.verdict()).isEqualTo("DeviceNameShadowed");
  }
}
