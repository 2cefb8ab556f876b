package dev.rankwire.inject;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A pod or a pod template, as a view into the tree that holds it.
 *
 * @param path the fields that lead to it from the top of that tree
 * @param providedEnv variables that the pods' controller will give every container
 */
public record PodTemplate(List<String> path, ObjectNode json, Map<String, String> providedEnv) {

  public static PodTemplate ofPod(ObjectNode pod) {
    return new PodTemplate(List.of("pod"), pod, Map.of());
  }

  /** Such as {@code template}, {@code leaderTemplate} or {@code workerTemplate}. */
  public String name() {
    return path.get(path.size() - 1);
  }

  public List<ObjectNode> containers() {
    return Json.objects(json.path("spec"), "containers");
  }

  public ObjectNode container(String name) {
    return containers().stream()
        .filter(container -> Json.name(container).equals(name))
        .findFirst()
        .orElseThrow();
  }

  public List<ObjectNode> initContainers() {
    return Json.objects(json.path("spec"), "initContainers");
  }

  public Optional<ObjectNode> initContainer(String name) {
    return initContainers().stream()
        .filter(container -> Json.name(container).equals(name))
        .findFirst();
  }

  public List<ObjectNode> volumes() {
    return Json.objects(json.path("spec"), "volumes");
  }

  /** The volume that a mount names; a missing node if there is none. */
  public JsonNode volumeOf(JsonNode mount) {
    for (ObjectNode volume : volumes()) {
      if (Json.name(volume).equals(Json.name(mount))) {
        return volume;
      }
    }
    return MissingNode.getInstance();
  }

  public Map<String, String> labels() {
    return Json.stringMap(json.at("/metadata/labels"));
  }

  public Map<String, String> annotations() {
    return Json.stringMap(json.at("/metadata/annotations"));
  }

  /** Whether anything but the start of its containers keeps a pod from being Ready. */
  public boolean gatesReadiness() {
    return !json.at("/spec/readinessGates").isEmpty()
        || containers().stream().anyMatch(PodTemplate::hasProbe);
  }

  /** Rankwire's own start-up probe passes as soon as the engine's process starts. */
  static boolean hasProbe(JsonNode container) {
    return container.hasNonNull("readinessProbe")
        || (container.hasNonNull("startupProbe")
            && !Wrapping.isStartedProbe(container.get("startupProbe")));
  }
}
