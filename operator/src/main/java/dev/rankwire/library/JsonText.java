package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.rankwire.launch.Text;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The JSON in variables and flags. */
public final class JsonText {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private JsonText() {}

  public static String string(String text) {
    return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
  }

  /** A compact object of strings, in the map's order. */
  public static String object(Map<?, String> fields) {
    return object(fields, JsonText::string);
  }

  public static <V> String object(Map<?, V> fields, Function<V, String> toJson) {
    return fields.entrySet().stream()
        .map(field -> string(field.getKey().toString()) + ":" + toJson.apply(field.getValue()))
        .collect(joining(",", "{", "}"));
  }

  /** The connector in vLLM's --kv-transfer-config, and those that a MultiConnector holds. */
  public static List<JsonNode> vllmConnectors(JsonNode config) {
    return Stream.concat(
            Stream.of(config), config.at("/kv_connector_extra_config/connectors").valueStream())
        .toList();
  }

  /** The object in a flag. A hole in place of a value reads as a string with that hole. */
  public static Optional<JsonNode> read(Text flag) {
    String json =
        flag.chars()
            .replaceAll("(\":\\s*+)([" + Text.HOLE + Text.ENVIRONMENT_HOLE + "])", "$1\"$2\"");
    try {
      return Optional.of(MAPPER.readTree(json)).filter(JsonNode::isObject);
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }
}
