package dev.rankwire.manifest;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Digest;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** JSON trees, which keep the fields that our client does not know. */
public final class Json {
  private Json() {}

  /** Built on first use, which commands that read no resource never reach. */
  private static final class Holder {
    static final ObjectMapper MAPPER =
        JsonMapper.builder()
            .defaultPropertyInclusion(
                JsonInclude.Value.construct(
                    JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();
  }

  public static ObjectMapper mapper() {
    return Holder.MAPPER;
  }

  public static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  public static ArrayNode array() {
    return JsonNodeFactory.instance.arrayNode();
  }

  /** Empty when the text is not JSON. */
  public static Optional<JsonNode> parse(String text) {
    try {
      return Optional.of(mapper().readTree(text));
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }

  public static String write(Object value) {
    try {
      return mapper().writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A fingerprint that does not depend on the order of keys. */
  public static String digest(JsonNode tree) {
    return Digest.of(writeSorted(tree));
  }

  /** With the keys in order, so that equal trees give equal text. */
  public static String writeSorted(JsonNode tree) {
    return write(sorted(tree));
  }

  private static JsonNode sorted(JsonNode tree) {
    if (tree.isArray()) {
      ArrayNode items = array();
      tree.forEach(item -> items.add(sorted(item)));
      return items;
    }
    if (tree.isObject()) {
      Map<String, JsonNode> fields = new TreeMap<>();
      tree.properties().forEach(field -> fields.put(field.getKey(), sorted(field.getValue())));
      return new ObjectNode(JsonNodeFactory.instance, fields);
    }
    return tree;
  }

  public static List<String> strings(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }

  public static Map<String, String> stringMap(JsonNode object) {
    Map<String, String> map = new LinkedHashMap<>();
    object.properties().forEach(field -> map.put(field.getKey(), field.getValue().asText()));
    return map;
  }

  /** The entries of a list such as {@code containers} or {@code env}; none when it is not set. */
  public static List<ObjectNode> objects(JsonNode parent, String field) {
    JsonNode list = parent.path(field);
    if (!parent.hasNonNull(field)) {
      return List.of();
    }
    List<ObjectNode> entries = new ArrayList<>();
    for (JsonNode entry : list) {
      if (entry instanceof ObjectNode object) {
        entries.add(object);
      }
    }
    if (!list.isArray() || entries.size() != list.size()) {
      throw new Refusal(
          Reason.InvalidInput, "the workload's " + field + " must be a list of objects");
    }
    return entries;
  }

  public static String name(JsonNode entry) {
    return entry.path("name").asText("");
  }
}
