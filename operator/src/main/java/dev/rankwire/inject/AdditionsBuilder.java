package dev.rankwire.inject;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.library.PythonHook;
import dev.rankwire.library.Variable;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Collects the entries of one pod or template. Every default that the API server would fill in is
 * written out, so that what it stores equals what was asked for.
 */
final class AdditionsBuilder {
  private final Map<String, List<ObjectNode>> env = new LinkedHashMap<>();
  private final Map<String, List<ObjectNode>> mounts = new LinkedHashMap<>();
  private final Set<String> wrapped = new LinkedHashSet<>();
  private final List<ObjectNode> initContainers = new ArrayList<>();
  private final Map<String, ObjectNode> volumes = new LinkedHashMap<>();
  private final Map<String, String> labels = new LinkedHashMap<>();
  private final Map<String, String> annotations = new LinkedHashMap<>();

  Additions build() {
    return new Additions(
        env, mounts, wrapped, initContainers, List.copyOf(volumes.values()), labels, annotations);
  }

  /** A variable that depends on the plan must have been given its value first. */
  void addVariable(String container, Variable variable) {
    ObjectNode entry = Json.object().put("name", variable.name());
    if (variable instanceof Variable.PodField field) {
      putFieldRef(entry.putObject("valueFrom"), field.fieldPath());
    } else if (!((Variable.Literal) variable).value().isEmpty()) {
      entry.put("value", ((Variable.Literal) variable).value());
    }
    env.computeIfAbsent(container, unused -> new ArrayList<>()).add(entry);
  }

  void addHook(String container, PythonHook hook) {
    annotate(Names.HOOK_SOURCE, PythonHook.source());
    ObjectNode volume = Json.object().put("name", Names.HOOK_VOLUME);
    volume
        .putObject("downwardAPI")
        .put("defaultMode", 0644)
        .putArray("items")
        .add(annotationFile(hook.fileName(), Names.HOOK_SOURCE));
    if (!volumes.getOrDefault(Names.HOOK_VOLUME, volume).equals(volume)) {
      throw new Refusal(
          Reason.PerRankEnvUnavailable,
          "the engine containers of one pod must all set PYTHONPATH or all leave it unset");
    }
    addVolume(volume);
    addMount(container, mount(Names.HOOK_VOLUME, hook.mountPath()).put("readOnly", true));
  }

  void addMount(String container, ObjectNode mount) {
    mounts.computeIfAbsent(container, unused -> new ArrayList<>()).add(mount);
  }

  void addVolume(ObjectNode volume) {
    volumes.put(Json.name(volume), volume);
  }

  void addInitContainer(ObjectNode container) {
    initContainers.add(container);
  }

  void wrapCommand(String container) {
    wrapped.add(container);
  }

  void label(String key, String value) {
    labels.put(key, value);
  }

  void annotate(String key, String value) {
    annotations.put(key, value);
  }

  /** An item of a downward-API volume. */
  static ObjectNode annotationFile(String path, String annotation) {
    ObjectNode item = Json.object().put("path", path);
    putFieldRef(item, "metadata.annotations['" + annotation + "']");
    return item;
  }

  static ObjectNode mount(String volume, String path) {
    return Json.object().put("name", volume).put("mountPath", path);
  }

  private static void putFieldRef(ObjectNode parent, String fieldPath) {
    parent.putObject("fieldRef").put("apiVersion", "v1").put("fieldPath", fieldPath);
  }
}
