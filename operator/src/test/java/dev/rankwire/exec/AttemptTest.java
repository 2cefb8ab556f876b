package dev.rankwire.exec;

import static dev.rankwire.exec.Pods.DGX;
import static dev.rankwire.exec.Pods.DISCOVER;
import static dev.rankwire.exec.Pods.SGLANG;
import static dev.rankwire.exec.Pods.command;
import static dev.rankwire.exec.Pods.ranks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.sysfs.SysfsTree;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibraryState;
import dev.rankwire.manifest.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an engine gets on made-up hosts. */
class AttemptTest {
  private static final String TP2 = SGLANG + "--tp-size 2";
  private static final String STORE = TP2 + " --hicache-storage-backend mooncake";
  private static final String ADDRESS = "RANKWIRE_ADDRESS=10.1.2.3";

  @TempDir Path folder;

  /** What the engine is started with, and what the operator hears. */
  private record Start(List<String> arguments, Map<String, String> variables, Report report) {}

  @ParameterizedTest
  @ValueSource(strings = {DISCOVER, DGX})
  void twoGpusGetTheirOwnNicsByLimitOrByClaim(String spec) throws IOException {
    Command command = command(dgx().onlyGpus(2, 5), TP2);
    for (Integer limit : new Integer[] {2, null}) {
      Start start = start(spec, limit, command);
      assertThat(ranks(start.report)).containsExactly("0:2:mlx5_4", "1:5:mlx5_9");
      assertThat(start.variables)
          .containsEntry("MOONCAKE_DEVICE", "{\"0\":\"mlx5_4\",\"1\":\"mlx5_9\"}");
      assertThat(start.report.nics())
          .containsExactly(
              new Report.UsedNic("mlx5_4", LinkLayer.InfiniBand, null, 2),
              new Report.UsedNic("mlx5_9", LinkLayer.InfiniBand, null, 5));
    }
  }

  @Test
  void aPrivilegedContainerIsPlannedForTheFirstGpus() throws IOException {
    Report report = start(DISCOVER, 2, command(dgx(), TP2)).report;
    assertThat(ranks(report)).containsExactly("0:0:mlx5_0", "1:1:mlx5_3");
    assertThat(reasons(report.warnings())).contains(Reason.PrivilegedGpuSubset);
  }

  @Test
  void theRealEnvironmentNarrowsTheGpusAndGivesTheSize() throws IOException {
    List<String> script = List.of("sh", "-c", "exec " + SGLANG + "--tp-size $TP");
    Command command = command(dgx(), script, "TP=2", "CUDA_VISIBLE_DEVICES=7,3");
    assertThat(ranks(start(DISCOVER, null, command).report))
        .containsExactly("0:7:mlx5_11", "1:3:mlx5_5");
  }

  @Test
  void theSecondPodOfAGroupReportsItsOwnRanks() throws IOException {
    Command command = command(dgx(), SGLANG + "--tp-size 16 --nnodes 2 --node-rank 1");
    Report report = start(DISCOVER, 8, command).report;
    assertThat(report.pod()).isEqualTo(1);
    assertThat(report.ranks())
        .extracting(Report.Rank::tpRank)
        .containsExactly(8, 9, 10, 11, 12, 13, 14, 15);
  }

  @Test
  void ranksThatTheLaunchHidesAreNotMadeUp() throws IOException {
    Report report = start(DISCOVER, 2, command(dgx().onlyGpus(0, 1), "/start.sh")).report;
    assertThat(ranks(report)).containsExactly("0:0:mlx5_0", "1:1:mlx5_3");
    assertThat(report.ranks()).extracting(Report.Rank::tpRank).containsOnlyNulls();
  }

  @ParameterizedTest
  @ValueSource(strings = {DISCOVER, DGX})
  void aPortThatIsDownIsPlannedAround(String spec) throws IOException {
    Start start = start(spec, 2, command(dgx().onlyGpus(0, 1).down("mlx5_0"), TP2));
    assertThat(start.report.ranks()).hasSize(2).allMatch(rank -> !rank.nics().isEmpty());
    assertThat(start.variables.values()).noneMatch(value -> value.contains("mlx5_0"));
  }

