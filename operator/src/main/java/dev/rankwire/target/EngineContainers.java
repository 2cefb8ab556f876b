package dev.rankwire.target;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.manifest.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the templates of a workload that run ranks, and the engines in each. */
final class EngineContainers {
  private EngineContainers() {}

  /** By template name. {@code names} is {@code targetRef.containers}. */
  static Map<String, List<EngineContainer>> select(
      Workload workload, @Nullable List<String> names) {
    List<PodTemplate> templates = workload.adapter().templatesInUse(workload);
    if (templates.isEmpty()
        || templates.stream().anyMatch(template -> template.containers().isEmpty())) {
      throw new Refusal(
          Reason.ContainerNotFound, workload.target() + " has no pod template with containers");
    }
    if (names != null) {
      requirePresent(workload, names);
    }
    // A leader without GPUs, beside workers with them, is a router or a Ray head and has no rank.
    List<PodTemplate> withGpus =
        templates.stream().filter(template -> !Containers.withGpus(template).isEmpty()).toList();
    Map<String, List<EngineContainer>> selected = new LinkedHashMap<>();
    for (PodTemplate template : withGpus.isEmpty() ? templates : withGpus) {
      selected.put(template.name(), Containers.engines(template, names));
    }
    return selected;
  }

  private static void requirePresent(Workload workload, List<String> names) {
    List<String> present =
        workload.templates().stream()
            .flatMap(template -> template.containers().stream())
            .map(Json::name)
            .toList();
    for (String name : names) {
      if (!present.contains(name)) {
        throw new Refusal(
            Reason.ContainerNotFound,
            "targetRef.containers names "
                + name
                + ", but "
                + workload.target()
                + " has "
                + String.join(", ", present));
      }
    }
  }
}
