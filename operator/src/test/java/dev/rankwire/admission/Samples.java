package dev.rankwire.admission;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

/** Pods and resources for the webhook's tests. */
final class Samples {
  static final String IMAGE = "example.test/rankwire:1";

  private Samples() {}

  /** SGLang on this many GPUs, with the label {@code app}. */
  static ObjectNode template(String app, int gpus) {
    ObjectNode template = Fixtures.podTemplate(app, gpus);
    withAccount(template);
    engine(template)
        .putArray("command")
        .add("python3")
        .add("-m")
        .add("sglang.launch_server")
        .add("--tp-size=" + gpus);
    return template;
  }

  static ObjectNode pod(String app, int gpus) {
    return podFrom(template(app, gpus));
  }

  static ObjectNode podFrom(JsonNode template) {
    ObjectNode pod = template.deepCopy();
    withAccount(pod);
    pod.withObject("/metadata").put("generateName", "pod-");
    return pod.put("apiVersion", "v1").put("kind", "Pod");
  }

  /** The test cluster does not fill this in, and a pod with a token must have it. */
  static void withAccount(JsonNode pod) {
    pod.withObject("/spec").put("serviceAccountName", "default");
  }

  static ObjectNode labelled(ObjectNode pod, String label, String value) {
    pod.withObject("/metadata/labels").put(label, value);
    return pod;
  }

  static ObjectNode engine(JsonNode pod) {
    return (ObjectNode) pod.at("/spec/containers/0");
  }

  static List<String> initContainers(JsonNode pod) {
    return pod.at("/spec/initContainers").valueStream().map(Json::name).toList();
  }

  static String annotation(JsonNode object, String key) {
    return object.at("/metadata/annotations").path(key).asText();
  }

  /** Selects the label {@code app}, on DGX H100. {@code spec} is YAML that replaces fields. */
  static ObjectNode selector(String name, String app, String spec) {
    ObjectNode resource =
        Fixtures.yaml(
            """
            apiVersion: rankwire.dev/v1alpha1
            kind: InferenceTopology
            metadata: {name: %s}
            spec:
              selector: {matchLabels: {app: %s}}
              topology: {preset: dgx-h100}
            """
                .formatted(name, app));
    resource.withObject("/spec").setAll(Fixtures.yaml("{" + spec + "}"));
    return resource;
  }

  /** A NodeTopology, a resource, and its StatefulSet before and after 0.1.0 injected it per pod. */
  static List<ObjectNode> firstRelease() throws IOException {
    String text =
        Files.readString(
            Shell.ROOT.resolve(
                "operator/src/test/resources/baseline/0.1.0/workloads/per-pod.yaml"));
    return Document.readAll("baseline", text).stream()
        .map(document -> (ObjectNode) document.tree())
        .toList();
  }

  static String review(String namespace, JsonNode pod) {
    ObjectNode review =
        Fixtures.yaml(
            """
            apiVersion: admission.k8s.io/v1
            kind: AdmissionReview
            request: {uid: u-1, operation: CREATE, kind: {kind: Pod}}
            """);
    review.withObject("/request").put("namespace", namespace).set("object", pod);
    return Json.write(review);
  }
}
