package dev.rankwire.cli.pods;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.TargetKind;
import dev.rankwire.manifest.Json;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import java.util.stream.Stream;

/** The object that a pod comes from. {@code namespace} is empty when a manifest gives none. */
public record Owner(String namespace, String kind, String name) {

  static Owner of(JsonNode object) {
    JsonNode metadata = object.path("metadata");
    return new Owner(
        metadata.path("namespace").asText(""), object.path("kind").asText(), Json.name(metadata));
  }

  /** The highest owner that the pod itself names, or the pod if it has none. */
  public static Owner ofPod(ObjectNode pod) {
    Owner itself = of(pod);
    Target workload = PodState.ownerOf(pod.path("metadata"));
    if (workload != null) {
      return new Owner(itself.namespace, workload.kind().name(), workload.name());
    }
    return Workload.controllerOf(pod.path("metadata"))
        .map(owner -> new Owner(itself.namespace, owner.path("kind").asText(), Json.name(owner)))
        .orElse(itself);
  }

  /** Whether a {@code targetRef} can name this kind. */
  public boolean isTargetKind() {
    return Stream.of(TargetKind.values()).anyMatch(target -> target.name().equals(kind));
  }

  @Override
  public String toString() {
    return kind + "/" + name;
  }
}
