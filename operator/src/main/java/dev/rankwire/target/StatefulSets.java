package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** StatefulSets, whose groups are runs of consecutive ordinals. */
public record StatefulSets() implements Adapter {

  @Override
  public String apiGroup() {
    return "apps";
  }

  @Override
  public int podsToRestart(Workload workload, Set<String> templates) {
    return onDelete(workload) ? 0 : Math.max(0, workload.replicas() - partition(workload));
  }

  @Override
  public List<Finding> checkGroups(Workload workload, Set<String> templates, int groupSize) {
    List<Finding> warnings = new ArrayList<>();
    int replicas = workload.replicas();
    if (replicas % groupSize != 0) {
      warnings.add(
          new Finding(
              Reason.PartialGroup,
              "replicas is "
                  + replicas
                  + " but one engine instance takes "
                  + groupSize
                  + " pods, so the last group cannot start; set replicas to "
                  + (replicas / groupSize + 1) * groupSize));
    }
    if (groupSize == 1 || onDelete(workload)) {
      return warnings;
    }
    if (replicas > groupSize && !workload.templates().get(0).gatesReadiness()) {
      warnings.add(
          new Finding(
              Reason.NoReadinessProbe,
              "without a readinessProbe, a rollout moves on before a group is back, so several groups can be down at once; add one, with podManagementPolicy: Parallel"));
    }
    if (parallel(workload) && lacksRollingUpdateBlock(workload)) {
      warnings.add(
          new Finding(
              Reason.UnsafeRollout,
              "with updateStrategy.type: RollingUpdate and no rollingUpdate block, Kubernetes can bring a deleted pod back on the old revision, which costs a second restart; remove updateStrategy to get the default"));
    }
    return warnings;
  }

  @Override
  public void checkRollout(Workload workload, int groupSize) {
    if (groupSize == 1) {
      return;
    }
    int partition = partition(workload);
    if (partition % groupSize != 0 && partition < workload.replicas()) {
      throw new Refusal(
          Reason.UnsafeRollout,
          "partition "
              + partition
              + " splits a group of "
              + groupSize
              + " pods, which would be left on two revisions; set it to a multiple of "
              + groupSize);
    }
    if (!parallel(workload) && workload.templates().get(0).gatesReadiness()) {
      throw new Refusal(
          Reason.UnsafeRollout,
          "under podManagementPolicy: OrderedReady, Kubernetes waits for each pod's probe, which one pod of a group of "
              + groupSize
              + " never passes alone; set podManagementPolicy: Parallel (the field is immutable: kubectl delete --cascade=orphan, then apply, keeps the pods)");
    }
  }

  @Override
  public Optional<String> ownerOf(JsonNode podMetadata) {
    return Workload.controllerOf(podMetadata)
        .filter(owner -> owner.path("kind").asText().equals("StatefulSet"))
        .map(Json::name);
  }

  @Override
  public int offsetOf(Workload workload, PodState pod, int groupSize) {
    return Math.floorMod(index(workload, pod), groupSize);
  }

  /** The pod's ordinal less {@code ordinals.start}; negative for a pod that is not of this set. */
  public static int index(Workload workload, PodState pod) {
    String ordinal = pod.name().substring(pod.name().lastIndexOf('-') + 1);
    boolean member =
        pod.name().equals(workload.name() + "-" + ordinal) && ordinal.matches("\\d{1,9}");
    return member
        ? Integer.parseInt(ordinal) - workload.json().at("/spec/ordinals/start").asInt()
        : -1;
  }

  public static boolean parallel(Workload workload) {
    return workload.json().at("/spec/podManagementPolicy").asText().equals("Parallel");
  }

  public static boolean onDelete(Workload workload) {
    return strategy(workload).path("type").asText().equals("OnDelete");
  }

  /** Counted from {@code ordinals.start}. */
  public static int partition(Workload workload) {
    return strategy(workload).at("/rollingUpdate/partition").asInt();
  }

  /** In pods. The API server keeps the field only where the StatefulSet controller heeds it. */
  public static OptionalInt maxUnavailable(Workload workload) {
    JsonNode limit = strategy(workload).at("/rollingUpdate/maxUnavailable");
    if (limit.isMissingNode()) {
      return OptionalInt.empty();
    }
    return OptionalInt.of(
        Math.max(
            1,
            limit.asText().endsWith("%")
                ? workload.replicas() * Integer.parseInt(limit.asText().replace("%", "")) / 100
                : limit.asInt()));
  }

  public static boolean lacksRollingUpdateBlock(Workload workload) {
    JsonNode strategy = strategy(workload);
    return strategy.path("type").asText().equals("RollingUpdate")
        && !strategy.hasNonNull("rollingUpdate");
  }

  /** The user's own, also during a {@link Pause}. */
  static JsonNode strategy(Workload workload) {
    return Pause.replacedStrategy(workload).orElse(workload.json().at("/spec/updateStrategy"));
  }
}