  @Test
  void aPodsOwnNicsAreAllUsed() throws IOException {
    SysfsTree host =
        SysfsTree.sriov(folder.resolve("host"), 2).onlyGpus(0, 1).onlyNics("vf4_0", "vf5_1");
    assertThat(start(DISCOVER, 2, command(host, TP2)).report.ranks())
        .flatExtracting(Report.Rank::nics)
        .containsExactlyInAnyOrder("vf4_0", "vf5_1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          4 | topology: {discover: {}}                  | asks for 4 GPUs, and 2 open
          2 | topology: {preset: gcp-a4}                | the pod cannot open it
          2 | topology: {gpus: [{nics: [mlx5_0]}]}      | has 8 GPUs, and the topology has 1
          2 | topology: {preset: dgx-h100, vendor: AMD} | the node has NVIDIA GPUs
          """)
  void aContradictionIsRefused(int limit, String spec, String message) {
    Command command = command(dgx().onlyGpus(0, 1).onlyNics("mlx5_11"), TP2);
    assertThatThrownBy(() -> start(spec, limit, command)).hasMessageContaining(message);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void withNoRdmaDeviceTheEngineStartsWhateverElseTheHostLacks(boolean gpus) throws IOException {
    SysfsTree host = gpus ? dgx().onlyGpus(0, 1).onlyNics() : new SysfsTree(folder);
    String flags =
        " --disaggregation-ib-device $(RANKWIRE_GPU_DEVICES) --x=$(RANKWIRE_DEVICE_NAME)";
    Start start = start(Pods.TWO_KINDS, 2, command(host, TP2 + flags));
    assertThat(start.report.outcome()).isEqualTo(Report.Outcome.StartedWithoutNics);
    assertThat(reasons(start.report.warnings())).containsExactly(Reason.NoRdmaAccess);
    assertThat(String.join(" ", start.arguments)).isEqualTo(TP2 + " --x=\"\"");
    assertThat(start.variables)
        .containsEntry("RANKWIRE_NICS", "")
        .doesNotContainKeys("NCCL_IB_HCA", "UCX_NET_DEVICES", "MOONCAKE_DEVICE");
  }

  @Test
  void aReferenceToAVariableThatIsLeftOutIsEmpty() throws IOException {
    Command command = command(dgx().onlyGpus(0, 1).onlyNics(), TP2, "MINE=[$(NCCL_IB_HCA)]");
    assertThat(start(DISCOVER, 2, command).variables).containsEntry("MINE", "[]");
  }

  @Test
  void theCommandsSizeWinsOverADeclaredOne() throws IOException {
    Report report =
        start(DGX + ", tensorParallelSize: 4", 2, command(dgx().onlyGpus(0, 1), TP2)).report;
    assertThat(ranks(report)).containsExactly("0:0:mlx5_0", "1:1:mlx5_3");
    assertThat(reasons(report.warnings())).contains(Reason.ParallelismMismatch);
  }

  @Test
  void theUsersVariableAndNcclsConfigFileWin() throws IOException {
    SysfsTree host = dgx().onlyGpus(0, 1).write("etc/nccl.conf", "# lists\nNCCL_IB_HCA=mlx5");
    Start start = start(DISCOVER, 2, command(host, TP2, "UCX_NET_DEVICES=all"));
    assertThat(start.variables)
        .containsEntry("UCX_NET_DEVICES", "all")
        .doesNotContainKey("NCCL_IB_HCA");
    assertThat(start.report.libraries())
        .containsEntry(Library.NCCL, LibraryState.Overridden)
        .containsEntry(Library.UCX, LibraryState.Overridden);
  }

  @Test
  void theHookGoesBeforeTheUsersPythonPath() throws IOException {
    Command command = command(dgx().onlyGpus(0, 1), TP2, "PYTHONPATH=/app");
    String[] path =
        start(DISCOVER + ", perRankEnv: PythonHook", 2, command)
            .variables
            .get("PYTHONPATH")
            .split(":");
    assertThat(path).hasSize(2).endsWith("/app");
    assertThat(Path.of(path[0], "sitecustomize.py")).content().contains("RANKWIRE_RANK_ENV");
  }

  @Test
  void theRealArchitectureGivesTheWarpSize() throws IOException {
    String spec = "libraries: [FBGEMM], topology: {discover: {}, architecture: gfx1100}";
    Command command = command(SysfsTree.mi300x(folder.resolve("host")), SGLANG + "--tp-size 8");
    assertThat(start(spec, 8, command).variables).containsValue("64").doesNotContainValue("32");
  }

  /** Loopback is the one address that every machine that runs this test has. */
  @ParameterizedTest
  @ValueSource(strings = {"", "fabric: {gidIndex: 3},", "fabric: {gidIndex: 5},"})
  void onRoceThePodsOwnGidIsChosenAndANicWithoutOneIsDropped(String fabric) throws IOException {
    SysfsTree host =
        SysfsTree.mi300x(folder.resolve("host")).write("sys/class/net/net1/mtu", "9000");
    for (int i = 0; i < 8; i++) {
      host.gid("mlx5_" + i, 3, "192.0.2.99", 2, "eth" + i);
      if (i != 7) {
        host.gid("mlx5_" + i, 5, "127.0.0.1", 2, "net1");
      }
    }
    Start start = start(fabric + DISCOVER, 8, command(host, SGLANG + "--tp-size 8"));
    assertThat(start.variables)
        .containsEntry("NCCL_IB_GID_INDEX", "5")
        .containsEntry("MC_GID_INDEX", "5");
    assertThat(start.variables.get("NCCL_IB_HCA")).doesNotContain("mlx5_7");
    assertThat(reasons(start.report.warnings())).contains(Reason.NoOwnGid);
    assertThat(start.report.nics()).hasSize(7).allMatch(nic -> nic.mtu() == 4096);
  }

  @Test
  void aDeclaredGidIndexThatIsNotThePodsIsNotSet() throws IOException {
    SysfsTree host = SysfsTree.mi300x(folder.resolve("host"));
    for (int i = 0; i < 8; i++) {
      host.gid("mlx5_" + i, 5 + i, "127.0.0.1", 2, "net1");
    }
    Command command = command(host, SGLANG + "--tp-size 8");
    assertThat(start("fabric: {gidIndex: 3}, " + DISCOVER, 8, command).variables)
        .doesNotContainKeys("NCCL_IB_GID_INDEX", "MC_GID_INDEX");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SGLANG_HICACHE_MOONCAKE_CONFIG_PATH=FILE | STORE
          UNUSED=1 | STORE --hicache-storage-backend-extra-config @FILE
          UNUSED=1 | STORE --hicache-storage-backend-extra-config=@FILE
          UNUSED=1 | export SGLANG_HICACHE_MOONCAKE_CONFIG_PATH=FILE; exec STORE
          CONFIG=FILE | exec STORE --hicache-storage-backend-extra-config "@$CONFIG"
          """)
  void theEngineIsPointedAtAFilledCopyOfItsConfig(String variable, String launch)
      throws IOException {
    String text = "{\"master_server_address\": \"master:50051\", \"protocol\": \"rdma\"}";
    Path file = Files.writeString(folder.resolve("mooncake.json"), text);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r--r-----"));
    String line = launch.replace("STORE", STORE).replace("FILE", file.toString());
    List<String> words =
        launch.contains("exec") ? List.of("sh", "-c", line) : List.of(line.split(" "));
    Start start =
        start(
            DISCOVER,
            2,
            command(
                dgx().onlyGpus(2, 5), words, variable.replace("FILE", file.toString()), ADDRESS));

    Path copy = folder.resolve("files/mooncake-0.json");
    assertThat(start.arguments + " " + start.variables)
        .contains(copy.toString())
        .doesNotContain(file.toString());
    assertThat(Json.stringMap(Json.parse(Files.readString(copy)).orElseThrow()))
        .containsEntry("master_server_address", "master:50051")
        .containsEntry("device_name", "{\"0\":\"mlx5_4\",\"1\":\"mlx5_9\"}")
        .containsEntry("local_hostname", "10.1.2.3");
    assertThat(Files.getPosixFilePermissions(copy))
        .isEqualTo(PosixFilePermissions.fromString("rw-r-----"));
    assertThat(file).hasContent(text);
    assertThat(start.report.problems()).isEmpty();
  }

  @Test
  void aConfigThatCannotBeReachedIsReported() throws IOException {
    SysfsTree host = dgx().onlyGpus(0, 1);
    String script = "export SGLANG_HICACHE_MOONCAKE_CONFIG_PATH=$DIR/m.json; exec " + STORE;
    Command command = command(host, List.of("sh", "-c", script), "DIR=" + folder, ADDRESS);
    assertThat(start(DISCOVER, 2, command).report.warnings())
        .anyMatch(warning -> warning.message().contains("m.json cannot be read"));

    Files.writeString(folder.resolve("m.json"), "{}");
    assertThat(reasons(start(DISCOVER, 2, command).report.problems()))
        .containsExactly(Reason.DeviceNameShadowed);
  }

  @Test
  void theEnginesVersionComesFromTheFirstPythonThatHasIt() throws IOException {
    Files.createDirectories(folder.resolve("venv/bin"));
    Files.createDirectories(folder.resolve("usr/bin"));
    for (String name :
        List.of(
            "venv/lib/python3.12/site-packages/sglang-0.5.9.post1",
            "venv/lib/python3.12/site-packages/sglang_router-0.1.0",
            "usr/lib/python3/dist-packages/sglang-0.4.0",
            "usr/lib/python3/dist-packages/vllm-0.11.0+cu129")) {
      Files.createDirectories(folder.resolve(name + ".dist-info"));
    }
    assertThat(
            EngineImage.engineVersions(
                folder + "/venv/bin/python", Map.of("PATH", ":" + folder + "/usr/bin")))
        .isEqualTo(Map.of("sglang", "0.5.9.post1", "vllm", "0.11.0+cu129"));
  }

  private SysfsTree dgx() {
    return SysfsTree.dgxH100(folder.resolve("host"));
  }

  private static List<Reason> reasons(List<Finding> findings) {
    return findings.stream().map(Finding::reason).toList();
  }

  private Start start(String spec, Integer gpuLimit, Command command) throws IOException {
    Attempt.Result result =
        Pods.attempt(spec, gpuLimit, command, Files.createDirectories(folder.resolve("files")));
    Command edited = result.edits().applyTo(command);
    return new Start(edited.arguments(), edited.variables(), result.report());
  }
}
