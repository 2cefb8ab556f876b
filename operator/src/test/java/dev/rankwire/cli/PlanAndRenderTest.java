package dev.rankwire.cli;

import static dev.rankwire.support.Fixtures.DGX_NICS;
import static dev.rankwire.support.Fixtures.engine;
import static dev.rankwire.support.Fixtures.env;
import static dev.rankwire.support.Fixtures.resource;
import static dev.rankwire.support.Fixtures.statefulSet;
import static dev.rankwire.support.Fixtures.stream;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlanAndRenderTest {

  private static JsonNode plan(JsonNode... objects) {
    return Json.parse(Cli.run(stream(objects), "plan", "-f", "-", "-o", "json").succeeded())
        .orElseThrow();
  }

  private static String render(String manifests) {
    return Cli.run(manifests, "render", "-f", "-").succeeded();
  }

  private static JsonNode rendered(JsonNode workload, JsonNode resource) {
    return Document.readAll("out", render(stream(workload, resource))).get(0).tree();
  }

  private static String refusal(String manifests) {
    Shell render = Cli.run(manifests, "render", "-f", "-");
    assertThat(render.status()).isEqualTo(1);
    assertThat(render.out()).isEmpty();
    assertThat(Cli.run(manifests, "plan", "-f", "-").status()).isEqualTo(1);
    assertThat(render.err()).doesNotContain("Exception");
    return render.err();
  }

  @Test
  void withoutAWorkloadPodsAreWholeNodesWithRdma() {
    JsonNode plan = plan(resource("a", 16));
    assertThat(Json.write(plan.at("/ranks/9")))
        .isEqualTo(
            "{\"pod\":1,\"gpu\":1,\"tpRank\":9,\"ppRank\":0,\"dpRank\":0,\"nics\":[\"mlx5_3\"],\"distance\":\"PXB\"}");
    assertThat(plan.at("/env/UCX_NET_DEVICES").asText()).startsWith("mlx5_0:1,mlx5_3:1");
    assertThat(plan.path("warnings")).isEmpty();
  }

  @Test
  void renderKeepsOtherDocumentsAsWrittenAndIsIdempotent() {
    String service =
        "# Source: chart/service.yaml\napiVersion: v1\nkind: Service   # aligned\nmetadata: {name: a}\n";
    String once =
        render(
            service
                + "---\n# Source: chart/set.yaml\n"
                + stream(statefulSet("a", 1, 8), resource("a", 8)));
    assertThat(once)
        .startsWith("---\n" + service + "---\n# Source: chart/set.yaml\n")
        .contains("value: " + DGX_NICS);
    assertThat(render(once)).isEqualTo(once);
  }

  @Test
  void renderReadsAListAndHonoursNamespaces() {
    ObjectNode list = Fixtures.yaml("{apiVersion: v1, kind: List}");
    List<ObjectNode> items =
        List.of(statefulSet("a", 1, 8), statefulSet("a", 1, 8), resource("a", 8));
    IntStream.range(0, 3)
        .forEach(
            i -> items.get(i).withObject("/metadata").put("namespace", i == 0 ? "test" : "prod"));
    list.putArray("items").addAll(items);
    JsonNode result = Fixtures.yaml(render(Json.write(list)));
    assertThat(result.at("/items/0")).isEqualTo(items.get(0));
    assertThat(env(engine(result.at("/items/1")))).containsEntry("RANKWIRE_NICS", DGX_NICS);
  }

  @Test
  void previewRendersNothing() {
    assertThat(rendered(statefulSet("a", 1, 8), resource("a", 8, "mode: Preview")))
        .isEqualTo(statefulSet("a", 1, 8));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      tensorParallelSize:     | tensorParalelSize:                | did you mean tensorParallelSize?
      preset:                 | presets:                          | unknown field spec.topology.presets
      kind: InferenceTopology | kind: InferenceTopolgy            | did you mean InferenceTopology?
            name: a                 | name:                             | metadata.name is required
      v1alpha1                 | v1                                | apiVersion must be rankwire.dev/v1alpha1
      tensorParallelSize: 8   | tensorParallelSize: 8.5           | must be of type integer
      tensorParallelSize: 8   | tensorParallelSize: 99999999999   | at most 1024
      tensorParallelSize: 8   | topology: {}                      | topology is given twice
      kind: StatefulSet       | kind: DaemonSet                   | TargetNotFound
      nvidia.com/gpu: 8       | nvidia.com/gpu: 16                | TopologyMismatch
      nvidia.com/gpu: 8       | amd.com/gpu: 8                    | both NVIDIA and AMD
      nvidia.com/gpu: 8       | nvidia.com/gpu: many              | not a quantity
      nvidia.com/gpu: 8       | cpu: 8                            | AmbiguousContainer
      """)
  void badInputIsNamed(String right, String wrong, String named) {
    String manifests =
        stream(resource("a", 8), statefulSet("a", 1, 8), Fixtures.deployment("other", 1, 1));
    assertThat(refusal(manifests.replace(right, wrong))).contains(named);
  }

  @Test
  void twoResourcesOnOneWorkloadAreRefused() {
    assertThat(
            refusal(
                stream(
                    statefulSet("a", 1, 8),
                    resource("a", 8),
                    resource("b", 8, "targetRef: {name: a}"))))
        .contains("TargetClaimed");
  }

  @Test
  void aPrivilegedPodIsPlannedForTheFirstGpusWithAWarning() {
    ObjectNode set = statefulSet("a", 1, 2);
    engine(set).putObject("securityContext").put("privileged", true);
    JsonNode plan = plan(set, resource("a", 2));
    assertThat(plan.path("delivery").asText()).isEqualTo("Template");
    assertThat(plan.at("/env/RANKWIRE_NICS").asText()).isEqualTo("mlx5_0,mlx5_3");
    assertThat(plan.path("warnings").findValuesAsText("reason")).contains("PrivilegedGpuSubset");
  }

  @Test
  void wrongUsageExitsTwo() {
    for (String usage :
        List.of(
            "",
            "plan",
            "plan -f - -o xml",
            "nonsense",
            "explain a -A",
            "check -f - -A",
            "run --http-port 70000")) {
      assertThat(Cli.run("", usage.isEmpty() ? new String[0] : usage.split(" ")).status())
          .as(usage)
          .isEqualTo(2);
    }
    assertThat(Cli.run("", "plan", "--help").succeeded()).contains("Examples:", "rankwire plan -f");
    assertThat(Cli.run("", "completion").succeeded()).contains("--kubeconfig", "complete -F");
  }

  @Test
  void mutatedManifestsGiveAResultOrAReason() {
    String clean = stream(resource("a", 2, "perRankEnv: PythonHook"), statefulSet("a", 1, 2));
    List<String> junk = List.of("", "~", "[]", "{}", "x", "-1", "[x]", "{a: b}", "[{}]", "1e400");
    Random random = new Random(1);
    for (int round = 0; round < 1500; round++) {
      List<JsonNode> objects =
          Document.readAll("clean", clean).stream().map(Document::tree).toList();
      List<ObjectNode> parents = new ArrayList<>();
      objects.forEach(object -> collect(object, parents));
      ObjectNode parent = parents.get(random.nextInt(parents.size()));
      List<String> fields =
          Stream.concat(
                  parent.propertyStream().map(Map.Entry::getKey),
                  Stream.of("annotations", "volumes", "args", "securityContext"))
              .toList();
      parent.set(
          fields.get(random.nextInt(fields.size())),
          Fixtures.yaml("v: " + junk.get(random.nextInt(junk.size()))).get("v"));
      String mutated = stream(objects.toArray(JsonNode[]::new));
      Shell result = Cli.run(mutated, "render", "-f", "-");
      assertThat(result.err()).as(mutated).doesNotContain("Exception");
      assertThat(result.out().isEmpty()).as(mutated).isEqualTo(result.status() == 1);
    }
  }

  static void collect(JsonNode node, List<ObjectNode> objects) {
    if (node instanceof ObjectNode object) {
      objects.add(object);
    }
    node.forEach(child -> collect(child, objects));
  }
}
