package dev.rankwire.controller;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.InferenceTopologyStatus.NodeTopologyUse;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.inject.Settings;
import dev.rankwire.kube.ClusterCache;
import dev.rankwire.manifest.Json;
import dev.rankwire.rollout.Pace;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Hands out the turns in which workloads restart for an edit of a NodeTopology. Who has one is in
 * the resources' statuses, so a new leader carries on.
 */
final class Turns {
  private final ClusterCache cache;

  /** Those that have a turn which their status does not show yet. */
  private final Set<String> granted = new HashSet<>();

  Turns(ClusterCache cache) {
    this.cache = cache;
  }

  static String revisionOf(NodeTopologySpec spec) {
    return Json.digest(Json.mapper().valueToTree(spec.withoutPacing()));
  }

  static String keyOf(InferenceTopology resource) {
    return resource.getMetadata().getNamespace() + "/" + resource.getMetadata().getName();
  }

  static Optional<NodeTopologyUse> useOf(InferenceTopology resource, String topology) {
    return Optional.ofNullable(resource.getStatus())
        .map(InferenceTopologyStatus::nodeTopologies)
        .stream()
        .flatMap(List::stream)
        .filter(use -> use.name().equals(topology))
        .findFirst();
  }

  /**
   * The NodeTopology objects that have been edited since the resource's workload was last given
   * them.
   */
  static List<String> editedSince(InferenceTopology resource, Settings settings) {
    return settings.nodeTopologies().entrySet().stream()
        .filter(
            topology ->
                useOf(resource, topology.getKey())
                    .filter(use -> !use.revision().equals(revisionOf(topology.getValue())))
                    .isPresent())
        .map(Map.Entry::getKey)
        .toList();
  }

  synchronized Pace pace(NodeTopology topology) {
    String name = topology.getMetadata().getName();
    SortedMap<String, NodeTopologyUse> users = new TreeMap<>();
    for (InferenceTopology resource : cache.resources()) {
      if (resource.getSpec().mode() == InferenceTopologySpec.Mode.Apply
          && !resource.isMarkedForDeletion()) {
        String key = keyOf(resource);
        useOf(resource, name)
            .map(
                use ->
                    granted.contains(key)
                        ? new NodeTopologyUse(
                            name,
                            use.revision(),
                            use.generation(),
                            NodeTopologyUse.State.Restarting)
                        : use)
            .ifPresent(use -> users.put(key, use));
      }
    }
    return new Pace(
        revisionOf(topology.getSpec()),
        requireNonNullElse(topology.getSpec().rolloutPercent(), Pace.DEFAULT_PERCENT),
        users);
  }

  /** Empty if the resource now has a turn; else the NodeTopology that it must wait on. */
  synchronized Optional<String> ask(InferenceTopology resource, List<String> edited) {
    Optional<String> full =
        edited.stream()
            .filter(
                name ->
                    cache
                        .nodeTopology(name)
                        .filter(topology -> !pace(topology).mayRestart(keyOf(resource)))
                        .isPresent())
            .findFirst();
    if (full.isEmpty()) {
      granted.add(keyOf(resource));
    }
    return full;
  }

  synchronized boolean isGranted(InferenceTopology resource) {
    return granted.contains(keyOf(resource));
  }

  /** To be called once the resource's status has been written. */
  synchronized void recorded(InferenceTopology resource) {
    granted.remove(keyOf(resource));
  }
}
