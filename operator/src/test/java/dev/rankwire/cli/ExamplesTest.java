package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.rankwire.Finding;
import dev.rankwire.inject.Delivery;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Document;
import dev.rankwire.support.Fixtures;
import dev.rankwire.target.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whole manifests through the pipeline: the examples, and the ways in which people launch engines.
 */
class ExamplesTest {
  private static final Path EXAMPLES = Path.of("..", "examples");
  private static final Path SHAPES = Path.of("src", "test", "resources", "launch-shapes");
  private static final List<String> DGX_NICS =
      List.of("mlx5_0", "mlx5_3", "mlx5_4", "mlx5_5", "mlx5_6", "mlx5_9", "mlx5_10", "mlx5_11");

  private static ManifestSet manifestSet(Path file) throws IOException {
    return new ManifestSet(Document.readAll(file.toString(), Files.readString(file)));
  }

  private static List<Outcome> run(ManifestSet manifestSet) {
    return manifestSet.resources().stream()
        .map(resource -> manifestSet.run(resource, new WrapperSource.Template("rankwire")))
        .toList();
  }

  private static Outcome first(Path folder, String name) throws IOException {
    return run(manifestSet(folder.resolve(name + ".yaml"))).get(0);
  }

  private static String dgxMap(int keys) {
    return IntStream.range(0, keys)
        .mapToObj(key -> "\"" + key + "\":\"" + DGX_NICS.get(key % 8) + "\"")
        .collect(joining(",", "{", "}"));
  }

