package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Digest;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Names;
import dev.rankwire.manifest.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The annotation that says what Rankwire added to a workload. Init containers, volumes and
 * annotations are known by their reserved names, so only variables are listed.
 *
 * @param resource the InferenceTopology that it was done for
 * @param writer who wrote it
 * @param inputs a digest of all that the result may depend on, this build aside
 * @param output a digest of the entries
 * @param env for each "template/container", a short digest of each variable
 * @param files for each engine config file that {@code render} filled, a digest of the value
 * @param empty the lists and maps that the user wrote empty, which restoring keeps
 * @param shape what the variables were made for
 * @param outgrown an earlier revision whose variables were made for another shape; else empty
 */
public record InjectionRecord(
    String resource,
    Writer writer,
    String inputs,
    String output,
    String revision,
    Map<String, Map<String, String>> env,
    Map<String, String> files,
    Set<String> empty,
    EngineShape shape,
    String outgrown) {

  /** {@code UNSTATED} is every record of 0.1.0, whose writer only the field owners can tell. */
  public enum Writer {
    OPERATOR,
    RENDER,
    UNSTATED
  }

  private static final int VERSION = 1;

  static final InjectionRecord NONE =
      new InjectionRecord(
          "", Writer.UNSTATED, "", "", "", Map.of(), Map.of(), Set.of(), EngineShape.UNKNOWN, "");

  static Optional<InjectionRecord> of(Workload workload) {
    return workload.annotation(Names.RECORD).map(text -> decode(text, workload));
  }

  private static InjectionRecord decode(String text, Workload workload) {
    JsonNode json = Json.parse(text).orElse(MissingNode.getInstance());
    if (json.path("version").asInt() != VERSION) {
      throw new Refusal(
          Reason.InvalidInput,
          "the annotation "
              + Names.RECORD
              + " on "
              + workload.target()
              + " is damaged or from a newer Rankwire; upgrade Rankwire, or remove the annotation");
    }
    Map<String, Map<String, String>> env = new LinkedHashMap<>();
    json.path("env")
        .properties()
        .forEach(container -> env.put(container.getKey(), Json.stringMap(container.getValue())));
    return new InjectionRecord(
        json.path("resource").asText(),
        json.has("rendered")
            ? (json.get("rendered").asBoolean() ? Writer.RENDER : Writer.OPERATOR)
            : Writer.UNSTATED,
        json.path("inputs").asText(),
        json.path("output").asText(),
        json.path("stamp").asText(),
        env,
        Json.stringMap(json.path("files")),
        Set.copyOf(Json.strings(json.path("empty"))),
        new EngineShape(json.at("/shape/0").asText(), json.at("/shape/1").asText()),
        json.path("outgrown").asText());
  }

  String encode() {
    ObjectNode json =
        Json.object()
            .put("version", VERSION)
            .put("resource", resource)
            .put("inputs", inputs)
            .put("output", output)
            .put("stamp", revision);
    if (writer != Writer.UNSTATED) {
      json.put("rendered", writer == Writer.RENDER);
    }
    new TreeMap<>(env)
        .forEach(
            (container, variables) ->
                new TreeMap<>(variables)
                    .forEach(json.withObjectProperty("env").putObject(container)::put));
    new TreeMap<>(files)
        .forEach((path, digest) -> json.withObjectProperty("files").put(path, digest));
    new TreeSet<>(empty).forEach(key -> json.withArrayProperty("empty").add(key));
    if (!shape.equals(EngineShape.UNKNOWN)) {
      json.putArray("shape").add(shape.written()).add(shape.read());
    }
    if (!outgrown.isEmpty()) {
      json.put("outgrown", outgrown);
    }
    return Json.write(json);
  }

  static String containerKey(String template, String container) {
    return template + "/" + container;
  }

  static String digestOf(JsonNode variable) {
    return Digest.of(
            variable.path("value").asText("")
                + variable.at("/valueFrom/fieldRef/fieldPath").asText())
        .substring(0, 8);
  }
}
