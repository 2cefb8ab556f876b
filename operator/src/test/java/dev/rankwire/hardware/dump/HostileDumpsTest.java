package dev.rankwire.hardware.dump;

import static dev.rankwire.hardware.dump.Samples.fixture;
import static dev.rankwire.hardware.dump.Samples.outcome;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostileDumpsTest {
  private static final List<String> SPLINTERS =
      List.of(
          "",
          " ",
          "\n",
          "\t",
          "X",
          "PIX",
          "GPU0",
          "NIC9",
          "99999999999",
          "-1",
          "<",
          "\"",
          "+",
          "$(id)",
          "\033[",
          "\u0000",
          "é",
          "</pci>",
          "Port 1:");

  /** Any exception but a refusal fails the test. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "matrix.txt ibstat.txt gpus.csv",
        "matrix.txt ibv_devinfo.txt ibdev2netdev.txt",
        "nccl.xml",
        "hwloc.xml",
        "mooncake.json ibstat.txt"
      })
  void aMutatedDumpGivesAPlanOrANamedRefusal(String names) {
    String clean = Arrays.stream(names.split(" ")).map(Samples::fixture).collect(joining());
    Random random = new Random(names.hashCode());
    int plans = 0;
    int rounds = 1500;
    for (int round = 0; round < rounds; round++) {
      String result = outcome(mutated(clean, random));
      assertThat(result)
          .matches("(InvalidDump|InputTooLarge|NoGpus|NoNics|AmbiguousNics): [ -~]+|[\\w., -]+");
      plans += result.contains(": ") ? 0 : 1;
    }
    assertThat(plans).isBetween(rounds / 20, rounds - rounds / 20);
  }

  static String mutated(String text, Random random) {
    StringBuilder mutant = new StringBuilder(text);
    for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
      int start = random.nextInt(mutant.length());
      int end = Math.min(mutant.length(), start + random.nextInt(random.nextBoolean() ? 4 : 80));
      int from = random.nextInt(text.length() - 60);
      mutant.replace(
          start,
          end,
          random.nextInt(4) == 0
              ? text.substring(from, from + 60)
              : SPLINTERS.get(random.nextInt(SPLINTERS.size())));
    }
    return mutant.toString();
  }

  @ParameterizedTest
  @ValueSource(strings = {"matrix.txt", "nccl.xml", "hwloc.xml", "mooncake.json"})
  void aCutOffPasteIsTheWholeMachineOrRefused(String name) {
    String text = fixture(name);
    Machine whole = Dumps.read(text);
    for (int cut = 0; cut < text.length(); cut++) {
      for (String paste : List.of(text.substring(0, cut), text.substring(cut))) {
        if (!outcome(paste).startsWith("InvalidDump")) {
          assertThat(Dumps.read(paste)).as(paste).isEqualTo(whole);
        }
      }
    }
  }

  @Test
  void limitsAreExact() {
    assertThat(Dumps.read(matrix(64, 128)).nics()).hasSize(128);
    assertThat(outcome(matrix(65, 1))).contains("InputTooLarge", "64 GPUs");
    assertThat(outcome(matrix(1, 129))).contains("InputTooLarge", "128 NICs");
    String gpu = "<pci busid=\"0000:01:00.0\" class=\"0x030200\"/>";
    assertThat(outcome("<system><cpu>" + gpu.repeat(65) + "</cpu></system>"))
        .contains("InputTooLarge", "64 GPUs");
    String longest = matrix(1, 1) + "\n".repeat(Dumps.MAX_LENGTH - matrix(1, 1).length());
    assertThat(outcome(longest)).isEqualTo("mlx5_0");
    assertThat(outcome(longest + "\n")).contains("InputTooLarge", "524288 characters");
  }

  @Test
  void deepNestingIsRefused() {
    assertThat(
            outcome(
                "<system><cpu>"
                    + "<pci>".repeat(40_000)
                    + "</pci>".repeat(40_000)
                    + "</cpu></system>"))
        .contains("InputTooLarge", "nesting");
  }

  @Test
  void entitiesAreRefused() {
    String laughs =
        IntStream.range(1, 10)
            .mapToObj(i -> "<!ENTITY e" + i + " \"" + ("&e" + (i - 1) + ";").repeat(10) + "\">")
            .collect(joining());
    String body = fixture("nccl.xml").replace("mlx5_0", "&e9;");
    assertThat(outcome("<!DOCTYPE system [<!ENTITY e0 \"ha\">" + laughs + "]>" + body))
        .contains("InvalidDump", "entities");
  }

  @Test
  void noDtdIsLoaded(@TempDir Path folder) throws IOException {
    Path dtd = Files.writeString(folder.resolve("names.dtd"), "<!ENTITY name \"mlx5_0\">");
    String body = fixture("nccl.xml").replace("mlx5_0", "&name;");
    assertThat(outcome("<!DOCTYPE system SYSTEM \"" + dtd.toUri() + "\">" + body))
        .contains("InvalidDump", "not well formed");
  }

  private static String matrix(int gpus, int nics) {
    List<String> labels =
        IntStream.range(0, gpus + nics)
            .mapToObj(i -> i < gpus ? "GPU" + i : "mlx5_" + (i - gpus))
            .toList();
    StringBuilder text = new StringBuilder(String.join(" ", labels) + " CPU Affinity\n");
    for (int row = 0; row < labels.size(); row++) {
      text.append(
          labels.get(row)
              + " PHB".repeat(row)
              + " X"
              + " PHB".repeat(labels.size() - row - 1)
              + "\n");
    }
    return text.toString();
  }
}
