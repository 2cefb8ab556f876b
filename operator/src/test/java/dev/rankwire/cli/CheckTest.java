package dev.rankwire.cli;

import static dev.rankwire.support.Fixtures.DGX_NICS;
import static dev.rankwire.support.Fixtures.resource;
import static dev.rankwire.support.Fixtures.stream;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code check} on files. */
class CheckTest {
  @TempDir Path folder;

  /** A StatefulSet that runs SGLang on all its GPUs. */
  static ObjectNode sglang(String name, int gpus) {
    ObjectNode set = Fixtures.statefulSet(name, 1, gpus);
    Fixtures.engine(set).putArray("command").add("python3").add("-m").add("sglang.launch_server");
    Fixtures.engine(set).putArray("args").add("--tp=" + gpus);
    return set;
  }

  static ObjectNode withVariable(ObjectNode set, String name, String value) {
    Fixtures.engine(set).withArray("env").addObject().put("name", name).put("value", value);
    return set;
  }

  /** The pod that a StatefulSet's controller would make. */
  static ObjectNode podOf(JsonNode set, int ordinal) {
    String name = Json.name(set.path("metadata"));
    ObjectNode pod = Json.object().put("apiVersion", "v1").put("kind", "Pod");
    pod.setAll(set.at("/spec/template").<ObjectNode>deepCopy());
    pod.withObject("/metadata")
        .put("name", name + "-" + ordinal)
        .putArray("ownerReferences")
        .addObject()
        .put("apiVersion", "apps/v1")
        .put("kind", "StatefulSet")
        .put("name", name)
        .put("uid", name)
        .put("controller", true);
    pod.withObject("/metadata/labels").put("controller-revision-hash", name + "-1");
    return pod;
  }

  private static Shell check(String manifests, String... options) {
    return Cli.run(
        manifests,
        Stream.concat(Stream.of("check", "-f", "-"), Stream.of(options)).toArray(String[]::new));
  }

  private static JsonNode engines(String manifests, String... options) {
    String[] all =
        Stream.concat(Stream.of("-o", "json"), Stream.of(options)).toArray(String[]::new);
    return Json.parse(check(manifests, all).out()).orElseThrow().path("engines");
  }

  private static List<String> reasons(JsonNode findings) {
    return findings.findValuesAsText("reason");
  }

  @Test
  void oneWorkloadTakesThreeLines() {
    assertThat(check(stream(sglang("a", 8)), "--topology", "dgx-h100").succeeded())
        .isEqualTo(
            """
            OWNER           ENGINE   SIZES   GPUS   DELIVERY   LIBRARIES   FINDINGS
            StatefulSet/a   SGLang   TP 8    8      Template   NCCL        -

            Checked 1 engine against dgx-h100: 0 with a fault, 0 with only warnings, 1 with no finding.
            """);
  }

  @Test
  void aMessageIsPrintedOnceForFiveHundredWorkloads() {
    String manifests =
        stream(
            IntStream.range(0, 500)
                .mapToObj(i -> withVariable(sglang("a" + i, 8), "NCCL_IB_HCA", "=mlx5_99"))
                .toArray(JsonNode[]::new));
    String out = check(manifests, "--topology", "dgx-h100").succeeded();
    assertThat(out).containsOnlyOnce("warning: OwnListSuspect").contains("and 497 more");
    assertThat(out.lines()).hasSizeLessThan(515);
  }

  @Test
  void aListIsJudgedOnlyAgainstKnownHardware() {
    String wrong = stream(withVariable(sglang("a", 8), "NCCL_IB_HCA", "=mlx5_1,mlx5_2"));
    String right = stream(withVariable(sglang("a", 8), "NCCL_IB_HCA", "=" + DGX_NICS));
    assertThat(reasons(engines(wrong, "--topology", "dgx-h100"))).contains("OwnListSuspect");
    assertThat(reasons(engines(right, "--topology", "dgx-h100"))).isEmpty();
    assertThat(reasons(engines(wrong))).isEmpty();
    assertThat(check(wrong).succeeded()).contains("NIC lists were not checked");
  }

