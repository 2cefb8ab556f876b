package dev.rankwire.inject;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/**
 * Rankwire's entries in one pod or pod template, the revision label aside.
 *
 * @param env by container name
 * @param mounts by container name
 * @param wrapped the containers whose command starts with the wrapper
 */
public record Additions(
    Map<String, List<ObjectNode>> env,
    Map<String, List<ObjectNode>> mounts,
    Set<String> wrapped,
    List<ObjectNode> initContainers,
    List<ObjectNode> volumes,
    Map<String, String> labels,
    Map<String, String> annotations) {

  public static final Additions NONE =
      new Additions(Map.of(), Map.of(), Set.of(), List.of(), List.of(), Map.of(), Map.of());

  /**
   * The entries that a pod or template has now. All but the variables are known by their names.
   *
   * @param injectedVariables picks, from a container's name and its variables, those that Rankwire
   *     added
   */
  public static Additions in(
      PodTemplate pod, BiFunction<String, List<ObjectNode>, List<ObjectNode>> injectedVariables) {
    Map<String, List<ObjectNode>> env = new LinkedHashMap<>();
    Map<String, List<ObjectNode>> mounts = new LinkedHashMap<>();
    Set<String> wrapped = new LinkedHashSet<>();
    for (ObjectNode container : pod.containers()) {
      String name = Json.name(container);
      env.put(name, injectedVariables.apply(name, Json.objects(container, "env")));
      mounts.put(name, named(Json.objects(container, "volumeMounts"), Names::isReservedVolume));
      if (Wrapping.programField(container).isPresent()) {
        wrapped.add(name);
      }
    }
    Map<String, String> labels = pod.labels();
    labels.keySet().retainAll(Set.of(Names.WRAP, Names.CHOOSE_NODE_TOPOLOGY));
    Map<String, String> annotations = pod.annotations();
    annotations.keySet().removeIf(key -> !Names.isReservedPodAnnotation(key));
    return new Additions(
        env,
        mounts,
        wrapped,
        named(pod.initContainers(), Names::isReservedInitContainer),
        named(pod.volumes(), Names::isReservedVolume),
        labels,
        annotations);
  }

  private static List<ObjectNode> named(List<ObjectNode> entries, Predicate<String> reserved) {
    return entries.stream().filter(entry -> reserved.test(Json.name(entry))).toList();
  }

  public boolean isEmpty() {
    return entries().isEmpty();
  }

  /** Each entry under a label such as "sglang: env UCC_TLS", for comparing and for Preview. */
  private Map<String, JsonNode> entries() {
    Map<String, JsonNode> entries = new LinkedHashMap<>();
    env.forEach(
        (container, variables) ->
            variables.forEach(
                variable -> entries.put(container + ": env " + Json.name(variable), variable)));
    mounts.forEach(
        (container, list) ->
            list.forEach(mount -> entries.put(container + ": mount " + Json.name(mount), mount)));
    wrapped.forEach(
        container -> entries.put(container + ": wrapper", TextNode.valueOf(Wrapping.PROGRAM)));
    // The rest of an init container is copied from the engine's, and the API server may respell it.
    initContainers.forEach(
        container ->
            entries.put(
                "init container " + Json.name(container),
                container.deepCopy().retain("name", "image", "args")));
    volumes.forEach(volume -> entries.put("volume " + Json.name(volume), volume));
    labels.forEach((key, value) -> entries.put("label " + key, Json.object().put("value", value)));
    annotations.forEach((key, value) -> entries.put("annotation " + key, TextNode.valueOf(value)));
    return entries;
  }

  /** Stored on users' workloads, so the method must never change. */
  public static String digest(Map<String, Additions> byTemplate) {
    ObjectNode all = Json.object();
    byTemplate.forEach(
        (template, additions) ->
            additions.entries().forEach((label, entry) -> all.set(template + "/" + label, entry)));
    return Json.digest(all);
  }

  /** One line for each entry that is added (+), changed (~) or removed (-). */
  public List<String> changesTo(Additions next) {
    Map<String, JsonNode> before = entries();
    Map<String, JsonNode> after = next.entries();
    List<String> changes = new ArrayList<>();
    after.forEach(
        (label, entry) -> {
          if (!entry.equals(before.get(label))) {
            changes.add(
                (before.containsKey(label) ? "~ " : "+ ")
                    + label
                    + (entry.has("value") ? "=" + entry.get("value").asText() : ""));
          }
        });
    before.keySet().stream()
        .filter(label -> !after.containsKey(label))
        .forEach(label -> changes.add("- " + label));
    return changes;
  }
}
