package dev.rankwire.cli;

import static dev.rankwire.cli.CheckTest.podOf;
import static dev.rankwire.cli.CheckTest.sglang;
import static dev.rankwire.cli.CheckTest.withVariable;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.SplitPod;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.kube.Cluster;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.YamlWriter;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Requests;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import dev.rankwire.support.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code check} on a real API server, with no operator. */
class CheckIT {
  private static TestCluster cluster;

  @TempDir Path folder;
  private Space space;

  /** Without controllers, nothing collects pods whose owners and nodes are made up. */
  @BeforeAll
  static void startCluster() {
    cluster = new TestCluster("--no-controllers");
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @BeforeEach
  void createNamespace() {
    space = new Space(cluster);
    space.kubectl("", "create", "serviceaccount", "default").succeeded();
  }

  private void create(ObjectNode pod) {
    pod.withObject("/spec").put("serviceAccountName", "default");
    new Requests(cluster)
        .require("POST", "api/v1/namespaces/" + space.name + "/pods", Requests.JSON, pod);
  }

  /** The kubeconfig of a user who may list this namespace's pods, and do nothing else. */
  private Path podLister() throws IOException {
    space.kubectl("", "create", "role", "lister", "--verb=list", "--resource=pods").succeeded();
    space
        .kubectl(
            "",
            "create",
            "rolebinding",
            "lister",
            "--role=lister",
            "--serviceaccount=" + space.name + ":default")
        .succeeded();
    ObjectNode config =
        Fixtures.yaml(space.kubectl("", "config", "view", "--minify", "--flatten").succeeded());
    ((ObjectNode) config.at("/users/0"))
        .putObject("user")
        .put("token", space.kubectl("", "create", "token", "default").succeeded().strip());
    return Files.writeString(folder.resolve("kubeconfig"), YamlWriter.write(config));
  }

  private static Shell check(Path kubeconfig, String... options) {
    return Shell.run(
        "",
        Shell.rankwire(
            Stream.concat(
                    Stream.of("check", "--kubeconfig", kubeconfig.toString()), Stream.of(options))
                .toArray(String[]::new)));
  }

  private JsonNode enginesForAdministrator() {
    return Json.parse(
            check(cluster.dir.resolve("kubeconfig"), "-n", space.name, "-o", "json").out())
        .orElseThrow()
        .path("engines");
  }

  @Test
  void theRightToListPodsIsEnoughForEveryPage() throws IOException {
    int pods = (int) (2 * Cluster.PAGE_SIZE + 10);
    ObjectNode set = sglang("a", 8);
    IntStream.range(0, pods).parallel().forEach(ordinal -> create(podOf(set, ordinal)));
    create(podOf(withVariable(sglang("z", 8), "NCCL_IB_HCA", "=mlx5_1"), 0));
    Path lister = podLister();

    assertThat(check(lister, "-n", space.name, "--topology", "dgx-h100").succeeded())
        .containsPattern("StatefulSet/a +" + pods + " +SGLang +TP 8 ")
        .containsPattern("StatefulSet/z +1 .*OwnListSuspect")
        .contains("You may not list NodeTopologies", "Checked 2 engines");

    Shell everywhere = check(lister, "-A");
    assertThat(everywhere.status()).isEqualTo(1);
    assertThat(everywhere.err()).contains("cannot list resource \"pods\"").hasLineCount(1);
  }

  @Test
  void aNodesLabelsChooseItsNodeTopology() {
    for (String preset : List.of("dgx-h100", "oci-h100")) {
      space.apply(
          Fixtures.yaml(
              "{apiVersion: rankwire.dev/v1alpha1, kind: NodeTopology, metadata: {name: %s}, spec: {preset: %1$s, nodeSelector: {type: %1$s}}}"
                  .formatted(preset)));
    }
    for (String type : List.of("dgx-h100", "oci-h100", "other")) {
      space.apply(
          Fixtures.yaml(
              "{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {type: %1$s}}}"
                  .formatted(type)));
      ObjectNode pod =
          podOf(withVariable(sglang(type, 8), "NCCL_IB_HCA", "=" + Fixtures.DGX_NICS), 0);
      pod.withObject("/spec").put("nodeName", type);
      create(pod);
    }
    assertThat(
            enginesForAdministrator()
                .valueStream()
                .map(
                    row ->
                        row.path("topology").asText()
                            + " "
                            + row.findValuesAsText("reason").stream().distinct().toList()))
        .containsExactly("dgx-h100 []", "oci-h100 [OwnListSuspect]", "null []");
  }

  @Test
  void anInjectedPodIsCheckedAsItsOwnerWroteItWithItsResourcesSettings() {
    ObjectNode resource =
        PlanPodsTest.selector("all", "{matchExpressions: [{key: app, operator: Exists}]}");
    space.apply(resource);
    ManifestSet files = new ManifestSet(Document.readAll("resource", Fixtures.stream(resource)));
    for (int gpus : List.of(2, 8)) {
      SplitPod pod = new SplitPod(podOf(sglang("gpus" + gpus + "x", gpus), 0));
      Injection injection =
          pod.injection(
              files.settings(files.resources().get(0)), new WrapperSource.Pod("rankwire"));
      create(pod.injected("all", injection.additions()));
    }
    JsonNode engines = enginesForAdministrator();
    assertThat(engines.findValuesAsText("delivery")).containsExactly("PerPod", "Template");
    assertThat(engines.findValuesAsText("resource")).containsExactly("all", "all");
    assertThat(engines.findValuesAsText("engine")).containsExactly("SGLang", "SGLang");
    assertThat(engines.findValuesAsText("NCCL")).doesNotContain("Overridden").hasSize(2);
    assertThat(engines.findValuesAsText("reason")).isEmpty();
  }
}
