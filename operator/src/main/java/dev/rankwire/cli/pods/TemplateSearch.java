package dev.rankwire.cli.pods;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds pod templates in an object by their shape, so that it needs to know no kind. The shapes are
 * a pod spec (anything with a list of {@code containers}), a container that stands alone, and a
 * patch of a template. What it returns are copies.
 */
final class TemplateSearch {
  /** Each template is named by comparing it with all the others. */
  private static final int MAX_TEMPLATES = 256;

  private static final Pattern GROUP_SIZE = Pattern.compile("\\b[A-Z_]{0,32}GROUP_SIZE\\b");

  private final TemplatePatches patches;
  private final List<PodTemplate> found = new ArrayList<>();

  /** An object on the way down, and the field or the name under which it stands. */
  record Step(String name, ObjectNode json) {}

  private TemplateSearch(ObjectNode object) {
    patches = new TemplatePatches(object);
  }

  static List<PodTemplate> in(ObjectNode object) {
    TemplateSearch search = new TemplateSearch(object);
    // The status and annotations may hold old copies of a template.
    for (String field : List.of("spec", "template")) {
      search.descend(List.of(), field, object.path(field));
    }
    return search.found;
  }

  private void descend(List<Step> above, String name, JsonNode node) {
    if (node instanceof ObjectNode object) {
      visit(with(above, new Step(name, object)));
    } else if (node.isArray()) {
      for (int i = 0; i < node.size(); i++) {
        if (node.get(i) instanceof ObjectNode item) {
          visit(with(above, new Step(nameOf(item, name + "[" + i + "]"), item)));
        }
      }
    }
  }

  private void visit(List<Step> steps) {
    ObjectNode here = steps.get(steps.size() - 1).json();
    if (patches.isOnlyABase(here)) {
      return;
    }
    Map<String, ObjectNode> patched = patches.appliedIn(here);
    if (!patched.isEmpty()) {
      patched.forEach((name, template) -> add(with(steps, new Step(name, template)), template));
    } else if (isPodSpec(here.path("spec"))) {
      add(steps, here.deepCopy());
    } else if (LoneContainer.isOne(here) && steps.size() > 1) {
      add(steps, LoneContainer.asTemplate(steps));
    } else {
      if (isPodSpec(here)) {
        add(steps, Json.object().set("spec", here.deepCopy()));
      }
      here.propertyStream()
          .filter(field -> !field.getKey().matches("containers|initContainers|volumes"))
          .forEach(field -> descend(steps, field.getKey(), field.getValue()));
    }
  }

  private void add(List<Step> steps, ObjectNode template) {
    if (found.size() == MAX_TEMPLATES) {
      throw new Refusal(
          Reason.InputTooLarge, "an object may hold at most " + MAX_TEMPLATES + " pod templates");
    }
    List<Step> above = steps.subList(0, steps.size() - 1);
    PodTemplate pod =
        new PodTemplate(
            steps.stream().map(Step::name).toList(), template, groupSize(above, template));
    pod.containers().forEach(container -> inheritEnv(above, container));
    found.add(pod);
  }

  /** Variables that are listed further up are for all the containers below, whose own win. */
  private static void inheritEnv(List<Step> above, ObjectNode container) {
    ArrayNode env = Json.array();
    for (Step step : above) {
      for (String field : List.of("env", "envs")) {
        if (step.json().get(field) instanceof ArrayNode variables) {
          env.addAll(variables);
        }
      }
    }
    if (!env.isEmpty()) {
      container.set("env", env.addAll(Json.objects(container, "env")));
    }
  }

  /** Controllers of leader-and-worker groups give the group's size in a variable named so. */
  private static Map<String, String> groupSize(List<Step> above, ObjectNode template) {
    Map<String, String> provided = new TreeMap<>();
    for (Step step : above) {
      JsonNode size = step.json().path("size");
      if (step.name().startsWith("leaderWorker") && size.isInt()) {
        GROUP_SIZE
            .matcher(template.toString())
            .results()
            .forEach(variable -> provided.put(variable.group(), size.asText()));
      }
    }
    return provided;
  }

  static boolean isPodSpec(JsonNode node) {
    return node.path("containers").path(0).isObject();
  }

  private static String nameOf(ObjectNode item, String otherwise) {
    return Stream.of("name", "groupName", "type")
        .map(item::path)
        .filter(JsonNode::isTextual)
        .map(JsonNode::asText)
        .findFirst()
        .orElse(otherwise);
  }

  private static List<Step> with(List<Step> steps, Step next) {
    return Stream.concat(steps.stream(), Stream.of(next)).toList();
  }
}
