package dev.rankwire.support;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.Connection;
import dev.rankwire.manifest.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A real control plane from hack/cluster, with the CRDs and exactly the shipped RBAC. */
public final class TestCluster implements AutoCloseable {
  public static final String MAX_UNAVAILABLE = "--max-unavailable";

  private static final String KUBECTL = Shell.tool("kubectl");

  private static TestCluster shared;

  public final Path dir;

  /** With the administrator's rights. */
  public final Cluster api;

  public TestCluster(String... options) {
    try {
      dir =
          Files.createTempDirectory(
              Files.createDirectories(Shell.ROOT.resolve("operator/target/clusters")), "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Shell.hack(
        "cluster",
        Stream.concat(Stream.of("up", dir.toString()), Stream.of(options)).toArray(String[]::new));
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    api = new Cluster(Connection.open(dir.resolve("kubeconfig"), null));
    api.client().getConfiguration().setUserAgent("test");
    Path kustomize = Shell.ROOT.resolve("deploy/kustomize");
    kubectl(
            "",
            "apply",
            "--server-side",
            "-f",
            Shell.ROOT.resolve("crds").toString(),
            "-f",
            kustomize.resolve("namespace.yaml").toString(),
            "-f",
            kustomize.resolve("rbac.yaml").toString())
        .succeeded();
    Eventually.holds(() -> kubectl("", "get", "itopo,ntopo").succeeded());
  }

  /**
   * One for all the tests that leave the control plane itself alone. {@code -DmaxUnavailable=true}
   * turns that feature gate on.
   */
  public static synchronized TestCluster shared() {
    if (shared == null) {
      shared =
          Boolean.getBoolean("maxUnavailable")
              ? new TestCluster(MAX_UNAVAILABLE)
              : new TestCluster();
    }
    return shared;
  }

  public Shell kubectl(String input, String... args) {
    Stream<String> connection =
        Stream.of(
            KUBECTL,
            "--kubeconfig",
            dir.resolve("kubeconfig").toString(),
            "--cache-dir",
            dir.resolve("cache").toString());
    return Shell.run(input, Stream.concat(connection, Stream.of(args)).toList());
  }

  /** Empty when there is no such object. */
  public Optional<JsonNode> get(String path) {
    return Optional.ofNullable(api.client().raw("/" + path)).flatMap(Json::parse);
  }

  /** Every write request that the operator has made, from the API server's audit log. */
  public List<JsonNode> operatorWrites() {
    Path log = dir.resolve("audit.log");
    try (Stream<String> lines = Files.exists(log) ? Files.lines(log) : Stream.empty()) {
      return lines.flatMap(line -> Json.parse(line).stream()).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    Shell.hack("cluster", "down", dir.toString());
  }
}
