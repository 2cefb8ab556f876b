package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.*;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rankwire's own chart, and a workload that Helm installs. */
class HelmIT extends OperatorTestBase {
  private static final String HELM = Shell.tool("helm");

  private static final String CHART = Shell.ROOT.resolve("deploy/helm/rankwire").toString();

  @TempDir Path home;

  private Shell helm(String... args) {
    return Shell.run(
        "",
        Stream.concat(
                Stream.of(
                    "env",
                    "HELM_DATA_HOME=" + home,
                    "HELM_CACHE_HOME=" + home,
                    "HELM_CONFIG_HOME=" + home,
                    HELM,
                    "--kubeconfig",
                    space.cluster.dir.resolve("kubeconfig").toString(),
                    "--namespace",
                    space.name),
                Stream.of(args))
            .toList());
  }

  private void release(String resourceSpec, String image, String... options) throws IOException {
    ObjectNode set = statefulSet("a", 0, 8);
    engine(set).put("image", image);
    Path templates = Files.createDirectories(home.resolve("chart/templates"));
    Files.writeString(
        templates.resolveSibling("Chart.yaml"), "{apiVersion: v2, name: engine, version: 1.0.0}");
    Files.writeString(templates.resolve("set.yaml"), stream(set));
    Files.writeString(templates.resolve("topology.yaml"), stream(resource("a", 8, resourceSpec)));
    helm(Stream.concat(
                Stream.of("upgrade", "--install", "engine", templates.getParent().toString()),
                Stream.of(options))
            .toArray(String[]::new))
        .succeeded();
  }

  /** Helm 3 takes a program, and Helm 4 the plugin that docs/gitops.md gives. */
  private String postRenderer() throws IOException {
    Path plugin = Files.createDirectories(home.resolve("rankwire"));
    Path program =
        Files.writeString(
            plugin.resolve("render"),
            Shell.rankwire("render", "-f", "-").stream()
                .collect(joining("' '", "#!/bin/sh\nexec '", "'\n")));
    assertThat(program.toFile().setExecutable(true)).isTrue();
    if (helm("version", "--short").succeeded().startsWith("v3")) {
      return program.toString();
    }
    Files.writeString(
        plugin.resolve("plugin.yaml"),
        """
        apiVersion: v1
        type: postrenderer/v1
        name: rankwire
        version: 1.0.0
        runtime: subprocess
        runtimeConfig:
          platformCommand:
            - command: ${HELM_PLUGIN_DIR}/render
        """);
    helm("plugin", "install", plugin.toString()).succeeded();
    return "rankwire";
  }

  private long generation() {
    return space.statefulSet("a").at("/metadata/generation").asLong();
  }

  @Test
  void anUpgradeKeepsWhatTheOperatorInjected() throws IOException {
    release("", "engine:1");
    space.awaitReady("a");
    Map<String, String> injected = env(engine(space.statefulSet("a")));
    release("", "engine:1");
    assertThat(generation()).isEqualTo(2);
    release("", "engine:2");
    assertThat(env(engine(space.statefulSet("a")))).containsExactlyEntriesOf(injected);
    assertThat(Eventually.steady(this::generation)).isEqualTo(3);
  }

  @Test
  void renderIsAPostRenderer() throws IOException {
    String renderer = postRenderer();
    release("", "engine:1", "--post-renderer", renderer);
    assertThat(space.await("a", "Ready", Reason.Injected).path("message").asText())
        .contains("rankwire render");
    assertThat(env(engine(space.statefulSet("a")))).containsEntry("RANKWIRE_NICS", DGX_NICS);
    assertThat(generation()).isEqualTo(1);

    release("libraries: [UCX]", "engine:1", "--post-renderer", renderer);
    space.awaitReady("a");
    assertThat(env(engine(space.statefulSet("a"))))
        .containsKey("UCX_NET_DEVICES")
        .doesNotContainKey("NCCL_IB_HCA");
    assertThat(space.operatorWrites()).noneMatch(write -> write.contains("statefulsets"));
  }

  private String chartWith(String values) {
    return helm("template", "rankwire", CHART, "--set", "image.repository=r," + values).succeeded();
  }

  @Test
  void theChartGivesAdmissionsRightsOnlyWhereItIsOn() {
    String[] parts = {
      "secrets", "tokenreviews", "MutatingWebhookConfiguration", "--admission", "9443"
    };
    // With --reuse-values, an upgrade from 0.1.0 has no admission key.
    Stream.of("replicas=2", "admission=null", "watchNamespaces={a},admission.enabled=true")
        .forEach(values -> assertThat(chartWith(values)).contains(parts));
    Stream.of(
            "admission.enabled=false", "watchNamespaces={a}", "watchNamespaces={a},admission=null")
        .forEach(values -> assertThat(chartWith(values)).doesNotContain(parts));
    assertThat(helm("template", "rankwire", CHART).err()).contains("set image.repository");
  }

  @Test
  void anUpgradeOfTheChartKeepsWhatTheOperatorFilledInAndUninstallingRemovesIt() {
    String secret = "secret/second-rankwire";
    String configuration = "mutatingwebhookconfiguration/zz-second-rankwire";
    helm("install", "second", CHART, "--skip-crds", "--set", "image.repository=r,replicas=0")
        .succeeded();
    space.patch("secret", "second-rankwire", "stringData: {filled-in: x}");
    space.patch(
        "mutatingwebhookconfiguration",
        "zz-second-rankwire",
        """
        webhooks:
          - name: filled.in.test
            admissionReviewVersions: [v1]
            sideEffects: None
            clientConfig: {url: "https://127.0.0.1"}
        """);
    helm("upgrade", "second", CHART, "--reuse-values", "--set", "image.tag=next").succeeded();
    assertThat(space.kubectl("", "get", secret, configuration, "-o", "yaml").succeeded())
        .contains("filled-in", "filled.in.test");
    helm("uninstall", "second").succeeded();
    assertThat(space.kubectl("", "get", secret, configuration, "--ignore-not-found").succeeded())
        .isEmpty();
  }
}
