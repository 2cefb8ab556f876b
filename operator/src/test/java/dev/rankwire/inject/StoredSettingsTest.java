package dev.rankwire.inject;

import static dev.rankwire.inject.Specs.settings;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rankwire.Refusal;
import dev.rankwire.hardware.Nic;
import dev.rankwire.manifest.Json;
import dev.rankwire.plan.GpuPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class StoredSettingsTest {
  static Stream<String> sources() throws IOException {
    List<String> sources = new ArrayList<>();
    try (Stream<Path> presets = Files.list(Path.of("src/main/resources/presets"))) {
      presets.forEach(
          file -> sources.add("preset: " + file.getFileName().toString().replace(".yaml", "")));
    }
    for (String dump : List.of("hwloc.xml", "nccl.xml")) {
      sources.add("dump: " + Json.write(dump(dump)));
    }
    sources.add("dump: " + Json.write(dump("matrix.txt") + dump("ibstat.txt")));
    sources.add("preset: dgx-h100, excludeNics: [mlx5_1], nicDetails: [{name: mlx5_0, port: 2}]");
    return sources.stream();
  }

  private static String dump(String file) throws IOException {
    return Files.readString(Path.of("src/test/resources/dumps", file));
  }

  private static List<List<Nic>> nics(Settings settings) {
    return settings.nodeTypes().get(0).plan().gpus().stream().map(GpuPlan::nics).toList();
  }

  @ParameterizedTest
  @MethodSource("sources")
  void hardwareThatIsWrittenOutGivesTheSamePlan(String source) {
    for (Settings settings :
        List.of(
            settings("topology: {" + source + "}"),
            settings("topology: {nodeTopologies: [node]}", Map.of("node", "{" + source + "}")))) {
      String stored = StoredSettings.encode(settings);
      assertThat(stored).doesNotContain("\"dump\"", "\"preset\"");
      assertThat(nics(StoredSettings.decode(stored))).isEqualTo(nics(settings));
      assertThat(StoredSettings.encode(StoredSettings.decode(stored))).isEqualTo(stored);
    }
  }

  @Test
  void theModeAndTheDeletionPolicyAreNoPartOfIt() {
    assertThat(StoredSettings.encode(settings("mode: Preview, deletionPolicy: Retain")))
        .isEqualTo(StoredSettings.encode(settings("")));
  }

  @Test
  void aTopologyThatNoAnnotationCouldHoldIsRefused() {
    String links =
        IntStream.range(0, 128)
            .mapToObj(nic -> "mlx5_bond_" + nic + ": SYS")
            .collect(joining(", ", "{links: {", "}}"));
    Settings large = settings("topology: {gpus: " + Collections.nCopies(64, links) + "}");
    assertThatThrownBy(() -> StoredSettings.encode(large))
        .hasMessageContaining("the limit is 131072");
  }

  @Test
  void damagedTextGivesSettingsOrARefusal() {
    String stored =
        StoredSettings.encode(
            settings(
                "topology: {nodeTopologies: [node]}",
                Map.of("node", "{gpus: [{nics: [a], numa: 0}], nodeSelector: {a: b}}")));
    List<String> junk = List.of("", "null", "[]", "{}", "\"", "-1", "1e400", ",", "\"x\":");
    Random random = new Random(1);
    int refused = 0;
    for (int round = 0; round < 2000; round++) {
      int at = random.nextInt(stored.length());
      String damaged =
          new StringBuilder(stored)
              .replace(at, at + random.nextInt(8), junk.get(random.nextInt(junk.size())))
              .toString();
      try {
        assertThat(StoredSettings.decode(damaged).nodeTypes()).as(damaged).hasSize(1);
      } catch (Refusal refusal) {
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(1000);
  }
}
