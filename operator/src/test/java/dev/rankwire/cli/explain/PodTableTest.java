package dev.rankwire.cli.explain;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.cli.pods.PlainSettings;
import dev.rankwire.exec.Report;
import dev.rankwire.hardware.Distance;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.SplitPod;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What {@code explain} says of each pod. */
class PodTableTest {
  private static final Settings SETTINGS = PlainSettings.on("a", null);
  private static final String DIGEST = Report.digestOf(StoredSettings.encode(SETTINGS));

  private final PodTable table =
      new PodTable(Json.mapper().convertValue(Json.object(), InferenceTopologyStatus.class));

  private static ObjectNode pod(String name) {
    ObjectNode pod = Fixtures.podTemplate("a", 2);
    pod.withObject("/metadata").put("name", name);
    ((ObjectNode) pod.at("/spec/containers/0"))
        .putArray("command")
        .add("vllm")
        .add("serve")
        .add("-tp=2");
    return pod;
  }

  private static ObjectNode wrapped(String name) {
    SplitPod pod = new SplitPod(pod(name));
    return pod.injected(
        "a", pod.injection(SETTINGS, new WrapperSource.Pod("rankwire")).additions());
  }

  private static ObjectNode reporting(String name, String report) {
    ObjectNode pod = wrapped(name);
    pod.withObject("/metadata/annotations").put(Names.REPORT_PREFIX + "engine", report);
    return pod;
  }

  private static String started(int dpRank, String nic) {
    Report.Rank rank = new Report.Rank(0, 4, 0, 0, dpRank, List.of(nic), Distance.PXB);
    return new Report(
            "engine",
            DIGEST,
            Report.Outcome.Started,
            null,
            List.of(),
            List.of(),
            0,
            List.of(rank),
            Map.of(),
            List.of(),
            null)
        .toJson();
  }

  private String print(ObjectNode... pods) {
    Stream.of(pods).forEach(pod -> table.addSelected(pod, "a"));
    StringWriter out = new StringWriter();
    table.print(new PrintWriter(out));
    return out.toString().strip().replaceAll(" {2,}", " | ");
  }

  @Test
  void eachPodShowsItsOwnReportOrWhyItHasNone() {
    Finding cause = new Finding(Reason.TopologyMismatch, "wrong node");
    assertThat(
            print(
                reporting("a-10", "not a report"),
                reporting("a-0", started(0, "mlx5_6")),
                reporting(
                    "a-1", Report.failed("engine", DIGEST, Report.Outcome.Refused, cause).toJson()),
                wrapped("a-2"),
                pod("a-3")))
        .isEqualTo(
            """
            POD | NODE | STATE | GPU | TP | DISTANCE | NICS
            a-0 | - | not ready | 0 | 0 | PXB | mlx5_6
            a-1 | - | refused | - | - | - | -
            a-2 | - | not ready, unreported | - | - | - | -
            a-3 | - | not injected | - | - | - | -
            a-10 | - | not ready, unreported | - | - | - | -

            a-1: TopologyMismatch: wrong node""");
  }

  @Test
  void theDataParallelRankShowsWhereThereIsMoreThanOne() {
    assertThat(
            print(reporting("a-0", started(0, "mlx5_0")), reporting("a-1", started(1, "mlx5_3"))))
        .contains("GPU | TP | DP | DISTANCE", "a-1 | - | not ready | 0 | 0 | 1 | PXB | mlx5_3");
  }
}
