package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.Reason;
import dev.rankwire.api.Api;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import dev.rankwire.support.TestCluster;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Starting, stopping, failing over and upgrading the operator itself. */
class LifecycleIT {
  private static final String ACCOUNT = "--serviceaccount=rankwire-system:rankwire";

  private final TestCluster cluster = TestCluster.shared();
  private final Space space = new Space(cluster);
  private final List<OperatorProcess> started = new ArrayList<>();

  @TempDir Path folder;

  @AfterEach
  void stopOperators() {
    started.forEach(OperatorProcess::kill);
  }

  private List<String> command(String... options) {
    List<String> command =
        new ArrayList<>(
            Shell.rankwire(
                "run",
                "--kubeconfig",
                cluster.dir.resolve("operator.kubeconfig").toString(),
                "-n",
                space.name));
    command.addAll(OperatorProcess.withAdmission());
    command.addAll(List.of(options));
    return command;
  }

  private OperatorProcess start(List<String> command) {
    OperatorProcess operator = new OperatorProcess(cluster, command);
    started.add(operator);
    return operator.awaitStart();
  }

  /** One set with its values in the template and one with per-pod delivery, with their pods. */
  private Map<String, String> injectedWorkloads() {
    space.apply(
        statefulSet("a", 0, 8),
        resource("a", 16),
        Fixtures.withCommand(statefulSet("b", 0, 2)),
        resource("b", 2));
    space.awaitReady("a");
    space.awaitReady("b");
    space.kubectl("", "scale", "statefulset", "a", "b", "--replicas=4").succeeded();
    Eventually.holds(() -> assertThat(space.list(Pod.class)).hasSize(8));
    for (String name : List.of("a", "b")) {
      Eventually.holds(
          () ->
              assertThat(space.await(name, "RolledOut", Reason.RollingOut).path("message").asText())
                  .startsWith("4 of 4"));
    }
    return identities();
  }

  /** Each pod's UID, and each workload's generation. */
  private Map<String, String> identities() {
    Map<String, String> identities = new TreeMap<>();
    space
        .list(Pod.class)
        .forEach(
            pod ->
                identities.put(Json.name(pod.path("metadata")), pod.at("/metadata/uid").asText()));
    Stream.of("a", "b")
        .forEach(
            set -> identities.put(set, space.statefulSet(set).at("/metadata/generation").asText()));
    return identities;
  }

  /** Shows that an operator is at work, with a resource that takes exactly three writes. */
  private List<String> injectOneMore(String name) {
    space.apply(statefulSet(name, 0, 8));
    Eventually.holds(
        () ->
            assertThat(space.statefulSet(name).at("/status/observedGeneration").asInt())
                .isEqualTo(1));
    space.apply(resource(name, 8));
    space.awaitReady(name);
    return List.of(
        "patch inferencetopologies " + name,
        "patch statefulsets " + name,
        "patch inferencetopologies/status " + name);
  }

  private List<String> warnings(String resource) {
    return space.status(resource).path("warnings").findValuesAsText("reason");
  }

  @Test
  void aRestartWritesNothingAndAnotherBuildWaitsForTheInputsToChange() throws IOException {
    OperatorProcess first = start(command());
    Map<String, String> identities = injectedWorkloads();
    List<String> writes = new ArrayList<>(Eventually.steady(space::operatorWrites));
    first.kill();
    OperatorProcess second = start(command());
    writes.addAll(injectOneMore("c"));
    assertThat(Eventually.steady(space::operatorWrites)).isEqualTo(writes);
    second.close();

    String preset = "presets/dgx-h100.yaml";
    Files.createDirectories(folder.resolve(preset).getParent());
    Files.writeString(
        folder.resolve(preset),
        Files.readString(Shell.ROOT.resolve("operator/src/main/resources").resolve(preset))
            .replace("mlx5_11", "mlx5_12"));
    List<String> otherBuild = command();
    otherBuild.set(otherBuild.indexOf("--image") + 1, "rankwire:next");
    int jar = otherBuild.indexOf("-jar");
    otherBuild.set(jar, "-cp");
    otherBuild.set(jar + 1, folder + File.pathSeparator + otherBuild.get(jar + 1));
    otherBuild.add(jar + 2, "dev.rankwire.cli.Main");
    start(otherBuild);
    Eventually.holds(() -> assertThat(warnings("a")).contains("UpgradePending"));
    assertThat(space.status("a").path("ranks").toString())
        .as("a NIC that no pod has")
        .doesNotContain("mlx5_12");
    for (String name : List.of("a", "b")) {
      space.patch("itopo", name, "spec: {deletionPolicy: Retain}");
      space.awaitReady(name);
    }
    assertThat(Eventually.steady(this::identities)).isEqualTo(identities);

    for (String name : List.of("a", "b")) {
      space.patch("itopo", name, "spec: {fabric: {gidIndex: 3}}");
      space.awaitReady(name);
      assertThat(warnings(name)).doesNotContain("UpgradePending");
    }
    assertThat(env(engine(space.statefulSet("a"))).get("RANKWIRE_NICS")).endsWith("mlx5_12");
    assertThat(space.status("a").path("ranks").toString()).contains("mlx5_12");
    assertThat(space.statefulSet("b").at("/metadata/generation").asText())
        .isNotEqualTo(identities.get("b"));
  }

