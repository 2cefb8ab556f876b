package dev.rankwire.generate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.Api;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Map;

/** Writes docs/reference.md from the CRDs. */
final class FieldReference {
  private FieldReference() {}

  static String of(List<ObjectNode> crds) {
    StringBuilder page =
        new StringBuilder(
            "# Field reference\n\nGenerated from the resource types by `hack/generate`. `kubectl explain itopo.spec` shows the same.\n");
    for (ObjectNode crd : crds) {
      JsonNode schema = crd.at("/spec/versions/0/schema/openAPIV3Schema");
      page.append("\n## ")
          .append(crd.at("/spec/names/kind").asText())
          .append("\n\n")
          .append(schema.path("description").asText());
      page.append(
          " `%s`, %s, short name `%s`.\n"
              .formatted(
                  Api.API_VERSION,
                  crd.at("/spec/scope").asText().equals("Cluster")
                      ? "cluster-scoped"
                      : "namespaced",
                  crd.at("/spec/names/shortNames/0").asText()));
      for (String part : List.of("spec", "status")) {
        page.append("\n| Field of `")
            .append(part)
            .append("` | Values | Default | Meaning |\n|---|---|---|---|\n");
        rows(schema.path("properties").path(part), "", page);
      }
    }
    return page.toString();
  }

  private static void rows(JsonNode object, String prefix, StringBuilder page) {
    for (Map.Entry<String, JsonNode> property : object.path("properties").properties()) {
      JsonNode field = property.getValue();
      String path = prefix + property.getKey();
      JsonNode initial = field.path("default");
      String fallback =
          Json.strings(object.path("required")).contains(property.getKey())
              ? "required"
              : initial.isArray() ? String.join(", ", Json.strings(initial)) : initial.asText();
      page.append(
          "| `%s` | %s | %s | %s |\n"
              .formatted(
                  path,
                  values(field),
                  fallback,
                  field.path("description").asText().replace("|", "\\|")));
      rows(
          field.has("items") ? field.get("items") : field,
          path + (field.has("items") ? "[]." : "."),
          page);
    }
  }

  private static String values(JsonNode field) {
    if (field.has("enum")) {
      return String.join(", ", Json.strings(field.get("enum")));
    }
    if (field.has("items")) {
      return "list" + atMost(field, "maxItems") + " of " + values(field.get("items"));
    }
    if (field.has("additionalProperties")) {
      return "map"
          + atMost(field, "maxProperties")
          + " to "
          + values(field.get("additionalProperties"));
    }
    return field.has("maximum")
        ? field.get("minimum") + " to " + field.get("maximum")
        : field.path("type").asText() + atMost(field, "maxLength");
  }

  private static String atMost(JsonNode field, String bound) {
    return field.has(bound) ? " (at most " + field.get(bound) + ")" : "";
  }
}
