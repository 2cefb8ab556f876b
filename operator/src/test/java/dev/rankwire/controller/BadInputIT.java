package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.engine;
import static dev.rankwire.support.Fixtures.resource;
import static dev.rankwire.support.Fixtures.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.cli.Cli;
import dev.rankwire.support.ChangeFreeze;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bad input changes no workload and names the fix. */
class BadInputIT extends OperatorTestBase {

  private String refusalOf(ObjectNode set, ObjectNode resource, Reason reason) {
    space.apply(set, resource);
    String message = space.awaitRefusal("a", reason);
    assertThat(space.operatorWrites())
        .as("no finalizer and no edit")
        .allMatch(write -> write.contains("/status"));
    Eventually.holds(() -> assertThat(space.events()).contains(reason + ": " + message));
    return message;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      tensorParallelSize: 0                                              | tensorParallelSize
      tensorParallelSize: "8"                                            | tensorParallelSize
      tensorParalelSize: 8                                               | tensorParalelSize
      engine: sglang                                                     | SGLang
      topology: {}                                                       | exactly one of
      topology: {preset: dgx-h100, discover: {}}                         | exactly one of
      topology: {discover: {all: true}}                                  | discover.all
      topology: {gpus: [{nics: ["mlx5_0; reboot"]}]}                     | nics[0]
      topology: {gpus: [{links: {"$(id)": PIX}}]}                        | NIC name
      topology: {gpus: [{links: {mlx5_0: NV18}}]}                        | PIX
      topology: {gpus: [{nics: [a]}, {links: {b: PIX}}]}                 | either nics or links
      topology: {gpus: [{numa: 0}]}                                      | either nics or links
      topology: {preset: dgx-h100, excludeNics: ["a b"]}                 | excludeNics[0]
      topology: {preset: dgx-h100, nicDetails: [{name: a}, {name: a}]}   | nicDetails
      fabric: {tcpInterface: "eth0'"}                                    | tcpInterface
      ucc: {tune: {ucp: "$HOME"}}                                        | tune
      targetRef: {kind: DaemonSet, name: a}                              | StatefulSet
      """)
  void theApiServerAndPlanRejectTheSame(String spec, String named) {
    String manifest = Fixtures.stream(resource("a", 8, spec));
    Shell applied = space.kubectl(manifest, "apply", "-f", "-");
    assertThat(applied.status()).isEqualTo(1);
    assertThat(applied.err()).contains(named);
    Shell planned = Cli.run(manifest, "plan", "-f", "-");
    assertThat(planned.status()).isEqualTo(1);
    assertThat(planned.err()).startsWith("InvalidSpec: ").contains(named);
  }

  @Test
  void theTargetCannotBeChanged() {
    space.apply(resource("a", 8));
    assertThat(
            space
                .kubectl(
                    Fixtures.stream(resource("a", 8, "targetRef: {name: b}")), "apply", "-f", "-")
                .err())
        .contains("targetRef is immutable");
  }

  @Test
  void aWorldThatDoesNotDivideIntoPods() {
    assertThat(refusalOf(statefulSet("a", 0, 8), resource("a", 12), Reason.InvalidLayout))
        .contains("12", "gpusPerPod");
  }

  @Test
  void anUnknownPreset() {
    assertThat(
            refusalOf(
                statefulSet("a", 0, 8),
                resource("a", 8, "topology: {preset: dgx-h1000}"),
                Reason.UnknownPreset))
        .contains("dgx-h100,");
  }

  @Test
  void anAmbiguousContainer() {
    ObjectNode set = statefulSet("a", 0, 8);
    set.withObject("/spec/template/spec/containers/1")
        .set("resources", engine(set).get("resources"));
    assertThat(refusalOf(set, resource("a", 8), Reason.AmbiguousContainer))
        .contains("engine, exporter", "targetRef.containers");
  }

  @Test
  void aTargetThatAControllerOwns() {
    space.kubectl("", "create", "configmap", "boss").succeeded();
    ObjectNode set = statefulSet("a", 0, 8);
    set.withArray("/metadata/ownerReferences")
        .addObject()
        .put("apiVersion", "v1")
        .put("kind", "ConfigMap")
        .put("name", "boss")
        .put("controller", true)
        .put(
            "uid",
            space
                .kubectl("", "get", "configmap", "boss", "-o", "jsonpath={.metadata.uid}")
                .succeeded());
    assertThat(refusalOf(set, resource("a", 8), Reason.TargetManaged)).contains("ConfigMap boss");
  }

  @Test
  void aPartialGroupIsAWarning() {
    space.apply(statefulSet("a", 3, 8), resource("a", 16));
    space.awaitReady("a");
    assertThat(space.status("a").path("warnings").toString())
        .contains("PartialGroup", "set replicas to 4");
  }

  @Test
  void aSpecThatStopsPlanningLeavesTheInjection() {
    space.apply(statefulSet("a", 0, 8), resource("a", 8));
    space.awaitReady("a");
    JsonNode injected = space.statefulSet("a").path("spec");
    space.patch("itopo", "a", "spec: {topology: {excludeNics: ['*']}}");
    space.awaitRefusal("a", Reason.NoNics);
    assertThat(space.statefulSet("a").path("spec")).isEqualTo(injected);
  }

  @Test
  void anEditThatAdmissionRejectsShowsInStatus() {
    space.apply(statefulSet("a", 0, 8));
    try (ChangeFreeze freeze = new ChangeFreeze(space, "a")) {
      space.apply(resource("a", 8));
      assertThat(space.awaitRefusal("a", Reason.WriteFailed)).contains(freeze.message());
    }
    space.awaitReady("a");
  }

  @Test
  void anAdmissionWebhookThatIsDownShowsInStatus() {
    space.apply(statefulSet("a", 0, 8));
    space.apply(
        Fixtures.yaml(
            """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: %1$s}
        webhooks:
          - name: down.example.com
            admissionReviewVersions: [v1]
            sideEffects: None
            clientConfig: {service: {namespace: %1$s, name: missing}}
            namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %1$s}}
            rules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [statefulsets]}]
        """
                .formatted(space.name)));
    Eventually.holds(
        () ->
            assertThat(
                    space.kubectl("", "label", "statefulset", "a", "x=y", "--dry-run=server").err())
                .contains("down.example.com"));
    space.apply(resource("a", 8));
    assertThat(space.awaitRefusal("a", Reason.WriteFailed)).contains("down.example.com");
    space.delete("validatingwebhookconfiguration", space.name);
    space.awaitReady("a");
  }
}
