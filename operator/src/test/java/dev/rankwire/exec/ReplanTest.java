package dev.rankwire.exec;

import static dev.rankwire.exec.Pods.DISCOVER;
import static dev.rankwire.exec.Pods.SGLANG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.hardware.sysfs.SysfsTree;
import dev.rankwire.launch.EngineContainer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A pod on GPUs 4 and 5 of a DGX H100, whose NICs are mlx5_6 and mlx5_9. */
class ReplanTest {
  private static final List<String> TP2 = List.of((SGLANG + "--tp-size 2").split(" "));
  private static final String ROUTED = "fabric: {rails: Routed}, ";

  @TempDir static Path folder;
  private static SysfsTree host;

  @BeforeAll
  static void createHost() {
    host = SysfsTree.dgxH100(folder.resolve("host")).onlyGpus(4, 5);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          false | topology: {discover: {}}
          false | topology: {preset: dgx-h100}
          false | topology: {discover: {}}, tensorParallelSize: 2, verify: true
          false | topology: {discover: {}, excludeNics: [mlx5_1]}
          true  | topology: {discover: {}, excludeNics: [mlx5_6]}
          true  | topology: {discover: {}}, libraries: [NCCL]
          true  | topology: {discover: {}}, mooncake: {nicScope: Pod}
          true  | topology: {discover: {}}, perRankEnv: PythonHook
          true  | topology: {gpus: [{nics: [mlx5_0]}]}
          true  | topology: {nodeTopologies: [whole, halved]}
          """)
  void onlyAnEditThatChangesAValueRestartsThePod(boolean changes, String next) throws IOException {
    Report report = report(ROUTED + DISCOVER, TP2);
    assertThat(changes(TP2, ROUTED + DISCOVER, report, ROUTED + next)).isEqualTo(changes);
    if (!changes) {
      assertThat(edits(ROUTED + next)).isEqualTo(edits(ROUTED + DISCOVER));
    }
  }

  @Test
  void addingAKindOfNodeLeavesThePodsOfTheFirstAlone() throws IOException {
    String one = "topology: {nodeTopologies: [whole]}";
    assertThat(changes(TP2, one, report(one, TP2), Pods.TWO_KINDS)).isFalse();
  }

  @Test
  void withoutAUsableReportAnyEditCounts() throws IOException {
    String next = DISCOVER + ", verify: true";
    Report refusal =
        Report.failed(
            "engine",
            Report.digestOf(Pods.stored(DISCOVER)),
            Report.Outcome.Refused,
            new Finding(Reason.NoNics, "none"));
    assertThat(changes(TP2, DISCOVER, null, DISCOVER)).isFalse();
    assertThat(changes(TP2, DISCOVER, null, next)).isTrue();
    assertThat(changes(TP2, DISCOVER, refusal, next)).isTrue();
    assertThat(changes(TP2, DISCOVER, report(Pods.DGX, TP2), next)).isTrue();
  }

  @Test
  void aSizeThatOnlyTheContainerKnowsMakesAnyEditCount() throws IOException {
    List<String> script = List.of("sh", "-c", SGLANG + "--tp-size $TP");
    Report report = report(DISCOVER, script, "TP=2");
    assertThat(changes(script, DISCOVER, report, DISCOVER + ", mooncake: {nicScope: NUMA}"))
        .isTrue();
  }

  private static Edits edits(String spec) throws IOException {
    return Pods.attempt(spec, 2, Pods.command(host, TP2), folder).edits();
  }

  /** As the operator gets it. */
  private static Report report(String spec, List<String> words, String... environment)
      throws IOException {
    Command command = Pods.command(host, words, environment);
    return Report.parse(Pods.attempt(spec, 2, command, folder).report().toJson());
  }

  private static boolean changes(List<String> words, String current, Report report, String next) {
    EngineContainer container =
        new EngineContainer(
            "engine",
            "sglang",
            words,
            List.of(),
            List.of(),
            true,
            new EngineContainer.Devices(
                new EngineContainer.GpuRequest(Vendor.NVIDIA, 2), false, false, true, false),
            List.of());
    return Replan.changesValues(container, Pods.stored(current), "", report, Pods.settings(next));
  }
}