  @Test
  void withoutHardwareAMissingCommandIsNoFault() {
    ObjectNode set = sglang("a", 2);
    Fixtures.engine(set).remove("command");
    check(stream(set)).succeeded();
    assertThat(reasons(engines(stream(set), "--topology", "dgx-h100"))).contains("NoCommand");
  }

  @Test
  void itFindsWhatPlanFinds() {
    ObjectNode set = withVariable(sglang("a", 8), "NCCL_IB_HCA", "=mlx5_1");
    Fixtures.engine(set).withArray("args").removeAll().add("--tp=16");
    String manifests = stream(set, resource("a", 16));
    JsonNode plan =
        Json.parse(Cli.run(manifests, "plan", "-f", "-", "-o", "json").out()).orElseThrow();
    assertThat(reasons(plan.path("warnings"))).contains("OwnListSuspect", "PartialGroup");
    assertThat(engines(manifests).at("/0/warnings")).isEqualTo(plan.path("warnings"));
  }

  @Test
  void aFaultExitsOneAndHidesNoOtherWorkload() {
    ObjectNode broken = sglang("broken", 8);
    Fixtures.engine(broken).withObject("/resources/limits").put("nvidia.com/gpu", "many");
    Shell result =
        check(stream(sglang("big", 16), broken, sglang("fine", 8)), "--topology", "dgx-h100");
    assertThat(result.status()).isEqualTo(1);
    assertThat(result.out())
        .containsPattern("StatefulSet/big +SGLang +TP 16 .*fault:TopologyMismatch")
        .containsPattern("not checked: .*StatefulSet/broken.*not a quantity")
        .contains("StatefulSet/fine");
  }

  @Test
  void aFolderMayHoldTemplatesAndOtherYaml() throws IOException {
    Path chart = Files.createDirectories(folder.resolve("chart/templates"));
    Files.writeString(
        chart.resolve("set.yaml"), "kind: StatefulSet\n{{- if .Values.a }}\nspec: {{ .b }}\n");
    Files.writeString(chart.resolveSibling("values.yaml"), "replicas: 2\n");
    Files.writeString(folder.resolve("notes.txt"), "[");
    Files.writeString(folder.resolve("z.yml"), stream(sglang("a", 8)));
    Files.createSymbolicLink(folder.resolve("loop"), folder);
    assertThat(Cli.run("", "check", "-f", folder.toString()).succeeded())
        .contains("Left out 1 unrendered template", "Checked 1 engine");

    Files.writeString(folder.resolve("broken.yaml"), "kind: [");
    Shell result = Cli.run("", "check", "-f", folder.toString());
    assertThat(result.status()).isEqualTo(1);
    assertThat(result.out()).contains("broken.yaml", "Checked 1 engine");
    assertThat(Cli.run("", "check", "-f", chart.resolve("set.yaml").toString()).status())
        .isEqualTo(1);
  }

  @Test
  void variantsOfAWorkloadKeepToTheResourceInTheirOwnFile() throws IOException {
    Files.writeString(folder.resolve("large.yaml"), stream(sglang("a", 8), resource("a", 8)));
    Files.writeString(folder.resolve("small.yaml"), stream(sglang("a", 4)));
    Files.writeString(folder.resolve("workload.yaml"), stream(sglang("b", 4)));
    Files.writeString(folder.resolve("workload.topology.yaml"), stream(resource("b", 4)));
    JsonNode result =
        Json.parse(Cli.run("", "check", "-f", folder.toString(), "-o", "json").succeeded())
            .orElseThrow();
    assertThat(result.findValuesAsText("resource")).containsExactly("a", "null", "b");
  }

