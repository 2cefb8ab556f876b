package dev.rankwire.cli.pods;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Map;

/**
 * A container that stands outside any list of containers. The rest of its pod is taken from the
 * objects around it.
 */
final class LoneContainer {
  private static final List<String> POD_FIELDS =
      List.of("volumes", "resourceClaims", "hostNetwork", "nodeSelector");

  private LoneContainer() {}

  static boolean isOne(ObjectNode node) {
    return !TemplateSearch.isPodSpec(node)
        && (node.path("image").isTextual()
            || node.path("command").isArray()
            || node.path("args").isArray());
  }

  /** The last of the steps is the container. */
  static ObjectNode asTemplate(List<TemplateSearch.Step> steps) {
    ObjectNode container = steps.get(steps.size() - 1).json().deepCopy();
    if (!container.has("name")) {
      container.put("name", "main");
    }
    ObjectNode template = Json.object();
    ObjectNode metadata = template.putObject("metadata");
    ObjectNode spec = template.putObject("spec");
    ObjectNode resources = Json.object();
    for (TemplateSearch.Step step : steps) {
      ObjectNode around = step.json();
      POD_FIELDS.stream()
          .filter(around::has)
          .forEach(field -> spec.set(field, around.get(field).deepCopy()));
      addMetadata(metadata, around);
      around
          .propertyStream()
          .filter(field -> field.getKey().endsWith("Metadata"))
          .forEach(field -> addMetadata(metadata, field.getValue()));
      addResources(resources, around.path("resources"));
    }
    spec.putArray("containers").add(container.<ObjectNode>set("resources", resources));
    return template;
  }

  private static void addMetadata(ObjectNode metadata, JsonNode from) {
    for (String field : List.of("labels", "annotations")) {
      if (from.get(field) instanceof ObjectNode entries) {
        metadata.withObjectProperty(field).setAll(entries);
      }
    }
  }

  /** Reads a bare {@code gpu} and nested groups of resources, which a pod spec does not have. */
  private static void addResources(ObjectNode resources, JsonNode from) {
    if (from.has("claims")) {
      resources.set("claims", from.get("claims"));
    }
    for (String field : List.of("limits", "requests")) {
      JsonNode amounts = from.path(field);
      for (Map.Entry<String, JsonNode> amount : amounts.properties()) {
        ObjectNode into = resources.withObjectProperty(field);
        if (amount.getValue() instanceof ObjectNode group) {
          into.setAll(group);
        } else if (amount.getKey().equals("gpu")) {
          into.set(amounts.path("gpuType").asText("nvidia.com/gpu"), amount.getValue());
        } else {
          into.set(amount.getKey(), amount.getValue());
        }
      }
    }
  }
}
