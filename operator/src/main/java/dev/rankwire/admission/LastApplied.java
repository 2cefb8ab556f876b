package dev.rankwire.admission;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.LargeTopologies;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import java.util.Optional;

/** The spec in force for a targetRef whose workload has no settings annotation. */
public final class LastApplied {
  private LastApplied() {}

  /** What 0.1.0 left in status.appliedSpec, else the resource's own. */
  public static InferenceTopologySpec specOf(InferenceTopology resource, Cluster cluster) {
    return stored(resource)
        .map(spec -> Resources.withDefaults(spec, "status.appliedSpec"))
        .orElseGet(() -> LargeTopologies.specOf(resource, cluster));
  }

  static Optional<JsonNode> stored(InferenceTopology resource) {
    return Optional.ofNullable(resource.appliedSpec()).flatMap(Json::parse);
  }
}
