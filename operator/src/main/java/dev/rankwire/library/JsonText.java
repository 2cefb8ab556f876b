package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.rankwire.launch.Text;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The JSON in variables and flags. */
final class JsonText {
  private JsonText() {}

  static String string(String text) {
    return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
  }

  /** A compact object of strings, in the map's order. */
  static String object(Map<?, String> fields) {
    return object(fields, JsonText::string);
  }

  static <V> String object(Map<?, V> fields, Function<V, String> toJson) {
    return fields.entrySet().stream()
        .map(field -> string(field.getKey().toString()) + ":" + toJson.apply(field.getValue()))
        .collect(joining(",", "{", "}"));
  }

  /** The object in a flag. A hole in place of a value reads as a string with that hole. */
  static Optional<JsonNode> read(Text flag) {
    String json = flag.chars().replaceAll("(\":\\s*+)(" + Text.HOLE + ")", "$1\"$2\"");
    try {
      return Optional.of(new ObjectMapper().readTree(json)).filter(JsonNode::isObject);
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }
}
