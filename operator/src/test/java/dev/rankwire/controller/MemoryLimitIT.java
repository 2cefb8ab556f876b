package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.kube.SlimWorkload;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Requests;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import dev.rankwire.support.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One tenant's huge objects, with the JVM's flags and the memory limit that the chart ships. */
class MemoryLimitIT {
  private static final String DUMP =
      """
      \tGPU0\tmlx5_0\tCPU Affinity\tNUMA Affinity
      GPU0\t X \tPIX\t0-7\t0
      mlx5_0\tPIX\t X
      """;

  private final TestCluster cluster = new TestCluster("--no-controllers");
  private final Space tenant = new Space(cluster);
  private OperatorProcess operator;

  @AfterEach
  void stop() {
    operator.kill();
    cluster.close();
    assertThat(operator.log()).doesNotContain("OutOfMemoryError");
  }

  private void start() throws IOException {
    String limit =
        yaml(Files.readString(Shell.ROOT.resolve("deploy/helm/rankwire/values.yaml")))
            .at("/resources/limits/memory")
            .asText();
    List<String> command =
        new ArrayList<>(
            Shell.rankwire("run", "--kubeconfig=" + cluster.dir.resolve("operator.kubeconfig")));
    command.addAll(
        1,
        List.of(
            "@" + Shell.ROOT.resolve("hack/jvm.options"),
            "-XX:MaxRAM=" + limit.replace("Mi", "m")));
    command.addAll(OperatorProcess.withAdmission());
    operator = new OperatorProcess(cluster, command);
    operator.awaitStart();
  }

  private void create(Class<?> type, ObjectNode object) {
    new Requests(cluster)
        .require("POST", Requests.path(type, tenant.name, ""), Requests.JSON, object);
  }

  private void createSet(String name, int arguments, int length) {
    ObjectNode set = withCommand(statefulSet(name, 0, 8));
    IntStream.range(0, arguments)
        .forEach(i -> engine(set).withArray("args").add("x".repeat(length)));
    create(SlimWorkload.StatefulSet.class, set);
  }

  private void assertAnotherNamespaceIsServed() {
    Space other = new Space(cluster);
    other.apply(statefulSet("a", 0, 8), resource("a", 8));
    other.awaitReady("a");
  }

  @Test
  void hugeTargetsAreRefusedWhileItRunsAndAfterARestart() throws IOException {
    start();
    for (String name : List.of("a", "b", "c")) {
      create(InferenceTopology.class, resource(name, 8));
    }
    createSet("a", 15, 100_000);
    createSet("b", 250_000, 4);
    createSet("c", 250_000, 4);
    for (String name : List.of("a", "b", "c")) {
      assertThat(tenant.awaitRefusal(name, Reason.InputTooLarge)).contains("256 KiB");
    }
    assertAnotherNamespaceIsServed();
    operator.close();
    start();
    assertAnotherNamespaceIsServed();
  }

  @Test
  void hugeDumpsAndUnrelatedWorkloadsAreServedFromTheStart() throws IOException {
    IntStream.range(0, 130).forEach(i -> createSet("unrelated-" + i, 10, 100_000));
    for (int i = 0; i < 245; i++) {
      ObjectNode resource = resource("dump-" + i, 1, "topology: {}");
      resource
          .withObject("/spec/topology")
          .put("dump", DUMP + (" ".repeat(999) + "\n").repeat(500));
      create(InferenceTopology.class, resource);
      create(SlimWorkload.StatefulSet.class, withCommand(statefulSet("dump-" + i, 0, 1)));
    }
    start();
    // At a start every resource is queued, in no fixed order.
    for (int done : List.of(50, 100, 150, 200, 245)) {
      Eventually.holds(
          () ->
              assertThat(operator.log().lines().filter(line -> line.contains("Injected: ")))
                  .hasSizeGreaterThanOrEqualTo(done));
    }
    tenant.awaitReady("dump-244");
    assertAnotherNamespaceIsServed();
    assertThat(env(engine(tenant.statefulSet("dump-244"))))
        .containsEntry("RANKWIRE_NICS", "mlx5_0");
  }
}