  static List<Path> examples() throws IOException {
    try (Stream<Path> files = Files.list(EXAMPLES)) {
      return files.filter(file -> file.toString().endsWith(".yaml")).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("examples")
  void everyExampleIsReadyAndRendersTheSameTwice(Path file) throws IOException {
    ManifestSet manifestSet = manifestSet(file);
    assertThat(run(manifestSet))
        .isNotEmpty()
        .allSatisfy(
            outcome -> {
              assertThat(outcome.problems()).isEmpty();
              assertThat(outcome.warnings()).isEmpty();
            });
    ManifestSet again = new ManifestSet(Document.readAll("rendered", manifestSet.toYaml()));
    run(again);
    assertThat(again.toYaml()).isEqualTo(manifestSet.toYaml());
  }

  @ParameterizedTest
  @CsvSource({
    "sglang-hicache, MOONCAKE_DEVICE, 8",
    "sglang-tp16-two-nodes, MOONCAKE_DEVICE, 16",
    "sglang-two-nodes-host-network, MOONCAKE_DEVICE, 16",
    "sglang-leaderworkerset, MOONCAKE_DEVICE, 16",
    "sglang-prefill-decode, RANKWIRE_GPU_DEVICES, 8",
  })
  void eachRankGetsItsRail(String example, String variable, int keys) throws IOException {
    assertThat(first(EXAMPLES, example).plan().env()).containsEntry(variable, dgxMap(keys));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sglang-dp-attention | MOONCAKE_DEVICE               | "2":"mlx5_4,mlx5_10","3":"mlx5_5,mlx5_11"}
          sglang-dp-attention | RANKWIRE_RANK_ENV             | "MOONCAKE_DEVICE":"mlx5_11"}}
          sglang-dp-attention | DEEP_EP_DEVICE_TO_HCA_MAPPING | 7:mlx5_11:1
          vllm-ucc            | VLLM_USE_UCC                  | 1
          vllm-nixl           | RANKWIRE_RANK_ENV             | "7":{"UCX_NET_DEVICES":"mlx5_11:1"}}
          amd-mi300x          | MOONCAKE_DEVICE               | "15":"bnxt_re7"}
          amd-mi300x          | UCC_TLS                       | rccl,ucp,self
          """)
  void valuesEndAsExpected(String example, String variable, String end) throws IOException {
    assertThat(first(EXAMPLES, example).plan().env().get(variable)).endsWith(end);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          amd-mi300x                    | tensorParallelSize: 16
          discover-tp2                  | tensorParallelSize: 2
          sglang-config-file            | tensorParallelSize: 8
          sglang-dp-attention           | tensorParallelSize: 16, dataParallelSize: 4, dataParallelAttention: true
          sglang-hicache                | engine: SGLang, tensorParallelSize: 8
          sglang-leaderworkerset        | tensorParallelSize: 16
          sglang-prefill-decode         | tensorParallelSize: 8
          sglang-two-nodes-host-network | tensorParallelSize: 16
          vllm-nixl                     | engine: vLLM, tensorParallelSize: 8
          vllm-ucc                      | engine: vLLM, tensorParallelSize: 8
          """)
  void declaringTheSizesChangesNoValue(String example, String sizes) throws IOException {
    List<Document> documents =
        Document.readAll(example, Files.readString(EXAMPLES.resolve(example + ".yaml")));
    documents.get(0).tree().withObject("/spec").setAll(Fixtures.yaml("{" + sizes + "}"));
    WorkloadPlan declared = run(new ManifestSet(documents)).get(0).plan();
    WorkloadPlan read = first(EXAMPLES, example).plan();
    assertThat(read.env()).isEqualTo(declared.env());
    assertThat(read.layout()).isEqualTo(declared.layout());
  }

  @ParameterizedTest
  @MethodSource("examples")
  void noExampleLeavesItsTransferEngineToOpenEveryNic(Path file) throws IOException {
    String text = Files.readString(file);
    assertThat(text.contains("ib-device=$(RANKWIRE_GPU_DEVICES)"))
        .isEqualTo(text.contains("backend=mooncake") || text.contains("--disaggregation-mode"));
  }

  @Test
  void podsThatShareANodeGetTheWrapper() throws IOException {
    assertThat(first(EXAMPLES, "discover-tp2").plan().delivery()).isEqualTo(Delivery.PerPod);
  }

  @Test
  void aDotInTheConfigsPathChangesNothing() throws IOException {
    String text =
        Files.readString(EXAMPLES.resolve("sglang-config-file.yaml"))
            .replace("/mooncake/mooncake.json", "/mooncake/./mooncake.json");
    Outcome outcome = run(new ManifestSet(Document.readAll("dotted", text))).get(0);
    assertThat(outcome.wanted().files()).containsOnlyKeys("/etc/mooncake/./mooncake.json");
  }

  @Test
  void renderFillsTheConfigFile() throws IOException {
    ManifestSet manifestSet = manifestSet(EXAMPLES.resolve("sglang-config-file.yaml"));
    run(manifestSet);
    String file =
        Document.readAll("rendered", manifestSet.toYaml())
            .get(1)
            .tree()
            .at("/data/mooncake.json")
            .asText();
    assertThat(new ObjectMapper().readTree(file).get("device_name").asText()).isEqualTo(dgxMap(8));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          lws-argv              | DeviceNameShadowed | OwnListSuspect NothingToInject | 16 ranks on 2 pods | Mooncake=Overridden, UCC=Unused, UCX=Unused, NCCL=Overridden
          size-from-webhook     |                    |                                | sizes unknown      | Mooncake=Unused, UCC=Unused, UCX=Unused, NCCL=Active
          nic-list-variable     |                    | NoRdmaAccess                   | 8 ranks on 1 pod   | Mooncake=Active, UCC=Unused, UCX=Unused, NCCL=Unused
          wide-expert-parallel  |                    | OwnListSuspect                 | 16 ranks on 2 pods | UCX=Active, NCCL=Overridden, NVSHMEM=Overridden, DeepEP=Overridden
          exports-what-is-unset |                    |                                | 8 ranks on 1 pod   | Mooncake=Unused, UCC=Unused, UCX=Unused, NCCL=Active
          vendor-script         |                    |                                | 8 ranks on 1 pod   | Mooncake=Unused, UCC=Unused, UCX=Unused, NCCL=Active
          ray                   |                    |                                | 16 ranks on 2 pods | Mooncake=Unknown, UCC=Unused, UCX=Unknown, NCCL=Active
          """)
  void eachLaunchShapeGetsItsVerdict(
      String shape, String problem, String warning, String layout, String libraries)
      throws IOException {
    Outcome outcome = first(SHAPES, shape);
    assertThat(reasons(outcome.problems())).isEqualTo(Stream.ofNullable(problem).toList());
    assertThat(String.join(" ", reasons(outcome.warnings())))
        .isEqualTo(requireNonNullElse(warning, ""));
    assertThat(outcome.plan().layout()).hasToString(layout);
    assertThat(outcome.plan().libraries()).hasToString("{" + libraries + "}");
    assertThat(outcome.plan().env().get("RANKWIRE_NICS"))
        .isEqualTo(shape.equals("lws-argv") ? null : String.join(",", DGX_NICS));
  }

  private static List<String> reasons(List<Finding> findings) {
    return findings.stream().map(finding -> finding.reason().name()).distinct().toList();
  }
}
