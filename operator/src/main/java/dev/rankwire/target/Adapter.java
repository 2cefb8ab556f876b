package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Finding;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.PodTemplate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What differs between the kinds of workload. */
public sealed interface Adapter permits StatefulSets, LeaderWorkerSets, Deployments {

  static Adapter of(TargetKind kind) {
    return switch (kind) {
      case StatefulSet -> new StatefulSets();
      case LeaderWorkerSet -> new LeaderWorkerSets();
      case Deployment -> new Deployments();
    };
  }

  String apiGroup();

  /** Where this kind keeps its pod templates, whether or not a workload sets them all. */
  default List<List<String>> templatePaths() {
    return List.of(List.of("spec", "template"));
  }

  /** The variables with a known value that this kind's controller gives every container. */
  default Map<String, String> providedEnv(Workload workload) {
    return Map.of();
  }

  /** The templates that pods are made from. */
  default List<PodTemplate> templatesInUse(Workload workload) {
    return workload.templates();
  }

  /** How many pods the given templates make. */
  default int pods(Workload workload, Set<String> templates) {
    return workload.replicas();
  }

  /** How many pods Kubernetes replaces when the given templates change. */
  default int podsToRestart(Workload workload, Set<String> templates) {
    return pods(workload, templates);
  }

  /**
   * Refuses a workload that cannot hold groups of this size, and returns what deserves a warning.
   *
   * @param templates those that run the engine
   */
  List<Finding> checkGroups(Workload workload, Set<String> templates, int groupSize);

  /**
   * Warns when the tool that applies the workload would wipe what the operator adds to its
   * containers.
   */
  default List<Finding> checkApplyTool(Workload workload) {
    return List.of();
  }

  /** Refuses when a change of template would strand a group. */
  default void checkRollout(Workload workload, int groupSize) {}

  /** A label selector for the workload's pods. */
  default JsonNode podSelector(Workload workload) {
    return workload.json().at("/spec/selector");
  }

  /** The name of the workload of this kind that a pod belongs to. */
  Optional<String> ownerOf(JsonNode podMetadata);

  /** The pod's offset in its group. */
  int offsetOf(Workload workload, PodState pod, int groupSize);
}
