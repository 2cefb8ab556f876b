package dev.rankwire.library;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rankwire.Finding;
import dev.rankwire.Refusal;
import dev.rankwire.launch.EngineContainer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MooncakeTest {
  /** Short names keep the tables readable. */
  private static String spelled(String flags) {
    return flags
        .replace("EIGHT", Pod.ALL_NICS)
        .replace("STORE", Pod.HICACHE)
        .replace("EXTRA", "--hicache-storage-backend-extra-config")
        .replace("SERVER", "\"master_server_address\":\"m:1\"")
        .replace("PREFILL", "--disaggregation-mode prefill")
        .replace("BACKEND", "--disaggregation-transfer-backend")
        .replace("NICFLAG", "--disaggregation-ib-device")
        .replace("TRANSFER", "--kv-transfer-config");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          STORE | | fine
          STORE | MOONCAKE_DEVICE=ib0 | DeviceNameShadowed
          STORE | MOONCAKE_DEVICE=$(RANKWIRE_NICS) | fine
          STORE | MC_MS_AUTO_DISC=1 | DeviceNameShadowed
          STORE | MC_MS_AUTO_DISC=0 | fine
          --port 1 | MC_MS_AUTO_DISC=1 | fine
          STORE EXTRA '{"prefetch_threshold":1}' | | fine
          STORE EXTRA '{SERVER}' | | DeviceNameShadowed
          STORE EXTRA '{SERVER,"device_name":"ib0"}' | | DeviceNameShadowed
          STORE EXTRA '{SERVER,"protocol":"tcp"}' | | fine
          STORE EXTRA '{SERVER,"standalone_storage":true}' | | fine
          STORE EXTRA '{SERVER,"device_name":$(RANKWIRE_DEVICE_NAME)}' | | fine
          STORE EXTRA '{SERVER,"size": $(SIZE),"device_name":'"$RANKWIRE_DEVICE_NAME"'}' | | fine
          STORE EXTRA "$JSON" | JSON={"client_server_address":"c","device_name":$(RANKWIRE_DEVICE_NAME)} | fine
          STORE EXTRA '{SERVER,"device_name":"$(RANKWIRE_DEVICE_NAME)"}' | | DeviceNameShadowed
          STORE EXTRA '{SERVER,"device_name":$(RANKWIRE_GPU_DEVICES)}' | | DeviceNameShadowed
          STORE EXTRA '{SERVER,"device_name":"$(NICS)"}' | | Unverified
          STORE EXTRA "$JSON" | | Unverified
          STORE EXTRA @/etc/m.json | | DeviceNameShadowed
          STORE EXTRA @/etc/m.json | MOONCAKE_MASTER=m:1 | Unverified
          STORE EXTRA @/etc/m.toml | | DeviceNameShadowed
          STORE EXTRA @m.yaml | | Unverified
          --hicache-storage-backend $KIND EXTRA @/etc/m.toml | | Unverified
          STORE | SGLANG_HICACHE_MOONCAKE_CONFIG_PATH=/etc/m.json | DeviceNameShadowed
          STORE EXTRA '{SERVER,"device_name":$(RANKWIRE_DEVICE_NAME)}' | SGLANG_HICACHE_MOONCAKE_CONFIG_PATH=/m.json | fine
          --hicache-storage-backend file | SGLANG_HICACHE_MOONCAKE_CONFIG_PATH=/m.json | fine
          PREFILL | | DeviceNameShadowed
          PREFILL NICFLAG ib0,ib1 | | DeviceNameShadowed
          PREFILL NICFLAG $IB_DEVICE_LIST | IB_DEVICE_LIST=ib0,ib2 | DeviceNameShadowed
          PREFILL NICFLAG ib0 | | OwnListSuspect
          PREFILL NICFLAG $IB_DEVICE_LIST | IB_DEVICE_LIST=$(RANKWIRE_GPU_DEVICES) | fine
          PREFILL NICFLAG $IB_DEVICE_LIST | | Unverified
          PREFILL NICFLAG "$RANKWIRE_GPU_DEVICES" | | fine
          PREFILL NICFLAG '$(RANKWIRE_GPU_DEVICES)' | | fine
          PREFILL --mooncake-ib-device $(RANKWIRE_NICS) | | fine
          PREFILL NICFLAG $(RANKWIRE_GPU_DEVICES) | | DeviceNameShadowed
          PREFILL NICFLAG "$(RANKWIRE_GPU_DEVICES)" | | DeviceNameShadowed
          PREFILL $MORE | | Unverified
          PREFILL --config /server.yaml | | Unverified
          PREFILL BACKEND nixl | | fine
          PREFILL BACKEND mooncake_tcp | | OwnListSuspect
          PREFILL | MC_FORCE_TCP=1 | OwnListSuspect
          PREFILL | MC_FORCE_MNNVL=1 | fine
          PREFILL | MC_INTRANODE_NVLINK=1 | fine
          PREFILL NICFLAG "$RANKWIRE_DEVICE_NAME" | | DeviceNameShadowed
          STORE | MC_MS_AUTO_DISC=$(DISCOVER) | Unverified
          STORE | MC_USE_TENT=1 | Unverified
          PREFILL BACKEND mori NICFLAG "$RANKWIRE_GPU_DEVICES" | | DeviceNameShadowed
          STORE PREFILL NICFLAG "$RANKWIRE_GPU_DEVICES" | | fine
          --disaggregation-mode agg | | fine
          --disaggregation-mode pd | | fine
          --encoder-only --encoder-transfer-backend mooncake | | DeviceNameShadowed
          --language-only --encoder-transfer-backend mooncake NICFLAG "$RANKWIRE_GPU_DEVICES" | | fine
          --encoder-only --encoder-transfer-backend zmq_to_scheduler | | fine
          --elastic-ep-backend mooncake | | DeviceNameShadowed
          --enable-lmcache | LMCACHE_CONFIG_FILE=/l.yaml | Unverified
          --port 1 | MOONCAKE_DEVICE=ib0 | fine
          STORE | MOONCAKE_DEVICE=EIGHT | fine
          PREFILL NICFLAG EIGHT | | fine
          PREFILL | MC_TE_FILTERS=EIGHT | fine
          PREFILL | MC_TE_FILTERS=ib0 | OwnListSuspect
          PREFILL NICFLAG ib10 $MORE | | DeviceNameShadowed
          --disaggregation-mode $ROLE NICFLAG ib10 | | DeviceNameShadowed
          PREFILL NICFLAG /etc/nics.json | | Unverified
          PREFILL BACKEND nixl NICFLAG ib10 | | fine
          PREFILL BACKEND mori NICFLAG ib10 | | OwnListSuspect
          PREFILL BACKEND mori NICFLAG "$RANKWIRE_NICS" | | fine
          STORE PREFILL NICFLAG "$RANKWIRE_NICS" | | TransferEngineNotShared
          STORE --mooncake-ib-device ib0 | | TransferEngineNotShared
          STORE --mooncake-ib-device ib0 | SGLANG_HICACHE_MOONCAKE_REUSE_TE=0 | fine
          """)
  void judgesSglang(String flags, String variable, String verdict) {
    assertThat(
            Pod.sglang(8, spelled(flags))
                .env(variable == null ? null : spelled(variable))
                .verdict())
        .isEqualTo(verdict);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          TRANSFER '{"kv_connector":"NixlConnector"}' | MOONCAKE_DEVICE=ib0 | fine
          TRANSFER '{"kv_connector":"MooncakeConnector"}' | | DeviceNameShadowed
          TRANSFER '{"kv_connector":"MooncakeConnector","kv_connector_extra_config":{"device_name":$(RANKWIRE_DEVICE_NAME)}}' | | fine
          TRANSFER '{"kv_connector":"MultiConnector","kv_connector_extra_config":{"connectors":[{"kv_connector":"MooncakeConnector"}]}}' | | DeviceNameShadowed
          TRANSFER '{"kv_connector":"MooncakeStoreConnector"}' | MOONCAKE_CONFIG_PATH=/m.json | DeviceNameShadowed
          TRANSFER '{"kv_connector":"LMCacheConnectorV1"}' | MOONCAKE_CONFIG_PATH=/m.json | Unverified
          TRANSFER '{"kv_connector":"LMCacheConnectorV1"}' | LMCACHE_CONFIG_FILE=/l.yaml | Unverified
          TRANSFER '{"kv_connector":"LMCacheConnectorV1"}' | LMCACHE_REMOTE_URL=redis://cache | fine
          TRANSFER '{"kv_connector":"MooncakeConnector","kv_connector_extra_config":{"device_name":"EIGHT"}}' | | fine
          TRANSFER.kv_connector MooncakeConnector | | DeviceNameShadowed
          TRANSFER.kv_connector MooncakeConnector TRANSFER.kv_connector_extra_config.device_name=EIGHT | | fine
          TRANSFER.kv_connector MooncakeConnector TRANSFER.kv_connector_extra_config.device_name $RANKWIRE_DEVICE_NAME | | fine
          --served-model-name $RANKWIRE_GPU_DEVICES | | Unverified
          --max-num-seqs $RANKWIRE_WARP_SIZE | | Unverified
          --max-num-seqs $RANKWIRE_WARP_SIZE | RANKWIRE_WARP_SIZE=32 | fine
          """)
  void judgesVllm(String flags, String variable, String verdict) {
    assertThat(Pod.vllm(8, spelled(flags)).env(variable).verdict()).isEqualTo(verdict);
  }

  @Test
  void aScriptMayWriteTheFileItself() {
    String script =
        """
        cat > /tmp/m.json <<END
        {"master_server_address": "m:1", "device_name": $RANKWIRE_DEVICE_NAME}
        END
        SGLANG_HICACHE_MOONCAKE_CONFIG_PATH=/tmp/m.json sglang serve --tp 8\s""";
    assertThat(new Pod(script + Pod.HICACHE).verdict()).isEqualTo("fine");
  }

  @Test
  void theMapIsKeyedByRankAndTheFlagByGpu() {
    assertThat(Pod.sglang(2, "--base-gpu-id 1").env("CUDA_VISIBLE_DEVICES", "7,5,3").injected())
        .containsEntry("MOONCAKE_DEVICE", "{'0':'ib5','1':'ib3'}")
        .containsEntry("RANKWIRE_DEVICE_NAME", "'{\\'0\\':\\'ib5\\',\\'1\\':\\'ib3\\'}'")
        .containsEntry("RANKWIRE_GPU_DEVICES", "{'0':'ib7','1':'ib5','2':'ib3'}")
        .containsEntry("RANKWIRE_NICS", "ib5,ib3");
  }

  @Test
  void aKeyThatSeveralGpusLookUpGetsAllTheirNics() {
    Pod pod =
        Pod.sglang(
            4, spelled("--dp 2 --enable-dp-attention STORE PREFILL NICFLAG $RANKWIRE_GPU_DEVICES"));
    assertThat(pod.injected()).containsEntry("MOONCAKE_DEVICE", "{'0':'ib0,ib2','1':'ib1,ib3'}");
    assertThat(pod.verdict()).isEqualTo("TransferEngineNotShared");
    assertThat(pod.with(p -> p.nicScope = NicScope.Pod).verdict()).isEqualTo("fine");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"NUMA | ib2,ib3 | ib4", "Pod | ib2,ib3,ib4 | ib2,ib3,ib4"})
  void scopeWidensARanksNics(NicScope scope, String first, String last) {
    assertThat(Pod.sglang(3, "--base-gpu-id 2").with(p -> p.nicScope = scope).injected())
        .containsEntry(
            "MOONCAKE_DEVICE", "{'0':'%s','1':'%s','2':'%s'}".formatted(first, first, last));
  }

  @ParameterizedTest
  @CsvSource({
    "STORE, , false",
    "STORE, MOONCAKE_PROTOCOL=rdma, false",
    "STORE, MOONCAKE_STANDALONE_STORAGE=1, true",
    "STORE, MC_MS_AUTO_DISC=0, true",
    "--port 1, , true"
  })
  void aStoreThatCanOpenNoNicKeepsItsTcpFallback(String flags, String variable, boolean mapped) {
    Pod pod = Pod.sglang(8, spelled(flags)).env(variable).env("MOONCAKE_MASTER", "m:1");
    assertThat(pod.injected()).containsKey("MOONCAKE_DEVICE");
    pod.rdmaAccess = false;
    assertThat(pod.injected().containsKey("MOONCAKE_DEVICE")).isEqualTo(mapped);
    if (!mapped) {
      assertThat(pod.verdict()).isEqualTo("NoRdmaAccess");
      assertThat(pod.state(Library.Mooncake)).isEqualTo(LibraryState.Unused);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--remote-instance-weight-loader-backend transfer_engine",
        "--encoder-only --enable-mm-global-cache"
      })
  void aReaderThatParsesNoMapGetsAList(String flags) {
    Pod pod = Pod.sglang(2, flags);
    assertThat(pod.injected()).containsEntry("MOONCAKE_DEVICE", "ib0,ib1");
    assertThat(pod.state(Library.Mooncake)).isEqualTo(LibraryState.Active);
  }

  @ParameterizedTest
  @CsvSource({
    "STORE, MC_FORCE_TCP=1",
    "STORE, MOONCAKE_PROTOCOL=tcp",
    "STORE PREFILL BACKEND mooncake_tcp,",
    "--enable-mm-global-cache, MC_FORCE_TCP=1"
  })
  void forcedTcpGetsNoNic(String flags, String variable) {
    assertThat(Pod.sglang(8, spelled(flags)).env(variable).injected())
        .doesNotContainKey("MOONCAKE_DEVICE")
        .containsEntry("RANKWIRE_DEVICE_NAME", "''");
  }

  @ParameterizedTest
  @CsvSource({"MOONCAKE_PROTOCOL=tcp, fine", ", NoRdmaAccess"})
  void withoutRdmaNoFlagIsAdvisedThatWouldStopTheEngine(String variable, String verdict) {
    assertThat(
            Pod.sglang(8, spelled("PREFILL"))
                .env(variable)
                .with(p -> p.rdmaAccess = false)
                .verdict())
        .isEqualTo(verdict);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          ib0,ib1                    |
          ib1,ib0,ib7                |
          {"0":"ib0","1":"ib1,ib2"}  |
          ib0,ib2                    | misses ib1
          ib0,ib1,ib10               | takes ib10, which the plan leaves out (slower)
          ib0,ib1,ib99               | names ib99, which the node lacks
          ib0:1,ib1:1                | has a name with a port
          ib0;ib1                    | more than commas
          {"0":"ib1","1":"ib0"}      | gives key 0 ib1, where GPU 0 needs ib0
          {"0":"ib0"}                | gives key 1 nothing
          {0:"ib0",1:"ib1"}          | is not valid JSON
          """)
  void ownDevicesAreComparedWithThePlan(String devices, String fault) {
    for (Pod pod :
        List.of(
            Pod.sglang(2, spelled("PREFILL NICFLAG '" + devices + "'")),
            Pod.sglang(2, Pod.HICACHE).env("MOONCAKE_DEVICE", devices))) {
      List<Finding> problems = pod.setup().problems(pod.plan());
      if (fault == null) {
        assertThat(problems).isEmpty();
      } else {
        assertThat(problems).singleElement().asString().contains("DeviceNameShadowed", fault);
      }
      assertThat(pod.state(Library.Mooncake)).isEqualTo(LibraryState.Overridden);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "lmsysorg/sglang:v0.5.5, false, false",
    "lmsysorg/sglang:v0.5.5.post2-cu129, false, true",
    "lmsysorg/sglang:v0.5.8, true, true",
    "mirror:5000/lmsysorg/sglang:v0.5.9@sha256:ab, true, false",
    "lmsysorg/sglang:v0.5.12.post1, true, false",
    "lmsysorg/sglang:v0.5.13, true, true",
    "lmsysorg/sglang:latest, true, true",
    "vendor/sglang-runtime:0.5.1, true, true"
  })
  void aReleaseGetsOnlyTheMapsThatItTakes(String image, boolean byRank, boolean byGpu) {
    Pod pod = Pod.sglang(2, spelled("PREFILL")).with(p -> p.image = image);
    String map = "{'0':'ib0','1':'ib1'}";
    pod.own = List.of(0, 1);
    assertThat(pod.injected())
        .containsEntry("MOONCAKE_DEVICE", byRank ? map : "ib0,ib1")
        .containsEntry("RANKWIRE_GPU_DEVICES", byGpu ? map : "ib0,ib1");
    assertThat(pod.setup().problems(null))
        .singleElement()
        .asString()
        .contains(byGpu ? "$(RANKWIRE_GPU_DEVICES)" : "$(RANKWIRE_NICS)");
  }

  @Test
  void withoutRdmaAFileIsLeftToFallBackToTcp() {
    Pod pod = Pod.sglang(8, Pod.HICACHE).env("SGLANG_HICACHE_MOONCAKE_CONFIG_PATH=/m.json");
    assertThat(pod.setup().configFiles()).hasSize(1);
    assertThat(pod.with(p -> p.rdmaAccess = false).setup().configFiles()).isEmpty();
    assertThat(pod.verdict()).isEqualTo("NoRdmaAccess");
  }

  @Test
  void theInstalledReleaseBeatsTheImagesTag() {
    Pod pod = Pod.sglang(1, spelled("PREFILL NICFLAG '{\"0\":\"ib0\"}'"));
    pod.image = "lmsysorg/sglang:v0.5.18";
    assertThat(pod.verdict()).isEqualTo("fine");
    pod.observed = new EngineContainer.Observed(Map.of("sglang", "0.5.10"), null, false);
    assertThat(pod.verdict()).isEqualTo("EngineVersion");
  }

  @Test
  void theHookGivesEachRankOfOneKeyItsOwnNic() {
    Pod pod =
        Pod.sglang(
                2,
                spelled(
                    "--dp 2 --enable-dp-attention STORE --mooncake-ib-device $RANKWIRE_GPU_DEVICES"))
            .running();
    pod.libraries = Set.of(Library.Mooncake);
    assertThat(pod.verdict()).isEqualTo("TransferEngineNotShared");
    pod.perRankEnv = PerRankEnv.PythonHook;
    assertThat(pod.injected().get("RANKWIRE_RANK_ENV"))
        .startsWith("{'0':{'MOONCAKE_DEVICE':'ib0'},'1':{'MOONCAKE_DEVICE':'ib1'}");
    assertThat(pod.verdict()).isEqualTo("fine");
  }

  @Test
  void theWrapperGivesAPlainListWhereEvenItCannotSeeTheSize() {
    Pod pod = new Pod("sglang serve --tp $(nproc) " + Pod.HICACHE).running();
    assertThat(pod.injected()).containsEntry("MOONCAKE_DEVICE", Pod.ALL_NICS);
    assertThat(pod.layOut().warnings(List.of())).singleElement().asString().contains("SizeUnknown");
  }

  @Test
  void theStoreGetsThePodsAddressUnlessItHasAHostname() {
    String name = "MOONCAKE_LOCAL_HOSTNAME";
    assertThat(Pod.sglang(8, Pod.HICACHE).injected()).containsEntry(name, "status.podIP");
    assertThat(Pod.sglang(8, Pod.HICACHE).env("LOCAL_HOSTNAME", null).injected())
        .doesNotContainKey(name);
    assertThat(Pod.sglang(8, "").injected()).doesNotContainKey(name);
  }

  @Test
  void aVariableThatTheCommandRefersToSurvivesAnOverride() {
    Pod pod =
        Pod.sglang(8, spelled("PREFILL NICFLAG $RANKWIRE_GPU_DEVICES")).env("MC_TE_FILTERS", "ib0");
    assertThat(pod.injected())
        .containsKey("RANKWIRE_GPU_DEVICES")
        .doesNotContainKeys("MOONCAKE_DEVICE", "RANKWIRE_DEVICE_NAME");
  }

  private static String fill(String contents) {
    Pod pod =
        Pod.vllm(2, spelled("TRANSFER '{\"kv_connector\":\"MooncakeStoreConnector\"}'"))
            .env("MOONCAKE_CONFIG_PATH", "/m.json");
    return pod.setup().configFiles().get(0).fill(contents, pod.plan());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                        | {"device_name": "ib0,ib1"}
          { "a": 1.50, "é": {"device_name": "x"} }  | { "device_name": "ib0,ib1", "a": 1.50, "é": {"device_name": "x"} }
          {"é":"ü", "device_name" : "x\\"y" ,"b":2} | {"é":"ü", "device_name" : "ib0,ib1" ,"b":2}
          {"device_name":{"0":"x"},"b":2}           | {"device_name":"ib0,ib1","b":2}
          {"device_name":null,"device_name":12}     | {"device_name":"ib0,ib1","device_name":"ib0,ib1"}
          """)
  void fillsAFileAndKeepsTheRest(String before, String after) {
    assertThat(fill(before)).isEqualTo(after);
    assertThat(fill(after)).isEqualTo(after);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "[]", "a: b", "{\"a\":", "{\"a\":1,}", "{} {}"})
  void refusesAFileThatTheEngineCouldNotRead(String contents) {
    assertThatThrownBy(() -> fill(contents))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("/m.json");
  }

  @ParameterizedTest
  @CsvSource({
    "sglang:v0.5.18, '', fine",
    "sglang:v0.5.5, '', EngineVersion",
    "sglang:v0.5.18, --enable-mm-global-cache, DeviceNameShadowed"
  })
  void anOwnMapIsRightOnlyWhereItIsParsed(String image, String flags, String verdict) {
    Pod pod = Pod.sglang(1, Pod.HICACHE + " " + flags).env("MOONCAKE_DEVICE", "{\"0\":\"ib0\"}");
    assertThat(pod.with(p -> p.image = image).verdict()).isEqualTo(verdict);
  }

  @Test
  void vllmParsesNoMap() {
    String config =
        "{\"kv_connector\":\"MooncakeConnector\",\"kv_connector_extra_config\":{\"device_name\":\"{\\\"0\\\":\\\"ib0\\\"}\"}}";
    assertThat(Pod.vllm(1, "--kv-transfer-config '" + config + "'").verdict())
        .isEqualTo("DeviceNameShadowed");
  }

  @ParameterizedTest
  @CsvSource({
    "envsubst </template >/m.json, true",
    "echo {} | tee \"$SGLANG_HICACHE_MOONCAKE_CONFIG_PATH\", true",
    "cp /template /m.json, true",
    "cp /m.json /m.json.old, false",
    "cat /m.json >/m.json.old, false"
  })
  void aFileThatTheCommandWritesIsNotLeftToTheWrapper(String first, boolean written) {
    Pod pod =
        new Pod(first + "; sglang serve --tp 8 " + Pod.HICACHE)
            .env("SGLANG_HICACHE_MOONCAKE_CONFIG_PATH", "/m.json");
    assertThat(pod.setup().configFiles()).hasSize(written ? 0 : 1);
    assertThat(pod.verdict().equals("Unverified")).isEqualTo(written);
    // A template that Rankwire cannot see may refer to it.
    assertThat(pod.injected()).containsKey("RANKWIRE_DEVICE_NAME");
  }

  @Test
  void lmCachesConfigMattersOnlyWithAnRdmaDevice() {
    Pod pod = Pod.vllm(1, "--connector lmcache").env("LMCACHE_CONFIG_FILE=/l.yaml");
    assertThat(pod.verdict()).isEqualTo("Unverified");
    assertThat(pod.with(p -> p.rdmaAccess = false).verdict()).isEqualTo("fine");
  }
}
