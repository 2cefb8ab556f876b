package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.HostReport;
import dev.rankwire.hardware.sysfs.Host;
import dev.rankwire.hardware.sysfs.SysfsTree;
import dev.rankwire.manifest.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReportTest {
  private static final String DIGEST = "0123456789abcdef";

  /** Pods keep their reports across an upgrade, so this form must stay readable. */
  private static final String STORED =
      """
      {"container":"sglang","settings":"0123456789abcdef","outcome":"Started","problems":[],\
      "warnings":[{"reason":"DistantNic","message":"far"}],"pod":1,\
      "ranks":[{"gpu":0,"nodeGpu":1,"tpRank":8,"ppRank":0,"dpRank":0,"nics":["mlx5_0"],"distance":"PIX"}],\
      "libraries":{"Mooncake":"Active"},\
      "nics":[{"name":"mlx5_0","linkLayer":"Ethernet","mtu":4096,"rail":1}],\
      "host":{"vendor":"AMD","architecture":"gfx942",\
      "gpus":[{"pci":"0000:05:00.0","numa":0,"distances":"4"},{"pci":"0000:15:00.0","numa":1,"distances":"0"}],\
      "nics":[{"name":"mlx5_0","port":1,"linkLayer":"Ethernet","speedGbps":400,"down":false,"opens":true}],\
      "ownGpus":[1],"dedicatedNics":false,"withoutGid":[]}}""";

  @Test
  void theStoredFormReadsAndWritesBack() {
    Report report = Report.parse(STORED);
    assertThat(Pods.ranks(report)).containsExactly("0:1:mlx5_0");
    assertThat(report.toJson()).isEqualTo(STORED);
  }

  @Test
  void aLaterVersionsFieldIsDropped() {
    assertThat(Report.parse(STORED.replace("\"pod\":1", "\"pod\":1,\"extra\":[1]")).toJson())
        .isEqualTo(STORED);
  }

  @Test
  void theHostComesBackAsItWasRead(@TempDir Path root) {
    HostReport host = Host.read(SysfsTree.awsP5(root).onlyGpus(2, 3).down("rdmap79s0").root());
    assertThat(ReportedHost.of(host, List.of()).toHostReport()).isEqualTo(host);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "container":"sglang"  | "container":"../other"
          "container":"sglang"  | "container":"sglang","container":"other"
          "container":"sglang", | ''
          0123456789abcdef      | 0123
          "outcome":"Started"   | "outcome":"Refused"
          "outcome":"Started"   | "outcome":0
          "outcome":"Started",  | ''
          "problems":[]         | "problems":[null]
          "reason":"DistantNic" | "reason":"Made up"
          "reason":"DistantNic",| ''
          "pod":1               | "pod":-1
          "gpu":0               | "gpu":64
          "gpu":0               | "gpu":0.5
          "gpu":0,              | ''
          ["mlx5_0"]            | ["mlx5_0; reboot"]
          "Mooncake":"Active"   | "Mooncake":null
          "distances":"4"       | "distances":"44"
          "distances":"4"       | "distances":"5"
          "ownGpus":[1]         | "ownGpus":[2]
          "ownGpus":[1]         | "ownGpus":[1,1]
          0000:05:00.0          | nowhere
          "withoutGid":[]}}     | "withoutGid":[]}} {}
          """)
  void aWrongFieldIsRefused(String right, String wrong) {
    assertThat(STORED).contains(right);
    assertThatThrownBy(() -> Report.parse(STORED.replace(right, wrong)))
        .isInstanceOf(Refusal.class)
        .hasMessageStartingWith("the report is not valid: ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "null", "[]", "{}", "\"secret\"", "{\"container\":\"secret\""})
  void otherTextIsRefusedWithoutBeingRepeated(String text) {
    assertThatThrownBy(() -> Report.parse(text))
        .isInstanceOf(Refusal.class)
        .hasMessageNotContaining("secret");
  }

  @Test
  void longOrDeepTextIsRefused() {
    assertThatThrownBy(() -> Report.parse(STORED + " ".repeat(Report.MAX_BYTES)))
        .hasMessageContaining("32768 bytes");
    assertThatThrownBy(() -> Report.parse("{\"extra\":" + "[".repeat(30_000)))
        .isInstanceOf(Refusal.class);
  }

  @Test
  void aMessageCannotControlATerminal() {
    Report report = Report.parse(STORED.replace("far", "a\\u001b[2J\\nb\\u202ec"));
    assertThat(report.warnings().get(0).message()).isEqualTo("a [2J b c");
  }

  @Test
  void theLargestReportStillFitsAndKeepsItsOutcome() {
    List<String> nics = IntStream.range(0, 128).mapToObj(i -> "n".repeat(60) + i).toList();
    List<Finding> findings = Collections.nCopies(99, new Finding(Reason.NoNics, "€".repeat(5000)));
    Report report =
        new Report(
            "sglang",
            DIGEST,
            Report.Outcome.Refused,
            findings.get(0),
            findings,
            findings,
            0,
            Collections.nCopies(64, new Report.Rank(0, 0, 0, 0, 0, nics, null)),
            Map.of(),
            List.of(),
            Report.parse(STORED).host());
    assertThat(Report.parse(report.toJson()).cause()).isEqualTo(report.cause());
    assertThat(report.toTerminationMessage().getBytes(UTF_8)).hasSizeLessThan(4096);
  }

  @Test
  void aRefusalSurvivesAsATerminationMessage() {
    Finding cause = new Finding(Reason.TopologyMismatch, "has: (settings x)\nmore");
    Report report = Report.failed("sglang", DIGEST, Report.Outcome.Refused, cause);
    assertThat(Report.fromTerminationMessage("sglang", report.toTerminationMessage() + "\n"))
        .contains(report);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "CUDA out of memory",
        "Rankwire did not start the engine. MadeUp: x (settings 0123456789abcdef)",
        "Rankwire did not start the engine. NoNics: x (settings 0)"
      })
  void anyOtherTerminationMessageIsNoReport(String message) {
    assertThat(Report.fromTerminationMessage("sglang", message)).isEmpty();
  }

  @Test
  void aDamagedReportIsRefusedOrWhollyUsable() {
    List<JsonNode> values =
        Json.parse(
                "[null,-1,0,1,63,99999999999,1.5,true,\"\",\"x\",\"PIX\",\"\\u0000\",[],[null],[0],{}]")
            .orElseThrow()
            .valueStream()
            .toList();
    Random random = new Random(12);
    int accepted = 0;
    for (int round = 0; round < 3000; round++) {
      JsonNode tree = Json.parse(STORED).orElseThrow();
      List<JsonNode> containers = new ArrayList<>(List.of(tree));
      for (int i = 0; i < containers.size(); i++) {
        containers.get(i).valueStream().filter(node -> !node.isEmpty()).forEach(containers::add);
      }
      JsonNode parent = containers.get(random.nextInt(containers.size()));
      JsonNode value = values.get(random.nextInt(values.size()));
      int place = random.nextInt(parent.size());
      if (parent instanceof ObjectNode object) {
        object.set(List.copyOf(object.properties()).get(place).getKey(), value);
      } else {
        ((ArrayNode) parent).insert(place, random.nextBoolean() ? value : parent.get(place));
      }
      StringBuilder text = new StringBuilder(Json.write(tree));
      if (random.nextInt(4) == 0) {
        text.setCharAt(random.nextInt(text.length()), (char) random.nextInt(128));
      }
      Report report;
      try {
        report = Report.parse(text.toString());
      } catch (Refusal refused) {
        continue;
      }
      accepted++;
      assertThat(Report.parse(report.toJson())).as(text.toString()).isEqualTo(report);
      if (report.host() != null) {
        assertThat(report.host().toHostReport().machine().gpus()).isNotEmpty();
      }
    }
    assertThat(accepted).isBetween(100, 2000);
  }
}