  @Test
  void theTopologyMayBeADumpOrANodeTopology() throws IOException {
    Path dump =
        Files.writeString(
            folder.resolve("topo.txt"),
            """
            \tGPU0\tGPU1\tmlx5_0\tmlx5_1
            GPU0\t X \tNV18\tPIX\tSYS
            GPU1\tNV18\t X \tSYS\tPIX
            mlx5_0\tPIX\tSYS\t X \tSYS
            mlx5_1\tSYS\tPIX\tSYS\t X\s
            """);
    Path node =
        Files.writeString(
            folder.resolve("node.yaml"), Cli.run("", "import", dump.toString()).succeeded());
    String manifests = stream(withVariable(sglang("a", 2), "NCCL_IB_HCA", "=mlx5_0,mlx5_7"));
    for (Path topology : List.of(dump, node)) {
      assertThat(check(manifests, "--topology", topology.toString()).succeeded())
          .contains("OwnListSuspect", "mlx5_7");
      String resources =
          check(manifests, "--topology", topology.toString(), "-o", "resources").succeeded();
      assertThat(Cli.run(resources + "---\n" + manifests, "plan", "-f", "-").succeeded())
          .containsPattern("PIX +mlx5_1");
    }
    assertThat(check(manifests, "--topology", "dgx-h10").err())
        .contains("neither a file nor a preset", "dgx-h100");
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 2})
  void whatRankwireAddedIsNotTakenForTheUsers(int gpus) {
    ObjectNode own = withVariable(sglang("a", gpus), "UCX_NET_DEVICES", "mlx5_1:1");
    JsonNode rendered =
        Fixtures.yaml(
            Cli.run(stream(own, resource("a", gpus)), "render", "-f", "-", "--image", "rankwire")
                .succeeded());
    assertThat(rendered).isNotEqualTo(own);
    assertThat(engines(stream(rendered), "--topology", "dgx-h100"))
        .isEqualTo(engines(stream(own), "--topology", "dgx-h100"));
    assertThat(engines(stream(podOf(rendered, 0)), "--topology", "dgx-h100"))
        .isEqualTo(engines(stream(podOf(own, 0)), "--topology", "dgx-h100"));
  }

  @Test
  void theHookInAPodsTemplateIsNotTakenForAVolumeOfTheUsers() {
    ObjectNode own = withVariable(sglang("a", 8), "PYTHONPATH", "/opt/rankwire/python");
    Fixtures.engine(own)
        .withArray("args")
        .add("--disaggregation-mode=decode")
        .add("--disaggregation-transfer-backend=nixl");
    ObjectNode resource = resource("a", 8, "perRankEnv: PythonHook");
    String rendered = Cli.run(stream(own, resource), "render", "-f", "-").succeeded();
    assertThat(rendered).contains("rankwire-hook");
    assertThat(engines(stream(podOf(Fixtures.yaml(rendered), 0), resource)))
        .isEqualTo(engines(stream(podOf(own, 0), resource)));
  }

  @Test
  void aSelectorDoesNotCoverAPodWhoseTemplateIsInjected() {
    JsonNode rendered =
        Fixtures.yaml(
            Cli.run(stream(sglang("a", 8), resource("a", 8)), "render", "-f", "-").succeeded());
    ObjectNode selector = Fixtures.selector("s", "app: a", "");
    assertThat(engines(stream(podOf(sglang("a", 8), 0), selector)).at("/0/resource").asText())
        .isEqualTo("s");
    assertThat(engines(stream(podOf(rendered, 0), selector)).at("/0/resource").isNull()).isTrue();
  }

  @Test
  void withoutHardwareNothingIsSaidOfWhatDiscoveryWouldDo() {
    ObjectNode set = sglang("a", 8);
    Fixtures.engine(set).putArray("command").add("vllm").add("serve");
    Fixtures.engine(set).putArray("args").add("-tp=16").add("--distributed-executor-backend=ray");
    assertThat(reasons(engines(stream(set)))).isEmpty();
    ObjectNode discover = Fixtures.selector("s", "app: a", "topology: {discover: {}}");
    assertThat(check(stream(set, discover)).out()).contains("Ray copies");
  }

  @Test
  void emptyInputIsAFault() {
    assertThat(check("").status()).isEqualTo(1);
    assertThat(check("").out()).contains("standard input is empty");
  }

  @Test
  void podsAreGroupedByOwnerAndRole() {
    List<JsonNode> pods = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      pods.add(podOf(sglang("a", 8), i));
      ObjectNode instance = podOf(sglang("glm-" + i + "-prefill", 4), 0);
      ((ObjectNode) instance.at("/metadata/ownerReferences/0")).put("kind", "PodClique");
      instance.withObject("/metadata/labels").put("role", "prefill");
      pods.add(instance);
    }
    pods.add(podOf(sglang("done", 8), 0).set("status", Json.object().put("phase", "Succeeded")));
    String manifests = stream(pods.toArray(JsonNode[]::new));
    assertThat(engines(manifests).valueStream().map(row -> Json.name(row) + " " + row.path("pods")))
        .containsExactly("a 3", "glm-*-prefill 3");

    List<Document> resources =
        Document.readAll("out", check(manifests, "-o", "resources").succeeded());
    assertThat(resources.stream().map(each -> Json.write(each.tree().path("spec"))))
        .containsExactly(
            "{\"selector\":{\"matchLabels\":{\"app\":\"a\"}},\"mode\":\"Preview\",\"topology\":{\"discover\":{}}}",
            "{\"selector\":{\"matchLabels\":{\"role\":\"prefill\"}},\"mode\":\"Preview\",\"topology\":{\"discover\":{}}}");
  }

  @Test
  void itSaysWhichPodsOfTheFirstReleaseCannotMoveToTheWrapper() {
    ObjectNode pod = podOf(sglang("a", 2), 0);
    pod.withArray("/spec/initContainers")
        .addObject()
        .put("name", "rankwire-probe")
        .put("image", "rankwire:0.1.0");
    assertThat(check(stream(pod)).succeeded()).contains("UpgradePending", "needs admission on");

    Shell off = check(stream(pod), "--no-admission");
    assertThat(off.status()).isEqualTo(1);
    assertThat(off.out()).contains("fault: AdmissionUnavailable", "cannot move to the wrapper");

    ((ObjectNode) pod.at("/spec/containers/0")).remove("command");
    Shell noCommand = check(stream(pod));
    assertThat(noCommand.status()).isEqualTo(1);
    assertThat(noCommand.out()).contains("fault: NoCommand", "before you upgrade");
  }

  @Test
  void namesCannotSteerTheTerminal() {
    ObjectNode set = sglang("a", 16);
    set.withObject("/metadata").put("name", "a\u001b[2J");
    assertThat(check(stream(set, sglang("b", 8)), "--topology", "dgx-h100").out())
        .contains("a [2J")
        .doesNotContain("\u001b");
  }

  @Test
  void mutatedManifestsGiveAResultOrAReason() throws IOException {
    List<String> junk = List.of("~", "[]", "{}", "x", "-1", "[x]", "{a: b}", "[{}]", "[{name: x}]");
    List<Path> examples = OwnerExamplesTest.examples();
    Random random = new Random(1);
    for (int round = 0; round < 300; round++) {
      List<JsonNode> objects =
          Document.readAll("example", Files.readString(examples.get(round % examples.size())))
              .stream()
              .map(Document::tree)
              .toList();
      List<ObjectNode> parents = new ArrayList<>();
      PlanAndRenderTest.collect(objects.get(1), parents);
      ObjectNode parent = parents.get(random.nextInt(parents.size()));
      List<String> fields =
          Stream.concat(
                  parent.propertyStream().map(Map.Entry::getKey),
                  Stream.of("env", "image", "templateRef", "patch", "metadata"))
              .toList();
      parent.set(
          fields.get(random.nextInt(fields.size())),
          Fixtures.yaml("v: " + junk.get(random.nextInt(junk.size()))).get("v"));
      String mutated = stream(objects.toArray(JsonNode[]::new));
      assertThat(check(mutated).err()).as(mutated).isEmpty();
      assertThat(Cli.run(mutated, "plan", "-f", "-").err()).as(mutated).doesNotContain("Exception");
    }
  }
}
