package dev.rankwire.baseline;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Compares two versions of a CRD, for what would reject or reinterpret a stored object. */
final class BreakingChanges {
  /** Every stored resource has a targetRef, which was required, and no selector. */
  private static final Set<String> RULES_THAT_STORED_OBJECTS_MEET =
      Set.of(
          "has(self.targetRef) != has(self.selector)",
          "has(self.targetRef) == has(oldSelf.targetRef)");

  private final List<String> found = new ArrayList<>();

  private BreakingChanges() {}

  /** Each as "path: keyword". */
  static List<String> between(JsonNode before, JsonNode after) {
    BreakingChanges changes = new BreakingChanges();
    for (String field :
        List.of("/spec/group", "/spec/scope", "/spec/names/kind", "/spec/names/plural")) {
      changes.require(before.at(field).equals(after.at(field)), field, "changed");
    }
    changes.require(
        includes(after.at("/spec/names/shortNames"), before.at("/spec/names/shortNames")),
        "/spec/names",
        "shortNames");
    for (JsonNode version : before.at("/spec/versions")) {
      JsonNode next =
          after
              .at("/spec/versions")
              .valueStream()
              .filter(
                  other ->
                      Json.name(other).equals(Json.name(version))
                          && other.path("served").asBoolean())
              .findFirst()
              .orElse(MissingNode.getInstance());
      changes.compare(
          Json.name(version),
          version.at("/schema/openAPIV3Schema"),
          next.at("/schema/openAPIV3Schema"));
    }
    return changes.found;
  }

  private void compare(String path, JsonNode before, JsonNode after) {
    if (after.isMissingNode()) {
      require(false, path, "removed");
      return;
    }
    Set<String> keywords = new TreeSet<>();
    Stream.of(before, after).forEach(schema -> schema.fieldNames().forEachRemaining(keywords::add));
    for (String keyword : keywords) {
      JsonNode was = before.path(keyword);
      JsonNode is = after.path(keyword);
      switch (keyword) {
        case "description" -> {}
        case "properties" ->
            was.properties()
                .forEach(
                    field ->
                        compare(
                            path + "." + field.getKey(),
                            field.getValue(),
                            is.path(field.getKey())));
        case "items", "additionalProperties" -> compare(path + "[]", was, is);
        default -> require(isNoStricter(keyword, was, is), path, keyword);
      }
    }
  }

  /**
   * Whether one pattern or rule admits all that another does cannot be told, so none may change.
   */
  private static boolean isNoStricter(String keyword, JsonNode was, JsonNode is) {
    return switch (keyword) {
      case "enum" -> is.isMissingNode() || (!was.isMissingNode() && includes(is, was));
      case "required" -> includes(was, is);
      // A stored object holds the defaults that it was given, so a default may go.
      case "default" -> is.isMissingNode() || is.equals(was);
      case "x-kubernetes-validations" ->
          is.findValues("rule").stream()
              .allMatch(
                  rule ->
                      was.findValues("rule").contains(rule)
                          || RULES_THAT_STORED_OBJECTS_MEET.contains(rule.asText()));
      case "pattern", "format" -> is.isMissingNode() || is.equals(was);
      case "maximum", "maxLength", "maxItems", "maxProperties" ->
          is.isMissingNode() || (was.isNumber() && is.asDouble() >= was.asDouble());
      case "minimum", "minLength", "minItems", "minProperties" ->
          is.isMissingNode() || (was.isNumber() && is.asDouble() <= was.asDouble());
      default -> is.equals(was);
    };
  }

  private static boolean includes(JsonNode all, JsonNode some) {
    return all.valueStream().toList().containsAll(some.valueStream().toList());
  }

  private void require(boolean holds, String path, String keyword) {
    if (!holds) {
      found.add(path + ": " + keyword);
    }
  }
}
