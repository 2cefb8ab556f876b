package dev.rankwire.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.kube.SlimWorkload;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/** A fresh namespace, and what a user does in it. */
public final class Space {
  private static final AtomicInteger COUNT = new AtomicInteger();

  public final TestCluster cluster;
  public final String name = "test-" + COUNT.incrementAndGet();

  public Space(TestCluster cluster) {
    this.cluster = cluster;
    cluster.kubectl("", "create", "namespace", name).succeeded();
  }

  public Shell kubectl(String input, String... args) {
    return cluster.kubectl(
        input,
        Stream.concat(Stream.of("--namespace", name), Stream.of(args)).toArray(String[]::new));
  }

  /** A client-side {@code kubectl apply}. */
  public void apply(JsonNode... objects) {
    kubectl(Fixtures.stream(objects), "apply", "-f", "-").succeeded();
  }

  public void applyServerSide(JsonNode... objects) {
    kubectl(Fixtures.stream(objects), "apply", "--server-side", "-f", "-").succeeded();
  }

  /**
   * Overwrites a StatefulSet, whatever its version. Plain {@code kubectl replace} first reads one,
   * and fails if a controller writes the status in between.
   */
  public void replace(JsonNode set) {
    String path =
        Requests.path(SlimWorkload.StatefulSet.class, name, Json.name(set.path("metadata")));
    new Requests(cluster)
        .require("PUT", path + "?fieldManager=kubectl-replace", Requests.JSON, set);
  }

  /** {@code patch} is a merge patch in YAML. */
  public void patch(String kind, String object, String patch) {
    kubectl(
            "",
            "patch",
            kind,
            object,
            "--type",
            "merge",
            "--patch",
            Json.write(Fixtures.yaml(patch)))
        .succeeded();
  }

  /** Waits until it is gone. */
  public void delete(String kind, String object) {
    kubectl("", "delete", kind, object, "--timeout", "90s").succeeded();
  }

  /** A missing node when there is no such object. */
  public JsonNode get(Class<?> type, String object) {
    return cluster.get(Requests.path(type, name, object)).orElse(MissingNode.getInstance());
  }

  public List<JsonNode> list(Class<?> type) {
    return get(type, "").path("items").valueStream().toList();
  }

  public JsonNode statefulSet(String object) {
    return get(SlimWorkload.StatefulSet.class, object);
  }

  public JsonNode status(String resource) {
    return get(InferenceTopology.class, resource).path("status");
  }

  /**
   * Waits until a condition has this reason for the resource's current generation, and returns it.
   */
  public JsonNode await(String resource, String type, Reason reason) {
    AtomicReference<JsonNode> found = new AtomicReference<>();
    Eventually.holds(
        () -> {
          JsonNode now = get(InferenceTopology.class, resource);
          JsonNode condition =
              now.at("/status/conditions")
                  .valueStream()
                  .filter(each -> each.path("type").asText().equals(type))
                  .findFirst()
                  .orElse(MissingNode.getInstance());
          assertThat(condition.path("reason").asText())
              .as("%s", now.at("/status/conditions"))
              .isEqualTo(reason.name());
          assertThat(condition.path("observedGeneration").asLong())
              .isEqualTo(now.at("/metadata/generation").asLong());
          found.set(condition);
        });
    return found.get();
  }

  public void awaitReady(String resource) {
    assertThat(await(resource, "Ready", Reason.Injected).path("status").asText()).isEqualTo("True");
  }

  /** Waits until a field of the status, given as a JSON pointer, has this value. */
  public void awaitStatus(String resource, String field, String value) {
    Eventually.holds(
        () -> {
          JsonNode status = status(resource);
          assertThat(status.at(field).asText()).as("%s", status).isEqualTo(value);
        });
  }

  /** Waits until Ready is False for this reason, and returns the message. */
  public String awaitRefusal(String resource, Reason reason) {
    JsonNode ready = await(resource, "Ready", reason);
    assertThat(ready.path("status").asText()).isEqualTo("False");
    return ready.path("message").asText();
  }

  /** Each as "Reason: message". */
  public List<String> events() {
    return list(io.fabric8.kubernetes.api.model.Event.class).stream()
        .map(event -> event.path("reason").asText() + ": " + event.path("message").asText())
        .toList();
  }

  /**
   * The operator's write requests here, events aside, each as "verb resource/subresource name". One
   * that lost a race with another writer changed nothing, and is left out.
   */
  public List<String> operatorWrites() {
    return cluster.operatorWrites().stream()
        .filter(
            write ->
                write.at("/objectRef/namespace").asText().equals(name)
                    && !write.at("/objectRef/resource").asText().equals("events")
                    && !Set.of(404, 409).contains(write.at("/responseStatus/code").asInt()))
        .map(
            write ->
                write.path("verb").asText()
                    + " "
                    + write.at("/objectRef/resource").asText()
                    + (write.path("objectRef").has("subresource") ? "/status " : " ")
                    + write.at("/objectRef/name").asText())
        .toList();
  }
}
