package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A workload as its owner wrote it, fields that our client does not know included. */
public record Workload(TargetKind kind, ObjectNode json) {

  /** Empty when the object is of a kind that cannot be injected. */
  public static Optional<Workload> of(ObjectNode object) {
    for (TargetKind kind : TargetKind.values()) {
      if (object.path("kind").asText().equals(kind.name())
          && object.path("apiVersion").asText().startsWith(Adapter.of(kind).apiGroup() + "/")) {
        return Optional.of(new Workload(kind, object));
      }
    }
    return Optional.empty();
  }

  public Adapter adapter() {
    return Adapter.of(kind);
  }

  public JsonNode metadata() {
    return json.path("metadata");
  }

  public String name() {
    return Json.name(metadata());
  }

  public Target target() {
    return new Target(metadata().path("namespace").asText(""), kind, name());
  }

  public int replicas() {
    return json.at("/spec/replicas").asInt(1);
  }

  public Optional<String> annotation(String key) {
    return Optional.ofNullable(metadata().path("annotations").path(key).textValue());
  }

  public List<PodTemplate> templates() {
    List<PodTemplate> templates = new ArrayList<>();
    for (List<String> path : adapter().templatePaths()) {
      JsonNode node = json;
      for (String field : path) {
        node = node.path(field);
      }
      if (node instanceof ObjectNode template) {
        templates.add(new PodTemplate(path, template, adapter().providedEnv(this)));
      }
    }
    return templates;
  }

  public Optional<Revision> revision() {
    return templates().stream()
        .flatMap(template -> Revision.of(template.json().path("metadata")).stream())
        .findFirst();
  }

  /**
   * Refuses a workload that a controller owns: it would undo our edit, and each round restarts
   * pods.
   */
  public void requireUnmanaged() {
    Optional<JsonNode> owner = controllerOf(metadata());
    if (owner.isPresent()) {
      String leaderWorkerSet =
          metadata().path("labels").path(LeaderWorkerSets.LABEL_PREFIX + "name").asText();
      String fix =
          kind == TargetKind.StatefulSet && !leaderWorkerSet.isEmpty()
              ? "set targetRef to LeaderWorkerSet " + leaderWorkerSet
              : "delete this resource, and create one that has, in place of targetRef, selector: "
                  + Json.write(adapter().podSelector(this));
      throw new Refusal(
          Reason.TargetManaged,
          target()
              + " is controlled by "
              + owner.get().path("kind").asText()
              + " "
              + Json.name(owner.get())
              + ", which would undo an edit; "
              + fix);
    }
  }

  public static Optional<JsonNode> controllerOf(JsonNode metadata) {
    return metadata
        .path("ownerReferences")
        .valueStream()
        .filter(owner -> owner.path("controller").asBoolean())
        .findFirst();
  }

  Workload copy() {
    return new Workload(kind, json.deepCopy());
  }
}
