package dev.rankwire.cli.pods;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.SplitPod;
import dev.rankwire.manifest.Json;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The pods that an object describes, whatever its kind. */
public final class FoundPods {
  /** The API groups whose controllers copy a template as it stands. */
  private static final Pattern BUILT_IN = Pattern.compile("v1|(apps|batch)/.*");

  private FoundPods() {}

  /** None for an object that holds no container. */
  public static List<FoundPod> in(ObjectNode object) {
    if (object.path("kind").asText().equals("Pod")) {
      return List.of(ofPod(object));
    }
    return Workload.of(object).map(FoundPods::ofWorkload).orElseGet(() -> byShape(object));
  }

  public static FoundPod ofPod(ObjectNode pod) {
    SplitPod split = new SplitPod(pod);
    PodTemplate own = split.own();
    TemplateAdditions.removeFrom(own);
    return new FoundPod(
        Owner.ofPod(pod), "", own, own.labels(), FoundPod.Form.Pod, split.hasProbe());
  }

  private static List<FoundPod> ofWorkload(Workload workload) {
    SplitWorkload split = new SplitWorkload(workload);
    List<PodTemplate> templates = workload.adapter().templatesInUse(split.restored());
    List<FoundPod> found = new ArrayList<>();
    for (PodTemplate template : templates) {
      Map<String, String> labels =
          Json.stringMap(workload.adapter().podSelector(workload).path("matchLabels"));
      labels.putAll(template.labels());
      found.add(
          new FoundPod(
              Owner.of(workload.json()),
              templates.size() > 1 ? shortName(template.name()) : "",
              template,
              labels,
              formOf(template, true),
              split.hasProbe()));
    }
    return found;
  }

  private static List<FoundPod> byShape(ObjectNode object) {
    List<PodTemplate> templates = TemplateSearch.in(object);
    boolean builtIn = BUILT_IN.matcher(object.path("apiVersion").asText()).matches();
    if (!builtIn) {
      templates.forEach(template -> template.containers().forEach(FoundPods::assumeCommand));
    }
    return templates.stream()
        .map(
            template ->
                new FoundPod(
                    Owner.of(object),
                    partOf(template, templates),
                    template,
                    template.labels(),
                    formOf(template, builtIn),
                    false))
        .toList();
  }

  /** With neither a command nor arguments, it is the controller that starts the engine. */
  private static void assumeCommand(ObjectNode container) {
    if (!container.has("command") && !container.has("args")) {
      container.putArray("command").add("command-of-its-controller");
    }
  }

  /** A container with no image shows a patch, such as Kustomize's. */
  private static FoundPod.Form formOf(PodTemplate template, boolean copiedAsItStands) {
    return copiedAsItStands && template.containers().stream().allMatch(each -> each.has("image"))
        ? FoundPod.Form.Template
        : FoundPod.Form.Draft;
  }

  /** The steps of its path that not every template of the object shares. */
  private static String partOf(PodTemplate template, List<PodTemplate> all) {
    return template.path().stream()
        .filter(step -> !all.stream().allMatch(other -> other.path().contains(step)))
        .map(FoundPods::shortName)
        .filter(step -> !step.isEmpty())
        .distinct()
        .collect(joining("/"));
  }

  /** {@code workerTemplate} is "worker", and a word that only says "a pod is here" is nothing. */
  private static String shortName(String field) {
    return field.replaceFirst(
        "^(spec|runner|.*(emplateRef|PodSpec|Container|Pattern|GroupSpecs|WorkerTemplate)|(pod)?[tT]emplate)$|(Template|GroupSpec|Config)$",
        "");
  }
}
