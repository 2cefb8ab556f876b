package dev.rankwire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/** An AOT cache records one process, so hack/image has this one run each command in turn. */
final class Training {
  private Training() {}

  /** Takes an example's path, in the folder of a cluster. Ends as the operator, until a signal. */
  public static void main(String[] args) throws IOException {

    execute("plan", "-f", args[0]);

    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Files.writeString(Path.of("http-port"), Integer.toString(port));
    execute(
        "run",
        "--kubeconfig=operator.kubeconfig",
        "--http-address=127.0.0.1",
        "--http-port=" + port,
        "--leader-elect",
        "--lease-namespace=rankwire-system");
  }

  private static void execute(String... args) {
    PrintWriter log = new PrintWriter(System.out, true, UTF_8);
    require(RankwireCommand.execute(args, System.in, log, log));
  }

  private static void require(int status) {
    if (status != 0) {
      System.exit(status);
    }
  }
}
