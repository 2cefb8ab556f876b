package dev.rankwire.support;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.YamlWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Small manifests that tests bend to their case. */
public final class Fixtures {
  public static final String DGX_NICS = "mlx5_0,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_9,mlx5_10,mlx5_11";

  public static final List<String> STORE_COMMAND =
      List.of(
          "python3",
          "-m",
          "sglang.launch_server",
          "--model-path=m",
          "--enable-hierarchical-cache",
          "--hicache-storage-backend=mooncake");

  private Fixtures() {}

  public static ObjectNode yaml(String text) {
    return (ObjectNode) Document.readAll("test", text).get(0).tree();
  }

  /**
   * A resource for the StatefulSet of the same name, on DGX H100. {@code spec} is YAML that
   * replaces fields.
   */
  public static ObjectNode resource(String name, int tensorParallelSize, String spec) {
    ObjectNode resource =
        yaml(
            """
        apiVersion: rankwire.dev/v1alpha1
        kind: InferenceTopology
        metadata: {name: %s}
        spec:
          targetRef: {name: %s}
          tensorParallelSize: %d
          topology: {preset: dgx-h100}
        """
                .formatted(name, name, tensorParallelSize));
    resource.withObject("/spec").setAll(yaml("{" + spec + "}"));
    return resource;
  }

  /** A resource with a selector, on DGX H100. {@code labels} and {@code spec} are YAML. */
  public static ObjectNode selector(String name, String labels, String spec) {
    ObjectNode resource = resource(name, 1, "selector: {matchLabels: {" + labels + "}}");
    resource
        .withObject("/spec")
        .remove(List.of("targetRef", "tensorParallelSize"))
        .setAll(yaml("{" + spec + "}"));
    return resource;
  }

  public static ObjectNode resource(String name, int tensorParallelSize) {
    return resource(name, tensorParallelSize, "");
  }

  /**
   * An engine with RDMA access, a readiness probe and a launch that cannot be read, beside a
   * sidecar.
   */
  public static ObjectNode podTemplate(String name, int gpus) {
    return yaml(
        """
        metadata:
          labels: {app: %s}
        spec:
          containers:
            - name: engine
              image: engine:1
              env:
                - {name: MODEL, value: small}
              readinessProbe:
                tcpSocket: {port: 30000}
              resources:
                limits: {nvidia.com/gpu: %d, rdma/ib: 1}
            - name: exporter
              image: exporter:1
        """
            .formatted(name, gpus));
  }

  public static ObjectNode statefulSet(String name, int replicas, int gpus) {
    ObjectNode set = workload("StatefulSet", name, replicas, gpus);
    set.withObject("/spec").put("serviceName", name).put("podManagementPolicy", "Parallel");
    return set;
  }

  public static ObjectNode deployment(String name, int replicas, int gpus) {
    return workload("Deployment", name, replicas, gpus);
  }

  private static ObjectNode workload(String kind, String name, int replicas, int gpus) {
    ObjectNode workload =
        yaml(
            """
        apiVersion: apps/v1
        kind: %s
        metadata: {name: %s}
        spec:
          replicas: %d
          selector:
            matchLabels: {app: %s}
        """
                .formatted(kind, name, replicas, name));
    workload.withObject("/spec").set("template", podTemplate(name, gpus));
    return workload;
  }

  /**
   * Gives the engine a command that opens a Mooncake store and leaves its sizes to the resource.
   */
  public static ObjectNode withCommand(ObjectNode workload) {
    // The test clusters do not fill it in, and the wrapper's token needs it.
    workload.withObject("/spec/template/spec").put("serviceAccountName", "default");
    engine(workload).set("command", Json.mapper().valueToTree(STORE_COMMAND));
    return workload;
  }

  /** A pod with no owner, whose command gives its size. */
  public static ObjectNode pod(String name, String app, int gpus, int tensorParallelSize) {
    ObjectNode pod = (ObjectNode) withCommand(deployment(app, 1, gpus)).at("/spec/template");
    pod.put("apiVersion", "v1").put("kind", "Pod").withObject("/metadata").put("name", name);
    pod.withArray("/spec/containers/0/args").add("--tp-size=" + tensorParallelSize);
    return pod;
  }

  /** The first container of a StatefulSet or Deployment. */
  public static ObjectNode engine(JsonNode workload) {
    return (ObjectNode) workload.at("/spec/template/spec/containers/0");
  }

  public static Map<String, String> env(JsonNode container) {
    Map<String, String> env = new LinkedHashMap<>();
    container
        .path("env")
        .forEach(variable -> env.put(Json.name(variable), variable.path("value").asText()));
    return env;
  }

  public static String stream(JsonNode... objects) {
    return Stream.of(objects).map(YamlWriter::write).collect(joining("---\n"));
  }

  /** Writes a kubeconfig for a plain HTTP server on a loopback port. */
  public static Path kubeconfig(Path folder, int port) throws IOException {
    return Files.writeString(
        folder.resolve("kubeconfig"),
        """
      current-context: test
      contexts: [{name: test, context: {cluster: test}}]
      clusters: [{name: test, cluster: {server: "http://127.0.0.1:%d"}}]
      """
            .formatted(port));
  }
}
