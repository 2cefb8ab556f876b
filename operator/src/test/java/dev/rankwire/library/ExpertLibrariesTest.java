package dev.rankwire.library;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Nic;
import java.util.EnumSet;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What NVSHMEM, DeepEP and MoRI do with their variables. */
class ExpertLibrariesTest {
  private static Pod pod() {
    return Pod.sglang(2, "--moe-a2a-backend deepep")
        .with(pod -> pod.libraries = EnumSet.allOf(Library.class));
  }

  @Test
  void nvshmemIsToldOfNamesThatItWouldSkip() {
    assertThat(pod().injected()).containsEntry("NVSHMEM_HCA_PREFIX", "ib");
    assertThat(pod().with(pod -> pod.linkLayer = LinkLayer.EFA).injected())
        .doesNotContainKey("NVSHMEM_HCA_PREFIX");
  }

  @ParameterizedTest
  @CsvSource({
    "mlx5_0 mlx5_bond_1,",
    "ibp0 ibp1 ibp10, ibp",
    "rocep145s0 rocep146s0 rocep9s0, rocep",
    "ibp3, ibp3",
    "mlx5_0 ibp0, ''",
  })
  void nvshmemsPrefixAdmitsEveryNic(String names, String prefix) {
    assertThat(NvshmemSetup.prefix(Stream.of(names.split(" ")).map(Nic::named).toList()))
        .isEqualTo(Optional.ofNullable(prefix));
  }

  @ParameterizedTest
  @CsvSource({
    "NVSHMEM_HCA_PREFIX, NVSHMEM, NVSHMEM_HCA_LIST",
    "NVSHMEM_HCA_PREFIX, DeepEP, DEEP_EP_DEVICE_TO_HCA_MAPPING",
    "MORI_IO_RDMA_NIC_IDX, MoRI, MORI_RDMA_DEVICES",
  })
  void aListIsNotAddedToTheUsersOwnChoice(String selector, Library library, String list) {
    Pod pod = pod().env(selector, "1");
    assertThat(pod.injected()).doesNotContainKey(list);
    assertThat(pod.state(library)).isEqualTo(LibraryState.Overridden);
  }

  @Test
  void theNicThatDeepEpQueriesSelectsNothing() {
    assertThat(pod().env("EP_NIC_NAME", "ib3").injected())
        .containsKey(DeepEpSetup.MAPPING)
        .doesNotContainKey("EP_NIC_NAME");
  }

  @Test
  void deepEpGetsNoMapWhenGpusAreNamedByUuid() {
    assertThat(pod().env("CUDA_VISIBLE_DEVICES", "GPU-1f2e,GPU-3d4c").injected())
        .containsKeys("EP_NIC_NAME", "NVSHMEM_HCA_LIST")
        .doesNotContainKey(DeepEpSetup.MAPPING);
    assertThat(pod().env("CUDA_VISIBLE_DEVICES", null).injected()).containsKey(DeepEpSetup.MAPPING);
  }
}
