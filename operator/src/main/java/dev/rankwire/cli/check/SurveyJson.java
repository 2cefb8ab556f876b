package dev.rankwire.cli.check;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Json;
import org.jspecify.annotations.Nullable;

/** A survey for scripts. Every field is always there, and null where it is not known. */
public final class SurveyJson {
  private SurveyJson() {}

  public static ObjectNode of(Survey survey) {
    ObjectNode json = Json.object();
    json.putArray("engines").addAll(survey.rows().stream().map(SurveyJson::engine).toList());
    json.set("notChecked", Json.mapper().valueToTree(survey.unread()));
    survey.notes().forEach(json.putArray("notes")::add);
    return json;
  }

  private static ObjectNode engine(Row row) {
    Verdict verdict = row.verdict();
    ObjectNode json =
        Json.object()
            .put("file", orNull(row.key().file()))
            .put("namespace", orNull(row.owner().namespace()))
            .put("kind", row.owner().kind())
            .put("name", row.owner().name())
            .put("part", orNull(row.key().part()))
            .put("container", verdict.container())
            .put("pods", row.pods())
            .put("examplePod", row.example())
            .put("resource", orNull(row.key().resource()))
            .put("topology", orNull(row.key().topology()))
            .put("gpus", verdict.gpus())
            .put("delivery", verdict.delivery());
    verdict.summary().addTo(json);
    json.set("libraries", Json.mapper().valueToTree(verdict.libraries()));
    json.set("faults", Json.mapper().valueToTree(verdict.faults()));
    return json.set("warnings", Json.mapper().valueToTree(verdict.warnings()));
  }

  private static @Nullable String orNull(String text) {
    return text.isEmpty() ? null : text;
  }
}
