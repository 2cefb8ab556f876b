package dev.rankwire.exec;

import static dev.rankwire.exec.Pods.DGX;
import static dev.rankwire.exec.Pods.DISCOVER;
import static dev.rankwire.exec.Pods.SGLANG;
import static dev.rankwire.exec.Pods.TWO_KINDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.Reason;
import dev.rankwire.hardware.sysfs.SysfsTree;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.support.Eventually;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PodWrapperTest {
  private static final Duration PATIENT = Duration.ofMinutes(2);

  private static StandInOperator operator;

  @TempDir Path folder;
  private final StringWriter log = new StringWriter();
  private SysfsTree host;
  private Integer gpuLimit = 8;
  private Duration reportLimit = PATIENT;

  @BeforeAll
  static void startOperator(@TempDir Path keys) throws Exception {
    operator = new StandInOperator(keys.resolve("keys"));
  }

  @AfterAll
  static void stopOperator() {
    operator.close();
  }

  @BeforeEach
  void createPod() throws Exception {
    operator.reports.clear();
    operator.credentials.clear();
    host = SysfsTree.dgxH100(folder.resolve("host"));
    write(Wrapping.OPERATOR_FILE, operator.annotation(operator.port()));
    write(Wrapping.TOKEN_FILE, "the-token\n");
    write("message", "");
  }

  @Test
  void aStartIsLoggedAndReportedOnceWithoutTheUsersValues() throws IOException {
    assertThat(prepare(DISCOVER, false, Duration.ZERO)).isPresent();

    assertThat(operator.credentials).containsExactly("Bearer the-token");
    Report report = operator.reports.get(0);
    assertThat(report.settings())
        .isEqualTo(Report.digestOf(Files.readString(folder.resolve(Wrapping.SETTINGS_FILE))));
    assertThat(report.ranks()).hasSize(8);
    assertThat(report.toJson() + log).doesNotContain("hunter2");
    assertThat(log.toString()).containsOnlyOnce("mlx5_11");
    assertThat(Files.readString(startedMarker().orElseThrow())).doesNotContain("hunter2");
  }

  @Test
  void aRefusalIsToldOnceAndTheEngineStartsWhenTheFaultIsMended() throws Exception {
    Path gpu = Files.move(host.root().resolve("dev/nvidia0"), folder.resolve("gpu"));
    CompletableFuture<Optional<Edits>> edits = inBackground(DISCOVER);

    Eventually.holds(() -> assertThat(log.toString()).contains("trying again"));
    Report refusal = operator.reports.get(0);
    assertThat(refusal.cause().reason()).isEqualTo(Reason.TopologyMismatch);
    assertThat(Report.fromTerminationMessage("engine", terminationMessage())).contains(refusal);
    assertThat(startedMarker()).isEmpty();

    Files.move(gpu, host.root().resolve("dev/nvidia0"));
    assertThat(edits.get()).isPresent();
    assertThat(operator.reports)
        .extracting(Report::outcome)
        .containsExactly(Report.Outcome.Refused, Report.Outcome.Started);
    assertThat(terminationMessage()).isEmpty();
    assertThat(startedMarker()).isPresent();
  }

  @Test
  void itGivesUpInTheEnd() throws IOException {
    host.onlyGpus();
    assertThat(prepare(DISCOVER, false, Duration.ofMillis(50))).isEmpty();
    assertThat(operator.reports).hasSize(1);
    assertThat(terminationMessage()).contains("NoGpus: none of the node's GPUs opens");
  }

  @Test
  void aContainerWhoseClaimBringsNoGpuStarts() throws IOException {
    host.onlyGpus();
    gpuLimit = null;
    assertThat(prepare(DISCOVER, false, Duration.ZERO).orElseThrow().variables())
        .containsEntry("RANKWIRE_NICS", "")
        .doesNotContainKey("NCCL_IB_HCA");
    Report report = operator.reports.get(0);
    assertThat(report.outcome()).isEqualTo(Report.Outcome.StartedWithoutNics);
    assertThat(report.warnings().get(0).reason()).isEqualTo(Reason.NoGpus);
  }

  @Test
  void severalKindsOfNodeWaitForTheOperatorsChoice() throws Exception {
    CompletableFuture<Optional<Edits>> edits = inBackground(TWO_KINDS);
    Eventually.holds(() -> assertThat(log.toString()).contains("the operator has not yet said"));

    write(Wrapping.NODE_TOPOLOGY_FILE, "AmbiguousTopology: node a: matches both");
    Eventually.holds(
        () -> assertThat(terminationMessage()).contains("AmbiguousTopology: node a: matches both"));

    write(Wrapping.NODE_TOPOLOGY_FILE, "halved");
    assertThat(edits.get().orElseThrow().variables().get("RANKWIRE_NICS")).startsWith("mlx5_3,");
  }

  @Test
  void verifyReportsAMismatchAndStartsTheEngineAsItIs() throws IOException {
    host.down("mlx5_4");
    assertThat(prepare(DGX + ", verify: true", true, PATIENT)).contains(Edits.NONE);
    Report report = operator.reports.get(0);
    assertThat(report.outcome()).isEqualTo(Report.Outcome.VerifyMismatch);
    assertThat(report.cause().message()).contains("mlx5_4 down");
    assertThat(terminationMessage()).isEmpty();
    assertThat(startedMarker()).isPresent();
  }

  @Test
  void aFailureOfTheWrapperItselfIsExplainedAndStopsNoVerifiedEngine() throws IOException {
    write("run", "a file where the wrapper needs a folder");
    assertThat(prepare(DGX, false, Duration.ZERO)).isEmpty();
    assertThat(terminationMessage()).contains("the wrapper failed with", "can be written");
    assertThat(prepare(DGX, true, PATIENT)).contains(Edits.NONE);
  }

  @Test
  void anOperatorThatNeverRepliesDoesNotStopTheEngine() throws Exception {
    reportLimit = Duration.ofMillis(200);
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      write(Wrapping.OPERATOR_FILE, operator.annotation(silent.getLocalPort()));
      assertThat(prepare(DISCOVER, false, PATIENT)).isPresent();
    }
    assertThat(log.toString()).contains("the report to the operator failed");
  }

  @Test
  void theTokenGoesToNoServerWithAnotherCertificate() throws Exception {
    try (StandInOperator other = new StandInOperator(folder.resolve("keys"))) {
      write(Wrapping.OPERATOR_FILE, operator.annotation(other.port()));
      assertThat(prepare(DISCOVER, false, PATIENT)).isPresent();
      assertThat(other.credentials).isEmpty();
    }
    assertThat(log.toString()).contains("SSLHandshakeException");
  }

  private CompletableFuture<Optional<Edits>> inBackground(String spec) throws IOException {
    PodWrapper wrapper = wrapper(spec, false, PATIENT);
    return CompletableFuture.supplyAsync(wrapper::prepare);
  }

  private Optional<Edits> prepare(String spec, boolean verifyOnly, Duration limit)
      throws IOException {
    return wrapper(spec, verifyOnly, limit).prepare();
  }

  private PodWrapper wrapper(String spec, boolean verifyOnly, Duration limit) throws IOException {
    write(Wrapping.SETTINGS_FILE, Pods.stored(spec + ", tensorParallelSize: 8"));
    return new PodWrapper(
        Pods.command(host, SGLANG + "--tp-size 8 --api-key hunter2", "HF_TOKEN=hunter2"),
        new WrappedContainer("engine", gpuLimit, verifyOnly, folder.resolve("message").toString()),
        folder,
        new Starts(folder.resolve("run"), ProcessHandle.current().pid()),
        new PodWrapper.Pace(Duration.ofMillis(5), Duration.ofMillis(20), limit, reportLimit),
        new PrintWriter(log));
  }

  /** At once, as the kubelet does. */
  private void write(String file, String text) throws IOException {
    Path partial = Files.writeString(folder.resolve("partial"), text);
    Files.move(partial, folder.resolve(file), StandardCopyOption.ATOMIC_MOVE);
  }

  private String terminationMessage() throws IOException {
    return Files.readString(folder.resolve("message"));
  }

  private Optional<Path> startedMarker() throws IOException {
    try (Stream<Path> files = Files.walk(folder.resolve("run"))) {
      return files.filter(file -> file.endsWith("started")).findAny();
    }
  }
}
