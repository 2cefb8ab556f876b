package dev.rankwire.library;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Vendor;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EngineSetupTest {
  private static final String NIXL = "--kv-transfer-config '{\"kv_connector\":\"NixlConnector\"}'";

  @Test
  void aPlainLaunchGetsTheDefaultLibraries() {
    Pod pod = Pod.sglang(2, "").rails(Rails.Routed);
    assertThat(pod.injected().entrySet())
        .map(Object::toString)
        .contains(
            "RANKWIRE_NICS=ib0,ib1",
            "CUDA_DEVICE_ORDER=PCI_BUS_ID",
            "MOONCAKE_DEVICE={'0':'ib0','1':'ib1'}",
            "UCC_CLS=basic",
            "UCC_TLS=cuda,nccl,ucp,self",
            "NCCL_IB_HCA==ib0:1,ib1:1",
            "UCX_NET_DEVICES=ib0:1,ib1:1")
        .hasSize(9);
    assertThat(pod.setup().libraries(null))
        .hasToString("{Mooncake=Unused, UCC=Unused, UCX=Unused, NCCL=Active}");
    assertThat(pod.verdict()).isEqualTo("fine");
  }

  @Test
  void eachLibraryGetsTheFabricInItsOwnSpelling() {
    Pod pod =
        Pod.sglang(2, "--moe-a2a-backend deepep")
            .env("CUDA_VISIBLE_DEVICES", "5,4")
            .rails(Rails.Routed);
    pod.libraries = EnumSet.allOf(Library.class);
    pod.gidIndex = 3;
    pod.trafficClass = 106;
    pod.tcpInterface = "eth0";
    pod.port = 2;
    assertThat(pod.injected().entrySet())
        .map(Object::toString)
        .contains(
            "MC_IB_PORT=2",
            "MC_GID_INDEX=3",
            "MC_IB_TC=106",
            "UCX_NET_DEVICES=ib5:2,ib4:2,eth0",
            "UCX_IB_GID_INDEX=3",
            "UCX_IB_TRAFFIC_CLASS=106",
            "NCCL_IB_GID_INDEX=3",
            "NCCL_IB_TC=106",
            "NCCL_SOCKET_IFNAME==eth0",
            "NVSHMEM_HCA_LIST=ib5:2,ib4:2",
            "NVSHMEM_IB_GID_INDEX=3",
            "NVSHMEM_IB_TRAFFIC_CLASS=106",
            "EP_NIC_NAME=ib5",
            "DEEP_EP_DEVICE_TO_HCA_MAPPING=4:ib4:2,5:ib5:2",
            "MORI_RDMA_DEVICES=ib5,ib4",
            "MORI_IB_GID_INDEX=3",
            "MORI_RDMA_TC=106",
            "MORI_SOCKET_IFNAME=eth0",
            "RANKWIRE_WARP_SIZE=32",
            "RANKWIRE_ITEMS_PER_WARP=128");
    assertThat(pod.state(Library.DeepEP)).isEqualTo(LibraryState.Active);
    assertThat(pod.state(Library.MoRI)).isEqualTo(LibraryState.Unused);
  }

  @Test
  void amdHasItsOwnTransportsAndDeviceLists() {
    Pod pod =
        Pod.sglang(2, "").env("ROCR_VISIBLE_DEVICES", "4,5,6,7").env("HIP_VISIBLE_DEVICES", "3,1");
    pod.vendor = Vendor.AMD;
    pod.libraries = EnumSet.of(Library.UCC, Library.FBGEMM);
    assertThat(pod.injected())
        .containsEntry("RANKWIRE_NICS", "ib7,ib5")
        .containsEntry("UCC_TLS", "rccl,ucp,self")
        .containsEntry("RANKWIRE_WARP_SIZE", "64")
        .containsEntry("RANKWIRE_ITEMS_PER_WARP", "256")
        .doesNotContainKey("CUDA_DEVICE_ORDER");
    assertThat(pod.with(p -> p.transports = List.of("nccl")).verdict())
        .isEqualTo("refused InvalidSpec");
  }

  @ParameterizedTest
  @CsvSource({
    "NCCL_IB_HCA, NCCL, NCCL_",
    "NCCL_CONF_FILE, NCCL, NCCL_",
    "UCX_CONFIG_DIR, UCX, UCX_",
    "UCX_NET_DEVICES, UCX, UCX_",
    "VLLM_GPU_NIC_PCIE_MAPPING, UCX, UCX_",
    "TORCH_UCC_NET_DEVICES, UCC, UCC_",
    "MC_CUSTOM_TOPO_JSON, Mooncake, MC_",
    "NVSHMEM_HCA_PE_MAPPING, NVSHMEM, NVSHMEM_",
    "MORI_RDMA_DEVICES, MoRI, MORI_",
  })
  void aUsersSelectorSilencesItsLibrary(String selector, Library library, String prefix) {
    for (Pod pod :
        List.of(
            Pod.vllm(8, "").env(selector, null),
            new Pod("export " + selector + "=x; vllm serve m"))) {
      pod.libraries = EnumSet.allOf(Library.class);
      pod.gidIndex = 3;
      assertThat(pod.state(library)).isEqualTo(LibraryState.Overridden);
      assertThat(pod.injected().keySet()).isNotEmpty().noneMatch(name -> name.startsWith(prefix));
      assertThat(pod.verdict()).isEqualTo("fine");
    }
  }

  @Test
  void anyOtherVariableOfTheUsersIsOnlySkipped() {
    assertThat(Pod.vllm(8, "").with(p -> p.sharp = true).env("UCC_TLS", "ucp").injected())
        .containsKey("UCC_CLS")
        .doesNotContainKeys("UCC_TLS", "UCC_CL_BASIC_TLS");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "tcp,cuda_copy | false",
        "^ib | false",
        "$(HIDDEN) | false",
        "rc_x,cuda | true",
        "^cuda_ipc | true",
        "all | true"
      })
  void ucxKeepsTcpWhenItHasNoRdmaTransport(String transports, boolean named) {
    Pod pod = Pod.vllm(8, NIXL).env("UCX_TLS", transports);
    assertThat(pod.injected().containsKey("UCX_NET_DEVICES")).isEqualTo(named);
    assertThat(pod.state(Library.UCX)).isEqualTo(named ? LibraryState.Active : LibraryState.Unused);
  }

  @ParameterizedTest
  @CsvSource({
    "python3 -m dynamo.vllm -tp 8, fine",
    "sglang serve --tp 8, fine",
    "sglang serve --tp 16, NoRdmaAccess",
    "./start.sh, NoRdmaAccess"
  })
  void onlyALaunchThatMayLeaveItsPodIsToldThatItHasNoRdma(String script, String verdict) {
    assertThat(new Pod(script).with(p -> p.rdmaAccess = false).verdict()).isEqualTo(verdict);
  }

  @Test
  void ucxKeepsTcpWithoutRdmaAccess() {
    Pod pod = Pod.vllm(8, NIXL).with(p -> p.rdmaAccess = false);
    assertThat(pod.injected()).doesNotContainKey("UCX_NET_DEVICES");
    assertThat(pod.verdict()).isEqualTo("NoRdmaAccess");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          ./start.sh                                                             |                                              | Mooncake=Unknown, UCX=Unknown, NCCL=Unknown
          sglang serve                                                           |                                              |
          sglang serve --tp 8                                                    | NCCL_NET=Socket                              |
          sglang serve --tp 8 --moe-a2a-backend deepep                           |                                              | NCCL=Active, NVSHMEM=Active, DeepEP=Active
          sglang serve --tp 8 --moe-a2a-backend $KIND                            |                                              | UCX=Unknown, NCCL=Active
          sglang serve --moe-a2a-backend mori --attention-backend $KIND          |                                              | MoRI=Active
          vllm serve m                                                           | VLLM_ALL2ALL_BACKEND=pplx                    | NVSHMEM=Active
          sglang serve --disaggregation-transfer-backend nixl                    |                                              | UCX=Active
          sglang serve --disaggregation-transfer-backend nixl                    | SGLANG_DISAGGREGATION_NIXL_BACKEND=LIBFABRIC |
          vllm serve m --kv_transfer_config '{"kv_connector":"NixlConnector"}'   |                                              | UCX=Active
          vllm serve m --kv-transfer-config '{"kv_connector":"NixlConnector","kv_connector_extra_config":{"backends":["GDS"]}}' |                                              |
          vllm serve m --kv-transfer-config "$CONFIG"                            |                                              | Mooncake=Unknown, UCX=Unknown
          vllm serve $MODEL --max-num-seqs $MOST                                 |                                              |
          python3 -m dynamo.vllm                                                 |                                              | UCX=Unknown
          python3 -m dynamo.vllm --is-prefill-worker                             |                                              | UCX=Active
          vllm serve m --kv-transfer-config '{"kv_connector":"P2pNcclConnector"}' |                                              | NCCL=Active
          sglang serve --hicache-storage-backend nixl                            |                                              |
          python3 -m dynamo.vllm --connector none                                |                                              |
          trtllm-serve m --tp_size 8                                             |                                              | UCX=Unknown, NCCL=Active
          """)
  void aLibraryIsActiveOnlyWhereTheLaunchIsSeenToUseIt(
      String script, String variable, String states) {
    Pod pod = new Pod(script).env(variable);
    Map<Library, LibraryState> found = pod.setup().libraries(pod.plan());
    found.values().removeIf(LibraryState.Unused::equals);
    assertThat(found).hasToString("{" + requireNonNullElse(states, "") + "}");
    assertThat(pod.setup().hasEffect(pod.plan())).isEqualTo(states != null);
  }

  @ParameterizedTest
  @CsvSource({
    "echo $RANKWIRE_NICS, true",
    "echo ${NCCL_IB_HCA} $(date), true",
    "echo $(RANKWIRE_NICS), true",
    "true # uses $RANKWIRE_NICS and $(RANKWIRE_NICS), false",
    "echo RANKWIRE_NICS $MY_RANKWIRE_NICS $RANKWIRE_NICS_TOO, false"
  })
  void aCommandThatReadsAVariableGetsIt(String line, boolean read) {
    assertThat(new Pod(line + "\nvllm serve m").setup().hasEffect(null)).isEqualTo(read);
  }

  @Test
  void anotherEngineGetsTheListsAndNoMap() {
    assertThat(new Pod("trtllm-serve m").env("MOONCAKE_MASTER=m:1").injected())
        .containsKeys("NCCL_IB_HCA", "UCX_NET_DEVICES")
        .doesNotContainKeys("MOONCAKE_DEVICE", "RANKWIRE_GPU_DEVICES");
  }

  @ParameterizedTest
  @CsvSource({
    "/etc/nccl.conf, NCCL",
    "/root/.nccl.conf, NCCL",
    "/etc/ucx/, UCX",
    "/opt/ucc/share/ucc.conf, UCC"
  })
  void aMountedConfigFileIsNotOverruled(String path, Library library) {
    assertThat(Pod.vllm(8, NIXL).with(p -> p.mounts = List.of(path)).state(library))
        .isEqualTo(LibraryState.Overridden);
  }

  @Test
  void withoutNicsEachVariableForCommandsNamesNone() {
    assertThat(Pod.sglang(8, "").setup().valuesWithoutNics())
        .isEqualTo(
            Map.of(
                "RANKWIRE_NICS", "", "RANKWIRE_GPU_DEVICES", "", "RANKWIRE_DEVICE_NAME", "\"\""));
  }

  @Test
  void efaGetsNoVerbsLists() {
    Pod pod = Pod.sglang(8, "").with(p -> p.linkLayer = LinkLayer.EFA);
    assertThat(pod.injected())
        .containsKey("MOONCAKE_DEVICE")
        .doesNotContainKeys("UCX_NET_DEVICES", "NCCL_IB_HCA");
    assertThat(pod.state(Library.NCCL)).isEqualTo(LibraryState.Unused);
  }

  @ParameterizedTest
  @CsvSource({
    "sudo sglang serve --tp 8, Unverified",
    "env -i bash -c \"sglang serve --tp 8\", Unverified",
    "sudo -E sglang serve --tp 8, fine",
    "sudo sysctl -w a=1; sglang serve --tp 8, fine"
  })
  void warnsOfAProgramThatDropsTheVariables(String script, String verdict) {
    assertThat(new Pod(script.replace("--tp 8", "--tp 16")).verdict()).isEqualTo(verdict);
  }

  @Test
  void vllmsLocalReplicasDecideThePods() {
    assertThat(Pod.vllm(8, "-dp 2 -dpl 1 --nnodes 1").plan().layout().pods()).isEqualTo(2);
    assertThat(Pod.vllm(1, "-dp 8 --data-parallel-size-local 4").plan().layout().pods())
        .isEqualTo(2);
    assertThat(Pod.vllm(16, "-dp 2 --data-parallel-rank 1 --nnodes 2").plan().layout().pods())
        .isEqualTo(4);
  }

  @Test
  void neverGuessesWhichGpuARankHas() {
    String all = "ib0,ib1,ib2,ib3,ib4,ib5,ib6,ib7";
    String serve = "sglang serve " + Pod.HICACHE;
    for (Pod pod :
        List.of(
            new Pod(serve + " --base-gpu-id $BASE"),
            new Pod(serve).env("CUDA_VISIBLE_DEVICES", null),
            new Pod(serve).env("CUDA_VISIBLE_DEVICES", "GPU-8932f937"),
            new Pod(serve + " & " + serve + " --base-gpu-id 1"),
            new Pod("for i in 0 1; do CUDA_VISIBLE_DEVICES=$i " + serve + " & done"))) {
      assertThat(pod.injected())
          .containsEntry("MOONCAKE_DEVICE", "{'0':'" + all + "'}")
          .containsEntry("RANKWIRE_NICS", all);
      assertThat(pod.verdict()).isEqualTo("Unverified");
    }
    assertThat(Pod.vllm(2, "--distributed-executor-backend ray").injected())
        .containsEntry("RANKWIRE_NICS", all);
  }

  @Test
  void saysWhatItCannotSee() {
    assertThat(Pod.vllm(8, NIXL).with(p -> p.envFrom = true).verdict()).isEqualTo("Unverified");
    assertThat(Pod.vllm(8, NIXL).with(p -> p.envFrom = true).running().verdict()).isEqualTo("fine");
    assertThat(Pod.vllm(8, NIXL).env("CUDA_DEVICE_ORDER", "FASTEST_FIRST").verdict())
        .isEqualTo("Unverified");
  }

  @Test
  void configuresUcc() {
    Pod pod = Pod.vllm(2, "").rails(Rails.Routed);
    pod.vllmAllReduce = true;
    pod.sharp = true;
    pod.transports = List.of("ucp", "mlx5");
    pod.tune = Map.of("ucp", "allreduce:inf");
    assertThat(pod.injected().entrySet())
        .map(Object::toString)
        .contains(
            "VLLM_USE_UCC=1",
            "UCC_TLS=ucp,mlx5,sharp",
            "UCC_CL_BASIC_TLS=ucp,mlx5,sharp",
            "UCC_TL_UCP_TUNE=allreduce:inf",
            "UCC_TL_SHARP_DEVICES=ib0:1,ib1:1",
            "UCC_TL_MLX5_NET_DEVICES=ib0:1,ib1:1");
    assertThat(pod.state(Library.UCC)).isEqualTo(LibraryState.Active);
    assertThat(pod.with(p -> p.linkLayer = LinkLayer.Ethernet).verdict())
        .isEqualTo("refused InvalidSpec");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ucp | allreduce:0-4k:cuda:inf | true",
        "ucp | ALLREDUCE,bcast:4kb-1m,8M-inf:CudaManaged:[2-8,16]:@knomial#barrier:0 | true",
        "nccl | 0 | true",
        "ucp | allreduce:0-4k:1#allreduce:4k-inf:2 | true",
        "ucp | allreduce:[2-4]:1#allreduce:[5]:2 | true",
        "ucp | allreduce:0-8k:1#allreduce:4k-inf:2 | false",
        "ucp | 0#allreduce:inf | false",
        "sharp | inf | false",
        "ucp | allreduce:0-4k:cuda | false",
        "ucp | all_reduce:inf | false",
        "ucp | 1:2 | false",
        "ucp | 1m-4k:inf | false",
        "ucp | [8-2]:inf | false",
        "ucp | cpu:inf | false",
      })
  void checksTuningAgainstUccsGrammar(String transport, String tuning, boolean valid) {
    assertThat(Pod.vllm(8, "").with(p -> p.tune = Map.of(transport, tuning)).verdict())
        .isEqualTo(valid ? "fine" : "refused InvalidSpec");
  }

  @ParameterizedTest
  @CsvSource({
    "echo NCCL_IB_HCA=ib0 >>/etc/nccl.conf, Overridden",
    "cp /site/nccl ~/.nccl.conf, Overridden",
    "cat /etc/nccl.conf >/dev/stderr, Active",
    "true # >/etc/nccl.conf, Active"
  })
  void aConfigFileThatTheCommandWritesIsTheUsersChoice(String first, LibraryState state) {
    assertThat(new Pod(first + "\nvllm serve m -tp 8").state(Library.NCCL)).isEqualTo(state);
  }
}
