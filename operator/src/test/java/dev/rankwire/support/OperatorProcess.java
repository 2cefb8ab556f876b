package dev.rankwire.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The packaged operator as a process of its own, under the shipped RBAC. */
public final class OperatorProcess implements AutoCloseable {
  public final Process process;
  private final Path log;

  /** Returns at once; see {@link #awaitStart}. */
  public OperatorProcess(TestCluster cluster, List<String> command) {
    try {
      log = Files.createTempFile(cluster.dir, "operator", ".log");
      process =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
  }

  public static OperatorProcess start(TestCluster cluster, String... options) {
    List<String> command =
        new ArrayList<>(
            Shell.rankwire(
                "run", "--kubeconfig", cluster.dir.resolve("operator.kubeconfig").toString()));
    command.addAll(List.of(options));
    return new OperatorProcess(cluster, command).awaitStart();
  }

  /** The options that turn the webhook on, at a free port of loopback. */
  public static List<String> withAdmission() {
    return List.of(
        "--admission-url",
        "https://127.0.0.1:" + freePort(),
        "--http-address",
        "127.0.0.1",
        "--image",
        "rankwire:test");
  }

  public static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public OperatorProcess awaitStart() {
    Eventually.holds(
        () -> assertThat(!process.isAlive() || log().contains("is watching")).isTrue());
    assertThat(log()).contains("is watching");
    return this;
  }

  public String log() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().join();
  }
}
