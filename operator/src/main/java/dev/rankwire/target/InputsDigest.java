package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.PodDevices;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Quantities;
import dev.rankwire.inject.Settings;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * A digest of all that an injection may depend on, the build of Rankwire aside. Where it has not
 * changed and the result has, the cause is an upgrade and not a user's edit. It is stored on users'
 * workloads, so a new input must be left out where it has its default.
 */
record InputsDigest(Settings settings, Workload own, Map<String, List<EngineContainer>> engines) {

  /** What the CRD of 0.1.0 filled in, and its digest therefore left out. */
  private static final JsonNode FIRST_DEFAULTS =
      Json.parse(
              """
      {"engine": "SGLang", "pipelineParallelSize": 1, "dataParallelSize": 1, "contextParallelSize": 1,
       "dataParallelAttention": false, "libraries": ["Mooncake", "UCC", "UCX", "NCCL"]}
      """)
          .orElseThrow();

  private static final List<String> FIRST_NETWORK_ANNOTATIONS =
      List.of("k8s.v1.cni.cncf.io/networks", "networking.gke.io/interfaces");

  String current() {
    return digest(
        spec(),
        (pod, container) -> {
          ObjectNode facts = facts(pod, container);
          facts.set("volumeMounts", container.get("volumeMounts"));
          facts.put("secondaryNetwork", PodDevices.hasSecondaryNetwork(pod));
          facts.set("envFrom", container.get("envFrom"));
          // Its name and tag tell the engine and its version. A policy may rewrite the registry.
          facts.put("image", container.path("image").asText().replaceFirst(".*/", ""));
          facts.set("providedEnv", Json.mapper().valueToTree(pod.providedEnv()));
          return facts.put("hostNetwork", pod.json().at("/spec/hostNetwork").asBoolean());
        });
  }

  /**
   * As 0.1.0 stored it. The operator replaces that with {@link #current} when it first sees one.
   */
  String ofFirstRelease() {
    ObjectNode spec = spec();
    spec.properties()
        .removeIf(field -> field.getValue().equals(FIRST_DEFAULTS.get(field.getKey())));
    return digest(spec, InputsDigest::facts);
  }

  private ObjectNode spec() {
    ObjectNode spec = Resources.withoutDefaults(settings.spec());
    spec.remove(List.of("targetRef", "mode", "deletionPolicy"));
    settings
        .nodeTopologies()
        .forEach(
            (name, hardware) ->
                spec.put("NodeTopology/" + name, Json.digest(Json.mapper().valueToTree(hardware))));
    return spec;
  }

  private String digest(ObjectNode spec, BiFunction<PodTemplate, ObjectNode, ObjectNode> facts) {
    ObjectNode inputs = Json.object().put("resource", Json.digest(spec));
    for (PodTemplate pod : own.templates()) {
      for (EngineContainer engine : engines.getOrDefault(pod.name(), List.of())) {
        inputs.set(
            InjectionRecord.containerKey(pod.name(), engine.name()),
            facts.apply(pod, pod.container(engine.name())));
      }
    }
    return Json.digest(inputs);
  }

  /** Spelt the same before and after the API server has stored the pod spec. */
  private static ObjectNode facts(PodTemplate pod, ObjectNode container) {
    ObjectNode facts = Json.object();
    for (String field : List.of("command", "args")) {
      container.path(field).forEach(word -> facts.withArrayProperty(field).add(word.asText()));
    }
    for (ObjectNode variable : Json.objects(container, "env")) {
      String value = variable.hasNonNull("valueFrom") ? null : variable.path("value").asText("");
      facts
          .withArrayProperty("env")
          .addObject()
          .put("name", Json.name(variable))
          .put("value", value);
    }
    for (String field : List.of("limits", "requests")) {
      container
          .path("resources")
          .path(field)
          .properties()
          .forEach(
              amount ->
                  facts
                      .withObjectProperty(field)
                      .put(amount.getKey(), Quantities.amount(amount.getValue()).toString()));
    }
    for (ObjectNode mount : Json.objects(container, "volumeMounts")) {
      facts
          .withObjectProperty("mounts")
          .put(mount.path("mountPath").asText(), pod.volumeOf(mount).at("/hostPath/path").asText());
    }
    Map.of(
            "claims",
            container.at("/resources/claims"),
            "securityContext",
            container.path("securityContext"))
        .forEach(
            (name, value) -> {
              if (!value.isEmpty()) {
                facts.set(name, value);
              }
            });
    Map.of(
            "envFrom",
            !container.path("envFrom").isEmpty(),
            "secondaryNetwork",
            FIRST_NETWORK_ANNOTATIONS.stream().anyMatch(pod.annotations()::containsKey),
            "podClaims",
            !pod.json().at("/spec/resourceClaims").isEmpty())
        .forEach(
            (name, holds) -> {
              if (holds) {
                facts.put(name, true);
              }
            });
    return facts;
  }
}
