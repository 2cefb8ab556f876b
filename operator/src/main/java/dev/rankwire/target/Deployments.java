package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Deployments, whose pods have no rank and so can only be groups of one. */
record Deployments() implements Adapter {
  /** Beyond it, a ReplicaSet's name no longer holds the whole of its Deployment's. */
  private static final int MAX_NAME_LENGTH = 242;

  @Override
  public String apiGroup() {
    return "apps";
  }

  @Override
  public int podsToRestart(Workload workload, Set<String> templates) {
    return workload.json().at("/spec/paused").asBoolean() ? 0 : workload.replicas();
  }

  @Override
  public List<Finding> checkGroups(Workload workload, Set<String> templates, int groupSize) {
    if (workload.name().length() > MAX_NAME_LENGTH) {
      throw new Refusal(
          Reason.InvalidInput,
          "the pods of a Deployment whose name has over "
              + MAX_NAME_LENGTH
              + " characters cannot be traced to it; give it a shorter name");
    }
    if (groupSize > 1) {
      throw new Refusal(
          Reason.UnsafeRollout,
          "one engine instance takes "
              + groupSize
              + " pods, and a Deployment replaces pods with no regard to groups; use a StatefulSet or a LeaderWorkerSet");
    }
    return List.of();
  }

  @Override
  public Optional<String> ownerOf(JsonNode podMetadata) {
    String suffix = "-" + podMetadata.at("/labels/pod-template-hash").asText();
    return Workload.controllerOf(podMetadata)
        .filter(owner -> owner.path("kind").asText().equals("ReplicaSet"))
        .map(Json::name)
        .filter(replicaSet -> replicaSet.endsWith(suffix))
        .map(replicaSet -> replicaSet.substring(0, replicaSet.length() - suffix.length()));
  }

  @Override
  public int offsetOf(Workload workload, PodState pod, int groupSize) {
    return 0;
  }
}