  @Test
  void onlyTheLeaderWritesAndFailingOverRestartsNothing() {
    Supplier<List<String>> replica =
        () ->
            command(
                "--leader-elect",
                "--lease-namespace",
                "rankwire-system",
                "--lease-name",
                space.name);
    OperatorProcess first = start(replica.get());
    Map<String, String> identities = injectedWorkloads();
    List<String> writes = new ArrayList<>(Eventually.steady(space::operatorWrites));
    OperatorProcess second = start(replica.get());
    writes.addAll(injectOneMore("c"));
    assertThat(second.log()).doesNotContain("leading as", "Injected");

    first.close();
    writes.addAll(injectOneMore("d"));
    Eventually.holds(() -> assertThat(second.log()).contains("leading as"));
    assertThat(cluster.operatorWrites())
        .as("the release of the lease")
        .anyMatch(
            write ->
                write.at("/objectRef/resource").asText().equals("leases")
                    && write.at("/objectRef/name").asText().equals(space.name)
                    && write.path("requestURI").asText().contains("fieldManager")
                    && write.at("/responseStatus/code").asInt() == 200);

    OperatorProcess third = start(replica.get());
    second.kill();
    writes.addAll(injectOneMore("e"));
    assertThat(Eventually.steady(space::operatorWrites)).isEqualTo(writes);
    assertThat(identities()).isEqualTo(identities);
    assertThat(first.log() + third.log()).doesNotContain(" ERROR ", "\tat ");

    // A leader that finds its lease taken must not go on writing.
    cluster
        .kubectl(
            "",
            "-n",
            "rankwire-system",
            "patch",
            "lease",
            space.name,
            "--type=merge",
            "--patch",
            "{\"spec\":{\"holderIdentity\":\"another\",\"leaseDurationSeconds\":3600}}")
        .succeeded();
    Eventually.holds(() -> assertThat(third.process.isAlive()).isFalse());
    assertThat(third.log()).contains("lost the lease");
  }

  @Test
  void servesHealthAndMetricsAndLogsJson() throws Exception {
    int port = OperatorProcess.freePort();
    OperatorProcess operator = start(command("--http-port", "" + port, "--log-format", "json"));
    space.apply(statefulSet("a", 0, 8), resource("a", 8), resource("b", 8));
    // The first resource of a kind adds an event source, which is no fault while it fills.
    space.apply(
        Fixtures.deployment("c", 0, 8), resource("c", 8, "targetRef: {kind: Deployment, name: c}"));
    for (int i = 0; i < 100; i++) {
      assertThat(get(port, "/healthz")).isEqualTo("ok\n");
    }
    space.delete("itopo", "c");
    assertThat(get(port, "/readyz")).isEqualTo("ok\n");
    Eventually.holds(
        () ->
            assertThat(get(port, "/metrics"))
                .contains(
                    "rankwire_leader 1",
                    "rankwire_pods_restarted_total 0",
                    "rankwire_pods{state=\"refused\"} 0",
                    "rankwire_resources{ready=\"True\",reason=\"Injected\"} 1",
                    "rankwire_resources{ready=\"False\",reason=\"TargetNotFound\"} 1",
                    "rankwire_reconcile_seconds_bucket{controller=\"inferencetopology\"",
                    "jvm_memory_used_bytes"));
    Eventually.holds(() -> assertThat(operator.log()).contains("TargetNotFound"));
    operator.close();
    assertThat(operator.log().lines())
        .allSatisfy(
            line ->
                assertThat(Json.stringMap(Json.parse(line).orElseThrow()))
                    .containsOnlyKeys("time", "level", "logger", "message"));
  }

