package dev.rankwire.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The examples of selectors, each with its owner's manifest. */
class OwnerExamplesTest {
  private static final Path FOLDER = Path.of("..", "examples", "owners");

  static List<Path> examples() throws IOException {
    try (Stream<Path> files = Files.list(FOLDER)) {
      return files.sorted().toList();
    }
  }

  private static JsonNode plan(Path file) {
    return Json.parse(Cli.run("", "plan", "-f", file.toString(), "-o", "json").succeeded())
        .orElseThrow();
  }

  @ParameterizedTest
  @MethodSource("examples")
  void eachSelectorCoversItsOwnersEnginesWithNoFault(Path file) {
    JsonNode engines =
        Json.parse(Cli.run("", "check", "-f", file.toString(), "-o", "json").succeeded())
            .orElseThrow()
            .path("engines");
    assertThat(engines)
        .hasSameSizeAs(plan(file).path("engines"))
        .allMatch(engine -> engine.hasNonNull("resource"));
  }

  @ParameterizedTest
  @CsvSource({
    "dynamo,         0, DynamoGraphDeployment/qwen prefill, SGLang, 4,  PerPod",
    "dynamo,         1, DynamoGraphDeployment/qwen decode,  SGLang, 8,  Template",
    "rolebasedgroup, 0, RoleBasedGroup/glm prefill,         SGLang, 8,  Template",
    "rolebasedgroup, 1, RoleBasedGroup/glm decode,          SGLang, 16, Template",
    "kserve,         0, LLMInferenceService/llama,          vLLM,   8,  Template",
    "kserve,         1, LLMInferenceService/llama prefill,  vLLM,   8,  Template",
    "kuberay,        0, RayCluster/ray-llm gpu,             null,   8,  Template",
    "llm-d,          0, DisaggregatedSet/qwen-moe prefill,  vLLM,   8,  Template",
    "llm-d,          1, DisaggregatedSet/qwen-moe decode,   vLLM,   16, Template",
  })
  void eachRankGetsItsRail(
      String example, int index, String template, String name, int ranks, String delivery) {
    JsonNode engine = plan(FOLDER.resolve(example + ".yaml")).path("engines").path(index);
    assertThat(engine.path("template").asText()).isEqualTo(template);
    assertThat(engine.path("engine").asText()).isEqualTo(name);
    assertThat(engine.path("delivery").asText()).isEqualTo(delivery);
    List<String> rails = List.of(Fixtures.DGX_NICS.split(","));
    assertThat(engine.path("ranks").valueStream().map(rank -> rank.at("/nics/0").asText()))
        .containsExactlyElementsOf(
            IntStream.range(0, ranks).mapToObj(rank -> rails.get(rank % 8)).toList());
  }
}
