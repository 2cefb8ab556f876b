package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** LeaderWorkerSets, whose own controller restarts a group as one. */
record LeaderWorkerSets() implements Adapter {
  static final String LABEL_PREFIX = "leaderworkerset.sigs.k8s.io/";
  static final String LEADER = "leaderTemplate";
  private static final String WORKER = "workerTemplate";

  @Override
  public String apiGroup() {
    return "leaderworkerset.x-k8s.io";
  }

  @Override
  public List<List<String>> templatePaths() {
    return List.of(
        List.of("spec", "leaderWorkerTemplate", LEADER),
        List.of("spec", "leaderWorkerTemplate", WORKER));
  }

  @Override
  public Map<String, String> providedEnv(Workload workload) {
    return Map.of("LWS_GROUP_SIZE", String.valueOf(size(workload)));
  }

  @Override
  public List<PodTemplate> templatesInUse(Workload workload) {
    return workload.templates().stream()
        .filter(template -> podsInGroup(workload, Set.of(template.name())) > 0)
        .toList();
  }

  @Override
  public int pods(Workload workload, Set<String> templates) {
    return workload.replicas() * podsInGroup(workload, templates);
  }

  @Override
  public int podsToRestart(Workload workload, Set<String> templates) {
    int partition =
        workload.json().at("/spec/rolloutStrategy/rollingUpdateConfiguration/partition").asInt();
    return Math.max(0, workload.replicas() - partition) * size(workload);
  }

  @Override
  public List<Finding> checkGroups(Workload workload, Set<String> templates, int groupSize) {
    int enginePods = podsInGroup(workload, templates);
    if (enginePods != groupSize) {
      throw new Refusal(
          Reason.InvalidLayout,
          "leaderWorkerTemplate.size is "
              + size(workload)
              + " but one engine instance takes "
              + groupSize
              + " pods; set size to "
              + (size(workload) - enginePods + groupSize)
              + ", or correct the parallel sizes");
    }
    return List.of();
  }

  /** Without server-side apply, kubectl and Helm replace a custom resource's lists whole. */
  @Override
  public List<Finding> checkApplyTool(Workload workload) {
    boolean byHelm =
        workload
            .metadata()
            .path("managedFields")
            .valueStream()
            .anyMatch(
                entry ->
                    entry.path("manager").asText().equals("helm")
                        && entry.path("operation").asText().equals("Update"));
    if (!byHelm && workload.annotation(Names.LAST_APPLIED).isEmpty()) {
      return List.of();
    }
    return List.of(
        new Finding(
            Reason.ClientSideApply,
            (byHelm
                    ? "each upgrade by Helm 3, or by Helm 4 with --server-side=false,"
                    : "each client-side kubectl apply")
                + " wipes the injected variables from this LeaderWorkerSet and restarts its pods; apply it server-side, or use a resource that has, in place of targetRef, selector: "
                + Json.write(podSelector(workload))));
  }

  @Override
  public JsonNode podSelector(Workload workload) {
    ObjectNode selector = Json.object();
    selector.putObject("matchLabels").put(LABEL_PREFIX + "name", workload.name());
    return selector;
  }

  @Override
  public Optional<String> ownerOf(JsonNode podMetadata) {
    return Optional.ofNullable(podMetadata.path("labels").path(LABEL_PREFIX + "name").textValue());
  }

  @Override
  public int offsetOf(Workload workload, PodState pod, int groupSize) {
    return Math.floorMod(pod.workerIndex() - (size(workload) - groupSize), groupSize);
  }

  /** Without a leaderTemplate, the leader is made from the workerTemplate. */
  private static int podsInGroup(Workload workload, Set<String> templates) {
    int leaders = workload.json().at("/spec/leaderWorkerTemplate").hasNonNull(LEADER) ? 1 : 0;
    return (templates.contains(LEADER) ? leaders : 0)
        + (templates.contains(WORKER) ? size(workload) - leaders : 0);
  }

  private static int size(Workload workload) {
    return workload.json().at("/spec/leaderWorkerTemplate/size").asInt(1);
  }
}
