package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The little that Rankwire keeps of a pod.
 *
 * @param owner the workload that it belongs to
 * @param controllerUid of the object that controls it; empty if none does
 * @param revision that of the injection in its template
 * @param controllerRevision the StatefulSet revision that it was made from
 * @param node empty until it is scheduled
 * @param live neither terminating nor finished
 * @param ready never while a wrapper refuses to start its engine
 */
public record PodState(
    String name,
    @Nullable Target owner,
    String controllerUid,
    @Nullable Revision revision,
    String controllerRevision,
    int workerIndex,
    String node,
    boolean live,
    boolean ready,
    PodReports reports) {

  public static PodState of(ObjectNode pod) {
    JsonNode metadata = pod.path("metadata");
    String phase = pod.at("/status/phase").asText();
    boolean live =
        !metadata.hasNonNull("deletionTimestamp")
            && !phase.equals("Failed")
            && !phase.equals("Succeeded");
    PodReports reports = PodReports.of(PodTemplate.ofPod(pod));
    return new PodState(
        Json.name(metadata),
        ownerOf(metadata),
        Workload.controllerOf(metadata)
            .map(controller -> controller.path("uid").asText())
            .orElse(""),
        Revision.of(metadata).orElse(null),
        metadata.path("labels").path("controller-revision-hash").asText(),
        metadata.path("labels").path(LeaderWorkerSets.LABEL_PREFIX + "worker-index").asInt(),
        pod.path("spec").path("nodeName").asText(),
        live,
        live && hasCondition(pod, "Ready") && reports.state() != PodReports.State.Refused,
        reports);
  }

  public PodState with(PodReports other) {
    return new PodState(
        name,
        owner,
        controllerUid,
        revision,
        controllerRevision,
        workerIndex,
        node,
        live,
        ready,
        other);
  }

  /** Anyone can create a pod that names a StatefulSet, but Kubernetes goes by the UID. */
  public boolean belongsTo(Workload workload) {
    return workload.target().equals(owner)
        && (workload.kind() != TargetKind.StatefulSet
            || controllerUid.equals(workload.metadata().path("uid").asText()));
  }

  /** Whether it was made from the workload's present template, as far as its labels tell. */
  public boolean isUpdatedIn(Workload workload) {
    String updateRevision = workload.json().at("/status/updateRevision").asText();
    return workload.revision().equals(Optional.ofNullable(revision))
        && (workload.kind() != TargetKind.StatefulSet
            || updateRevision.isEmpty()
            || updateRevision.equals(controllerRevision));
  }

  public boolean is(PodReports.State state) {
    return reports.state() == state;
  }

  static boolean hasCondition(JsonNode pod, String type) {
    return pod.at("/status/conditions")
        .valueStream()
        .anyMatch(
            condition ->
                condition.path("type").asText().equals(type)
                    && condition.path("status").asText().equals("True"));
  }

  /** A LeaderWorkerSet's pods also belong to a StatefulSet, so it is asked first. */
  public static @Nullable Target ownerOf(JsonNode metadata) {
    for (TargetKind kind :
        List.of(TargetKind.LeaderWorkerSet, TargetKind.StatefulSet, TargetKind.Deployment)) {
      Optional<String> owner = Adapter.of(kind).ownerOf(metadata);
      if (owner.isPresent()) {
        return new Target(metadata.path("namespace").asText(), kind, owner.get());
      }
    }
    return null;
  }

  /** What replaces the pod, of whatever kind, such as "RayCluster prefill"; else the pod itself. */
  public static String describeOwner(JsonNode metadata) {
    return Optional.ofNullable(ownerOf(metadata))
        .map(Target::toString)
        .or(
            () ->
                Workload.controllerOf(metadata)
                    .map(owner -> owner.path("kind").asText() + " " + Json.name(owner)))
        .orElse("Pod " + Json.name(metadata));
  }
}
