package dev.rankwire.inject;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.topology.WrittenOut;
import java.util.List;
import java.util.Optional;

/** {@link Settings} as JSON, the form in which they stay in force on a workload and reach a pod. */
public final class StoredSettings {
  /** Half of what all the annotations of one object may take. */
  static final int MAX_LENGTH = 128 * 1024;

  private static final int VERSION = 1;

  private StoredSettings() {}

  /** Settings that give the same values give the same text, whatever their mode. */
  public static String encode(Settings settings) {
    ObjectNode json = Json.object().put("version", VERSION).put("resource", settings.name());
    ObjectNode spec = Resources.withoutDefaults(settings.spec());
    spec.remove(List.of("mode", "deletionPolicy"));
    WrittenOut.replaceSource(settings.spec().topology(), spec.withObjectProperty("topology"));
    json.set("spec", spec);
    settings
        .nodeTopologies()
        .forEach(
            (name, hardware) -> {
              ObjectNode fields = Json.mapper().valueToTree(hardware);
              WrittenOut.replaceSource(hardware, fields);
              json.withObjectProperty("nodeTopologies").set(name, fields);
            });
    String text = Json.writeSorted(json);
    if (text.length() > MAX_LENGTH) {
      throw new Refusal(
          Reason.InputTooLarge,
          "the topology takes "
              + text.length()
              + " characters in a pod's annotation, and the limit is "
              + MAX_LENGTH
              + "; name fewer nodeTopologies, or use discover: {}");
    }
    return text;
  }

  /**
   * Anyone who can edit a pod or a workload can edit the text, so it is checked like a resource.
   */
  public static Settings decode(String text) {
    JsonNode json =
        Json.parse(text.length() > MAX_LENGTH ? "" : text).orElse(MissingNode.getInstance());
    if (json.path("version").asInt() != VERSION) {
      throw new Refusal(
          Reason.InvalidInput,
          "the annotation " + Names.SETTINGS + " is missing, damaged or from a newer Rankwire");
    }
    return Settings.resolve(
        json.path("resource").asText(),
        Resources.withDefaults(json.path("spec"), Names.SETTINGS),
        name ->
            Optional.ofNullable(json.path("nodeTopologies").get(name))
                .map(fields -> Resources.nodeTopology(fields, Names.SETTINGS)));
  }
}
