package dev.rankwire.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.Api;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.NodeTopologySpec;
import java.util.List;
import java.util.Map;

/** Reads Rankwire's own resources from documents, as strictly as {@code kubectl apply} would. */
public final class Resources {
  public static final String INFERENCE_TOPOLOGY = "InferenceTopology";
  public static final String NODE_TOPOLOGY = "NodeTopology";

  private static final List<String> KINDS = List.of(INFERENCE_TOPOLOGY, NODE_TOPOLOGY);
  private static final List<String> TOP_FIELDS =
      List.of("apiVersion", "kind", "metadata", "spec", "status");
  private static final List<String> METADATA_FIELDS =
      List.of(
          "name",
          "namespace",
          "labels",
          "annotations",
          "generateName",
          "uid",
          "resourceVersion",
          "generation",
          "creationTimestamp",
          "deletionTimestamp",
          "deletionGracePeriodSeconds",
          "finalizers",
          "ownerReferences",
          "managedFields",
          "selfLink");

  private Resources() {}

  /**
   * Whether the object is meant to be a Rankwire resource, so that a misspelt kind is not passed
   * over.
   */
  public static boolean isRankwires(JsonNode object) {
    return object.path("apiVersion").asText().startsWith(Api.GROUP)
        || object.path("kind").asText().equals(INFERENCE_TOPOLOGY);
  }

  public static InferenceTopologySpec inferenceTopology(JsonNode object, Document from) {
    InferenceTopologySpec spec =
        read(object, from, Schema.ofInferenceTopology(), InferenceTopologySpec.class);
    if ((spec.targetRef() == null) == (spec.selector() == null)) {
      throw invalid(from.origin(), InferenceTopologySpec.ONE_TARGET_MESSAGE);
    }
    return spec;
  }

  public static NodeTopologySpec nodeTopology(JsonNode object, Document from) {
    return read(object, from, Schema.ofNodeTopology(), NodeTopologySpec.class);
  }

  /** Refuses a tree that is no valid spec, naming it {@code subject}. */
  public static NodeTopologySpec nodeTopology(JsonNode spec, String subject) {
    return Json.mapper()
        .convertValue(Schema.ofNodeTopology().admit(spec, subject), NodeTopologySpec.class);
  }

  /** The spec as a tree, without what equals its default. */
  public static ObjectNode withoutDefaults(InferenceTopologySpec spec) {
    return (ObjectNode)
        Schema.ofInferenceTopology().withoutDefaults(Json.mapper().valueToTree(spec));
  }

  /** Refuses a tree that is no valid spec, naming it {@code subject}. */
  public static InferenceTopologySpec withDefaults(JsonNode spec, String subject) {
    return Json.mapper()
        .convertValue(
            Schema.ofInferenceTopology().admit(spec, subject), InferenceTopologySpec.class);
  }

  private static <T> T read(JsonNode object, Document from, Schema schema, Class<T> type) {
    String kind = object.path("kind").asText();
    String name = Json.name(object.path("metadata"));
    String subject = from.origin() + ": " + (kind + " " + name).strip();
    if (!KINDS.contains(kind)) {
      throw invalid(subject, "unknown kind" + Spelling.hint(kind, KINDS));
    }
    if (!object.path("apiVersion").asText().equals(Api.API_VERSION)) {
      throw invalid(subject, "apiVersion must be " + Api.API_VERSION);
    }
    if (!from.repeatedKeys().isEmpty()) {
      throw new Refusal(Reason.InvalidSpec, from.repeatedKeys().get(0) + " is given twice");
    }
    requireKnown(object, TOP_FIELDS, "", subject);
    requireKnown(object.path("metadata"), METADATA_FIELDS, "metadata.", subject);
    if (!name.matches(Api.OBJECT_NAME)) {
      throw invalid(subject, "metadata.name is required, and must match " + Api.OBJECT_NAME);
    }
    return Json.mapper().convertValue(schema.admit(object.path("spec"), subject), type);
  }

  private static void requireKnown(
      JsonNode object, List<String> known, String path, String subject) {
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      if (!known.contains(field.getKey())) {
        throw invalid(
            subject,
            "unknown field " + path + field.getKey() + Spelling.hint(field.getKey(), known));
      }
    }
  }

  private static Refusal invalid(String subject, String problem) {
    return new Refusal(Reason.InvalidSpec, subject + ": " + problem);
  }
}
