package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.Additions;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Tells Rankwire's entries in a workload from the user's. */
final class Ownership {
  private final InjectionRecord record;
  private final List<JsonNode> rankwireFields = new ArrayList<>();
  private final List<JsonNode> others = new ArrayList<>();
  private final JsonNode lastApplied;
  private final boolean rendered;

  Ownership(Workload workload, InjectionRecord record) {
    this.record = record;
    // Once the owners have been cleared, the next apply books all that it finds under this name.
    List<JsonNode> managers =
        workload
            .metadata()
            .path("managedFields")
            .valueStream()
            .filter(entry -> !entry.path("manager").asText().equals("before-first-apply"))
            .toList();
    for (JsonNode entry : managers) {
      if (entry.path("manager").asText().equals(Names.FIELD_MANAGER)) {
        rankwireFields.add(entry.path("fieldsV1"));
      } else {
        others.add(entry);
      }
    }
    lastApplied =
        workload
            .annotation(Names.LAST_APPLIED)
            .flatMap(Json::parse)
            .orElse(MissingNode.getInstance());
    rendered =
        record.writer() == InjectionRecord.Writer.RENDER
            || lastApplied.at("/metadata/annotations").has(Names.RECORD)
            || others.stream().anyMatch(this::keepsTheRecordInAManifest);
  }

  /**
   * One that applied the record will apply it again. One that merely wrote it has restored a backup
   * or, as {@code kubectl rollout undo} does on a Deployment, an old revision. But a record that
   * does not name its writer may also be the output of {@code render}, written by Helm 3.
   */
  private boolean keepsTheRecordInAManifest(JsonNode manager) {
    boolean mayBeRendered =
        record.writer() == InjectionRecord.Writer.UNSTATED
            && !manager.path("manager").asText().equals("kubectl");
    return (applies(manager) || mayBeRendered)
        && manager.at("/fieldsV1/f:metadata/f:annotations").has("f:" + Names.RECORD);
  }

  private static boolean applies(JsonNode manager) {
    return manager.path("operation").asText().equals("Apply");
  }

  /**
   * Whether the injected entries came with the user's own manifest, as the output of {@code
   * render}.
   */
  boolean rendered() {
    return rendered;
  }

  Additions additionsIn(PodTemplate template) {
    return Additions.in(
        template,
        (container, env) ->
            env.stream().filter(variable -> isInjected(template, container, variable)).toList());
  }

  private boolean isInjected(PodTemplate template, String container, ObjectNode variable) {
    String name = Json.name(variable);
    String recorded =
        record
            .env()
            .getOrDefault(InjectionRecord.containerKey(template.name(), container), Map.of())
            .get(name);
    boolean asRecorded = recorded != null && recorded.equals(InjectionRecord.digestOf(variable));
    if (rendered) {
      return asRecorded;
    }
    // A client-side apply of the same value shows the user's claim nowhere else.
    if (wasApplied(template, container, name)) {
      return false;
    }
    Function<JsonNode, JsonNode> entryIn = fields -> envEntry(fields, template, container, name);
    // An update takes over only a value that it changes. So one that owns the recorded value has
    // created a copy of the whole workload, and claims nothing.
    List<JsonNode> othersFields =
        others.stream()
            .filter(manager -> !asRecorded || applies(manager))
            .map(manager -> manager.path("fieldsV1"))
            .toList();
    List<JsonNode> claims =
        othersFields.stream().filter(fields -> hasValue(entryIn.apply(fields))).toList();
    if (claims.isEmpty()) {
      // When a server-side apply lets go of a value that it took over, Rankwire still owns the bare
      // name.
      boolean othersListIt = othersFields.stream().map(entryIn).anyMatch(JsonNode::isObject);
      return asRecorded
          || rankwireFields.stream()
              .map(entryIn)
              .anyMatch(entry -> hasValue(entry) || (entry.isObject() && !othersListIt));
    }
    return (recorded != null || name.startsWith("RANKWIRE_"))
        && claims.stream().allMatch(fields -> rolledBack(fields, template));
  }

  /**
   * {@code kubectl rollout undo} writes the old injected values together with the old revision
   * label; that is no claim.
   */
  private static boolean rolledBack(JsonNode fields, PodTemplate template) {
    return descend(fields, "f:", template).at("/f:metadata/f:labels").has("f:" + Names.REVISION);
  }

  private boolean wasApplied(PodTemplate template, String container, String variable) {
    return descend(lastApplied, "", template)
        .at("/spec/containers")
        .valueStream()
        .filter(applied -> Json.name(applied).equals(container))
        .flatMap(applied -> applied.path("env").valueStream())
        .anyMatch(applied -> Json.name(applied).equals(variable));
  }

  private static JsonNode envEntry(
      JsonNode fields, PodTemplate template, String container, String variable) {
    return descend(fields, "f:", template)
        .path("f:spec")
        .path("f:containers")
        .path(listKey(container))
        .path("f:env")
        .path(listKey(variable));
  }

  private static boolean hasValue(JsonNode entry) {
    return entry.has("f:value") || entry.has("f:valueFrom");
  }

  private static JsonNode descend(JsonNode top, String prefix, PodTemplate template) {
    JsonNode node = top;
    for (String field : template.path()) {
      node = node.path(prefix + field);
    }
    return node;
  }

  private static String listKey(String name) {
    return "k:{\"name\":\"" + name + "\"}";
  }
}
