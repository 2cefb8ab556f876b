package dev.rankwire.inject;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Swaps one set of additions for another in a pod or template. Swapping for none takes an injection
 * out.
 */
public final class TemplateEditor {
  private static final String EVICTABLE_VOLUMES =
      "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

  private final PodTemplate template;
  private final Set<String> keptEmpty;

  /**
   * Edits {@code template} in place. {@code keptEmpty} is what {@link #emptyFields} gave before the
   * injection.
   */
  public TemplateEditor(PodTemplate template, Set<String> keptEmpty) {
    this.template = template;
    this.keptEmpty = keptEmpty;
  }

  public void replace(Additions present, Additions wanted) {
    for (ObjectNode container : template.containers()) {
      String name = Json.name(container);
      // Before the variables go, since one of them tells where to look for the wrapper.
      if (present.wrapped().contains(name) != wanted.wrapped().contains(name)) {
        setWrapped(container, wanted.wrapped().contains(name));
      }
      replaceEnv(
          container,
          present.env().getOrDefault(name, List.of()),
          wanted.env().getOrDefault(name, List.of()));
      append(
          container,
          "volumeMounts",
          present.mounts().getOrDefault(name, List.of()),
          wanted.mounts().getOrDefault(name, List.of()));
    }
    if (template.json().path("spec") instanceof ObjectNode pod) {
      append(pod, "initContainers", present.initContainers(), wanted.initContainers());
      append(pod, "volumes", present.volumes(), wanted.volumes());
    }
    replaceMetadata("labels", present.labels(), wanted.labels());
    replaceMetadata("annotations", present.annotations(), wanted.annotations());
    if (present.wrapped().isEmpty() != wanted.wrapped().isEmpty()) {
      setEvictable(!wanted.wrapped().isEmpty());
    }
  }

  private static void setWrapped(ObjectNode container, boolean wrapped) {
    if (wrapped) {
      container.withArrayProperty("command").insert(0, Wrapping.PROGRAM);
      if (!container.hasNonNull("startupProbe")) {
        container.set("startupProbe", Wrapping.startedProbe());
      }
    } else {
      ArrayNode words = container.withArrayProperty(Wrapping.programField(container).orElseThrow());
      words.remove(Json.strings(words).indexOf(Wrapping.PROGRAM));
      if (Wrapping.isStartedProbe(container.path("startupProbe"))) {
        container.remove("startupProbe");
      }
    }
  }

  /** The cluster autoscaler keeps a node whose pod has an emptyDir, unless this list names it. */
  private void setEvictable(boolean evictable) {
    String listed = template.annotations().get(EVICTABLE_VOLUMES);
    List<String> volumes =
        new ArrayList<>(listed == null ? List.of() : List.of(listed.split(",", -1)));
    volumes.remove(Names.PROGRAM_VOLUME);
    if (evictable) {
      volumes.add(Names.PROGRAM_VOLUME);
    }
    setMetadata(
        "annotations", EVICTABLE_VOLUMES, volumes.isEmpty() ? null : String.join(",", volumes));
  }

  private void replaceMetadata(
      String field, Map<String, String> present, Map<String, String> wanted) {
    wanted.forEach((key, value) -> setMetadata(field, key, value));
    present.keySet().stream()
        .filter(key -> !wanted.containsKey(key))
        .forEach(key -> setMetadata(field, key, null));
  }

  /** Sets one label or annotation; a null removes it. */
  public void setMetadata(String field, String key, @Nullable String value) {
    if (value != null) {
      objectAt(objectAt(template.json(), "metadata"), field).put(key, value);
    } else if (template.json().path("metadata") instanceof ObjectNode metadata
        && metadata.path(field) instanceof ObjectNode map
        && map.remove(key) != null) {
      prune(metadata, field);
      prune(template.json(), "metadata");
    }
  }

  private static ObjectNode objectAt(ObjectNode parent, String field) {
    if (parent.hasNonNull(field) && !parent.get(field).isObject()) {
      throw new Refusal(Reason.InvalidInput, "the workload's " + field + " must be a map");
    }
    return parent.withObjectProperty(field);
  }

  /**
   * Injected variables go first, so that the user's can refer to them. But any new order restarts
   * the pods, so one that works is kept.
   */
  private void replaceEnv(ObjectNode container, List<ObjectNode> present, List<ObjectNode> wanted) {
    List<ObjectNode> all = Json.objects(container, "env");
    if (Set.copyOf(present).equals(Set.copyOf(wanted)) && definedBeforeUse(all, wanted)) {
      return;
    }
    set(container, "env", Stream.concat(wanted.stream(), without(present, all).stream()).toList());
  }

  private static boolean definedBeforeUse(List<ObjectNode> all, List<ObjectNode> injected) {
    Set<String> undefined =
        injected.stream().map(Json::name).collect(Collectors.toCollection(HashSet::new));
    for (ObjectNode variable : all) {
      String value = variable.path("value").asText();
      if (value.contains("$(")
          && undefined.stream().anyMatch(name -> value.contains("$(" + name + ")"))) {
        return false;
      }
      undefined.remove(Json.name(variable));
    }
    return true;
  }

  private void append(
      ObjectNode parent, String field, List<ObjectNode> present, List<ObjectNode> wanted) {
    if (!present.equals(wanted)) {
      set(
          parent,
          field,
          Stream.concat(without(present, Json.objects(parent, field)).stream(), wanted.stream())
              .toList());
    }
  }

  /** Removes each entry once, since another webhook may have added its twin. */
  private static List<ObjectNode> without(List<ObjectNode> entries, List<ObjectNode> all) {
    List<ObjectNode> rest = new ArrayList<>(all);
    entries.forEach(rest::remove);
    return rest;
  }

  private void set(ObjectNode parent, String field, List<ObjectNode> entries) {
    parent.putArray(field).addAll(entries);
    prune(parent, field);
  }

  private void prune(ObjectNode parent, String field) {
    if (parent.path(field).isEmpty() && !keptEmpty.contains(key(template, parent, field))) {
      parent.remove(field);
    }
  }

  /** The lists and maps that we may add to and that the user wrote empty. */
  public static Stream<String> emptyFields(PodTemplate own) {
    List<JsonNode> parents = new ArrayList<>(own.containers());
    parents.addAll(List.of(own.json(), own.json().path("metadata"), own.json().path("spec")));
    return parents.stream()
        .flatMap(
            parent ->
                Stream.of(
                        "env",
                        "volumeMounts",
                        "initContainers",
                        "volumes",
                        "metadata",
                        "labels",
                        "annotations")
                    .filter(
                        field ->
                            parent.path(field).isContainerNode() && parent.path(field).isEmpty())
                    .map(field -> key(own, parent, field)));
  }

  private static String key(PodTemplate template, JsonNode parent, String field) {
    return template.name() + "/" + Json.name(parent) + "/" + field;
  }
}
