package dev.rankwire.generate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.YamlWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The files that follow from the resource types. {@code hack/generate} runs this to write them. */
public final class GeneratedFiles {
  private GeneratedFiles() {}

  /** Takes the root of the checkout. */
  public static void main(String[] args) throws IOException {
    for (Map.Entry<String, String> file : contentByPath().entrySet()) {
      Files.writeString(Path.of(args[0], file.getKey()), file.getValue());
    }
  }

  static Map<String, String> contentByPath() {
    List<ObjectNode> crds = List.of(Crds.inferenceTopology(), Crds.nodeTopology());
    Map<String, String> files = new LinkedHashMap<>();
    for (ObjectNode crd : crds) {
      files.put(
          "crds/" + crd.at("/metadata/name").asText() + ".yaml",
          "# Generated from the resource types by hack/generate.\n" + YamlWriter.write(crd));
      files.put(
          "operator/src/main/resources/schemas/" + crd.at("/spec/names/plural").asText() + ".json",
          specSchema(crd).toPrettyString() + "\n");
    }
    files.put("docs/reference.md", FieldReference.of(crds));
    return files;
  }

  /** What the commands check their input against, in a form that is quick to read. */
  private static JsonNode specSchema(ObjectNode crd) {
    JsonNode spec = crd.at("/spec/versions/0/schema/openAPIV3Schema/properties/spec").deepCopy();
    strip(spec);
    return spec;
  }

  private static void strip(JsonNode schema) {
    if (schema instanceof ObjectNode object) {
      object.remove(List.of("description", "x-kubernetes-validations"));
      object.path("properties").forEach(GeneratedFiles::strip);
      strip(object.path("items"));
      strip(object.path("additionalProperties"));
    }
  }
}
