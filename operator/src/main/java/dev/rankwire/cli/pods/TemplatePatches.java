package dev.rankwire.cli.pods;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Json;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Puts together pod templates that an object gives in pieces: a {@code template} or a {@code
 * templateRef} to a named one, and fields with "patch" in their names that are laid over it.
 */
final class TemplatePatches {
  private static final List<String> ROLES = List.of("leader", "worker");

  private final Map<String, ObjectNode> named = new HashMap<>();
  private final Set<String> referred = new HashSet<>();

  TemplatePatches(ObjectNode object) {
    object.findValues("templateRef").forEach(reference -> referred.add(Json.name(reference)));
    for (JsonNode field : object.path("spec")) {
      for (JsonNode entry : field) {
        if (referred.contains(Json.name(entry))
            && entry.size() == 2
            && entry.get("template") instanceof ObjectNode template) {
          named.put(Json.name(entry), template);
        }
      }
    }
  }

  /** Whether this is a named template, which makes pods only through those that refer to it. */
  boolean isOnlyABase(ObjectNode node) {
    return node.size() == 2 && node.path("template").equals(named.get(Json.name(node)));
  }

  /** The finished templates, by role. Empty unless {@code holder} refers to one or patches one. */
  Map<String, ObjectNode> appliedIn(ObjectNode holder) {
    boolean refers = holder.has("templateRef");
    JsonNode base =
        refers ? named.get(Json.name(holder.get("templateRef"))) : holder.get("template");
    if (base == null || !TemplateSearch.isPodSpec(base.path("spec"))) {
      return Map.of();
    }
    Map<String, JsonNode> patches = patchesIn(holder);
    if (!refers && patches.isEmpty()) {
      return Map.of();
    }
    Map<String, ObjectNode> byRole = new LinkedHashMap<>();
    for (String role : ROLES) {
      ObjectNode template = base.deepCopy();
      patches.forEach(
          (name, patch) -> {
            if (ROLES.stream().noneMatch(name::contains)) {
              merge(template, patch);
            }
          });
      patches.forEach(
          (name, patch) -> {
            if (name.contains(role)) {
              merge(template, patch);
            }
          });
      byRole.put(role, template);
    }
    boolean alike = byRole.values().stream().distinct().count() == 1;
    return alike ? Map.of("template", byRole.values().iterator().next()) : byRole;
  }

  /** Those in the holder or one level below it, by their names in lower case. */
  private static Map<String, JsonNode> patchesIn(ObjectNode holder) {
    Map<String, JsonNode> patches = new LinkedHashMap<>();
    Stream.concat(holder.propertyStream(), holder.valueStream().flatMap(JsonNode::propertyStream))
        .forEach(field -> patches.put(field.getKey().toLowerCase(Locale.ROOT), field.getValue()));
    patches.keySet().removeIf(name -> !name.contains("patch"));
    return patches;
  }

  /** As a strategic merge patch does: objects merge, and so do list entries of the same name. */
  private static void merge(ObjectNode into, JsonNode patch) {
    for (Map.Entry<String, JsonNode> field : patch.properties()) {
      JsonNode present = into.path(field.getKey());
      JsonNode value = field.getValue();
      if (present instanceof ObjectNode object && value.isObject()) {
        merge(object, value);
      } else if (present instanceof ArrayNode list && value.path(0).has("name")) {
        value.forEach(entry -> mergeEntry(list, entry));
      } else {
        into.set(field.getKey(), value.deepCopy());
      }
    }
  }

  private static void mergeEntry(ArrayNode list, JsonNode entry) {
    for (JsonNode present : list) {
      if (present instanceof ObjectNode object && Json.name(object).equals(Json.name(entry))) {
        merge(object, entry);
        return;
      }
    }
    list.add(entry.<JsonNode>deepCopy());
  }
}
