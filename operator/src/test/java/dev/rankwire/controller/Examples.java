package dev.rankwire.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.admission.Standing;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.inject.Settings;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import java.time.Instant;
import java.util.Optional;

/** Resources and pods as the decisions see them, with no cluster. */
final class Examples {
  static final Instant NOW = Instant.parse("2030-01-01T12:00:00Z");

  private Examples() {}

  static InferenceTopology resource(ObjectNode manifest) {
    InferenceTopology resource = new InferenceTopology();
    resource.getMetadata().setName(Json.name(manifest.path("metadata")));
    resource.getMetadata().setNamespace("default");
    resource.getMetadata().setGeneration(1L);
    resource.setSpec(Resources.withDefaults(manifest.path("spec"), "test"));
    return resource;
  }

  static Settings settings(InferenceTopology resource) {
    return Settings.resolve(
        resource.getMetadata().getName(), resource.getSpec(), name -> Optional.empty());
  }

  static Standing standing(String name) {
    return switch (name) {
      case "InForce" -> new Standing.InForce();
      case "Pending" -> new Standing.Pending();
      default -> new Standing.Unavailable("it is down");
    };
  }

  static PodState pod(String name, boolean ready, PodReports reports) {
    return new PodState(name, null, "", null, "", 0, "node", true, ready, reports);
  }

  /** Such as "False PodRefused". */
  static String condition(InferenceTopologyStatus status, String type) {
    return Condition.find(status.conditions(), type)
        .map(found -> found.status() + " " + found.reason())
        .orElseThrow();
  }
}
