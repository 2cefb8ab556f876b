package dev.rankwire.hardware.dump;

import static dev.rankwire.hardware.dump.Samples.fixture;
import static dev.rankwire.hardware.dump.Samples.outcome;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.Vendor;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class SmiMatrixTest {
  private static final String MATRIX = fixture("matrix.txt");

  @Test
  void readsDistancesNamesAndNuma() {
    Machine machine = Dumps.read(MATRIX);
    assertThat(machine.vendor()).isEqualTo(Vendor.NVIDIA);
    assertThat(machine.gpus()).extracting(Gpu::numa).containsExactly(0, 0, 1, 1);
    assertThat(machine.nics()).extracting(Nic::numa).containsExactly(0, 0, 0, 1, 1);
    assertThat(machine.gpus().get(3).wiring())
        .isEqualTo(
            new Gpu.Links(
                Map.of(
                    "mlx5_0",
                    Distance.SYS,
                    "mlx5_1",
                    Distance.SYS,
                    "mlx5_2",
                    Distance.SYS,
                    "mlx5_3",
                    Distance.NODE,
                    "mlx5_10",
                    Distance.PIX)));
  }

  static Stream<Named<String>> pastes() {
    String old =
        MATRIX
            .substring(0, MATRIX.indexOf("Legend"))
            .replace("NIC4", "mlx5_10")
            .replace("NIC", "mlx5_");
    return Stream.of(
        named("CRLF and a byte-order mark", "\uFEFF" + MATRIX.replace("\n", "\r\n")),
        named("indented", MATRIX.indent(6)),
        named("prompts", "root@gpu-7:~# nvidia-smi topo -m\n" + MATRIX + "root@gpu-7:~# "),
        named("a fence", "GPU0 is slow:\n```text\n" + MATRIX + "```\nAny idea?"),
        named(
            "underlined", MATRIX.replaceFirst("GPU0", "\033[4mGPU0").replace(" ID", " ID\033[0m")),
        named("escape lost", MATRIX.replaceFirst("GPU0", "[4mGPU0").replace(" ID", " ID[0m")),
        named("single spaces", MATRIX.replaceAll("\\h+", " ")),
        named("no-break spaces", MATRIX.replace('\t', '\u00a0')),
        named("no last line break", MATRIX.strip()),
        named("double spaced", MATRIX.replace("\n", "\n\n")),
        named("commented", MATRIX.replaceAll("(?m)^", "#")),
        named("quoted", MATRIX.replaceAll("(?m)^", "> ")),
        named("in a log", MATRIX.replaceAll("(?m)^", "[pod/engine] 2025-01-02T03:04:05Z ")),
        named("a Markdown table", MATRIX.replace("\t", " | ").replaceFirst("\n", "\n|---|---|\n")),
        named("fused cells", MATRIX.replace("SYS\tSYS", "SYSSYS")),
        named("fused header", old.replaceFirst("GPU0\tGPU1\tGPU2\tGPU3\t", "GPU0GPU1GPU2GPU3")),
        named("wrapped rows", MATRIX.replaceAll("(?m)^((?:[^\t\n]*\t){6})", "$1\n")),
        named("wrapped inside cells", MATRIX.replace("NODE\tSYS\tSYS\t0", "NO\nDE\tSYS\tSYS\t0")),
        named("names in the header, and SOC", old.replace("SYS", "SOC")),
        named("NIC rows left out", MATRIX.replaceAll("(?m)^NIC\\d\t.*\n", "")),
        named("a NIC row that lost a cell", MATRIX.replace("NIC2\tNODE", "NIC2")),
        named("twice", MATRIX + MATRIX),
        named("beside the p2p matrix", MATRIX + "\tGPU0\tGPU1\n GPU0\tX\tOK\n GPU1\tOK\tX\n"),
        named(
            "in an environment report",
            "GPU 0: NVIDIA H100\nGPU Topology:\n" + MATRIX + "\nulimit soft: 1024\n"));
  }

  @ParameterizedTest
  @MethodSource("pastes")
  void readsTheSameMachineHoweverItIsPasted(String paste) {
    assertThat(Dumps.read(paste)).isEqualTo(Dumps.read(MATRIX));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      (?s)NIC Legend.*      |                | no NIC Legend
      \\A.*\\n              |                | no header line
      (?s)\\A.*?(?=GPU2\\tNV) |              | GPU0 row is cut off
      NIC4: mlx5_10         | NIC4: mlx5_1   | repeated or cut off
      mlx5_10\\n            | mlx5_bo        | cut off inside the name
      mlx5_10               | mlx5_0;reboot  | not an RDMA device name
      NIC2\\tNODE           | NIC2 SYS       | disagree
      (?m)\\tNIC4\\tCPU.*$  |                | right side is cut off
      """)
  void refusesWhatItCannotTrust(String pattern, String replacement, String message) {
    String paste = MATRIX.replaceFirst(pattern, requireNonNullElse(replacement, ""));
    assertThat(outcome(paste)).startsWith("InvalidDump").contains(message);
  }

  @Test
  void refusesTwoDifferentNodes() {
    assertThat(outcome(MATRIX + MATRIX.replace("mlx5_10", "mlx5_11")))
        .contains("2 different topology dumps");
  }

  @Test
  void aMatrixWithoutNicsIsAMachineWithoutNics() {
    Machine machine = Dumps.read("GPU0 GPU1 CPU Affinity\nGPU0 X PHB 0-7\nGPU1 PHB X 0-7\n");
    assertThat(machine.gpus()).hasSize(2);
    assertThat(machine.nics()).isEmpty();
  }

  @Test
  void onlyTheDriversOwnNameMeansEfa() {
    assertThat(Dumps.read(MATRIX.replace("mlx5_", "efa_")).nics())
        .extracting(Nic::linkLayer)
        .containsOnly(LinkLayer.EFA);
    assertThat(Dumps.read(MATRIX.replace("mlx5_", "rdmap0s")).nics())
        .extracting(Nic::linkLayer)
        .containsOnlyNulls();
  }

  @Test
  void notesAndPunctuationAreNoPartOfAName() {
    String matrix = Samples.fixture("matrix.txt");
    for (String pasted :
        List.of(
            matrix.replace("NIC Legend", "NIC1: storage\nNIC Legend"),
            matrix.replace("mlx5_0", "mlx5_0,").replace("mlx5_10", "mlx5_10."))) {
      assertThat(pasted).isNotEqualTo(matrix);
      assertThat(Dumps.read(pasted)).isEqualTo(Dumps.read(matrix));
    }
  }
}