  @Test
  void withNoRightToListDeploymentsOnlyTheirResourcesSaySo() {
    try (TestCluster own = new TestCluster("--no-controllers")) {
      Space open = new Space(own);
      String rule =
          "/rules/"
              + Json.parse(
                      own.kubectl("", "get", "clusterrole", "rankwire", "-o", "json").succeeded())
                  .orElseThrow()
                  .path("rules")
                  .findValues("resources")
                  .stream()
                  .map(Json::strings)
                  .toList()
                  .indexOf(List.of("statefulsets", "deployments"))
              + "/resources";
      Consumer<List<String>> allow =
          kinds ->
              own.kubectl(
                      "",
                      "patch",
                      "clusterrole",
                      "rankwire",
                      "--type=json",
                      "--patch",
                      Json.write(List.of(Map.of("op", "replace", "path", rule, "value", kinds))))
                  .succeeded();
      allow.accept(List.of("statefulsets"));
      OperatorProcess operator = OperatorProcess.start(own, "--log-level", "debug");
      started.add(operator);

      open.apply(
          Fixtures.deployment("d", 0, 8),
          resource("d", 8, "targetRef: {kind: Deployment, name: d}"),
          statefulSet("a", 0, 8),
          resource("a", 8));
      assertThat(open.awaitRefusal("d", Reason.ReconcileFailed))
          .contains("cannot list resource \"deployments\"");
      assertThat(open.get(InferenceTopology.class, "d").at("/metadata/finalizers")).isEmpty();
      open.awaitReady("a");
      assertThat(operator.log()).as("a library's record").contains("INFO Operator SDK");

      allow.accept(List.of("statefulsets", "deployments"));
      open.awaitReady("d");
      open.delete("deployment", "d");
      open.awaitRefusal("d", Reason.TargetNotFound);
    }
  }

  @Test
  void withoutAdmissionWhatNeedsItIsRefusedAndGetsNoFinalizer() {
    started.add(OperatorProcess.start(cluster, "-n", space.name));
    space.apply(
        Fixtures.withCommand(statefulSet("a", 0, 2)),
        resource("a", 2),
        Fixtures.selector("b", "app: b", ""));
    for (String name : List.of("a", "b")) {
      assertThat(space.awaitRefusal(name, Reason.AdmissionUnavailable))
          .contains("admission.enabled=true");
    }
    assertThat(space.operatorWrites())
        .containsOnly("patch inferencetopologies/status a", "patch inferencetopologies/status b");
  }

  @Test
  void aNamespaceWithoutItsRoleHoldsUpNoOtherAndIsTakenUpLater() {
    try (TestCluster own = new TestCluster("--no-controllers")) {
      Space open = new Space(own);
      own.kubectl("", "delete", "clusterrolebinding", "rankwire").succeeded();
      own.kubectl(
              "",
              "create",
              "clusterrole",
              "nodes",
              "--verb=list,watch",
              "--resource=nodetopologies,nodes")
          .succeeded();
      own.kubectl("", "create", "clusterrolebinding", "nodes", "--clusterrole=nodes", ACCOUNT)
          .succeeded();
      grant(own, open.name);
      OperatorProcess operator =
          new OperatorProcess(
              own,
              Shell.rankwire(
                  "run",
                  "--kubeconfig",
                  own.dir.resolve("operator.kubeconfig").toString(),
                  "-n",
                  "gone," + open.name));
      started.add(operator);
      assertThat(operator.awaitStart().log())
          .contains("cannot read namespace gone", "is watching " + open.name + " at");
      open.apply(statefulSet("a", 0, 8), resource("a", 8));
      open.awaitReady("a");

      own.kubectl("", "create", "namespace", "gone").succeeded();
      grant(own, "gone");
      Eventually.holds(() -> assertThat(operator.process.isAlive()).isFalse());
      assertThat(operator.log()).contains("namespace gone can now be read");
    }
  }

  private static void grant(TestCluster cluster, String namespace) {
    cluster
        .kubectl(
            "",
            "-n",
            namespace,
            "create",
            "rolebinding",
            "rankwire",
            "--clusterrole=rankwire",
            ACCOUNT)
        .succeeded();
    Eventually.holds(
        () ->
            cluster
                .kubectl(
                    "",
                    "-n",
                    namespace,
                    "auth",
                    "can-i",
                    "list",
                    "itopo",
                    "--as=system:serviceaccount:rankwire-system:rankwire")
                .succeeded());
  }

  @Test
  void saysInOneLineThatThereIsNoCrdOrNoCluster() {
    List<String> run;
    try (TestCluster bare = new TestCluster("--no-controllers")) {
      run =
          Shell.rankwire("run", "--kubeconfig", bare.dir.resolve("operator.kubeconfig").toString());
      bare.kubectl("", "delete", "-f", Shell.ROOT.resolve("crds").toString()).succeeded();
      Eventually.holds(() -> assertThat(bare.get("apis/" + Api.API_VERSION)).isEmpty());
      assertFailsInOneLine(run, "lacks Rankwire's CRDs");
    }
    assertFailsInOneLine(run, "cannot use the cluster at https://127.0.0.1");
  }

  private static void assertFailsInOneLine(List<String> command, String words) {
    Shell result = Shell.run("", command);
    assertThat(result.status()).isEqualTo(1);
    assertThat(result.out() + result.err()).hasLineCount(1).contains(words);
  }

  private static String get(int port, String path) throws Exception {
    HttpResponse<String> response =
        HttpClient.newHttpClient()
            .send(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).build(),
                HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).isEqualTo(200);
    return response.body();
  }
}
