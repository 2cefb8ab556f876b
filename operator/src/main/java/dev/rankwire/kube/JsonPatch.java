package dev.rankwire.kube;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Json;

/** The operations of one JSON Patch. */
public final class JsonPatch {
  private final ArrayNode operations = Json.array();

  /** Also overwrites a field that is there. */
  public JsonPatch add(String path, Object value) {
    operation("add", path).putPOJO("value", value);
    return this;
  }

  public JsonPatch remove(String path) {
    operation("remove", path);
    return this;
  }

  /** Makes the whole patch fail unless the field has this value. */
  public JsonPatch test(String path, String value) {
    operation("test", path).put("value", value);
    return this;
  }

  private ObjectNode operation(String kind, String path) {
    return operations.addObject().put("op", kind).put("path", path);
  }

  String toJson() {
    return Json.write(operations);
  }
}
