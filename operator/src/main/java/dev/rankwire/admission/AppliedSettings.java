package dev.rankwire.admission;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.ClusterCache;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Finds the settings that were last applied for a new pod. The change that made the pod may not be
 * in this replica's caches yet, so the API server is asked whenever they do not fit the pod.
 */
record AppliedSettings(Cluster cluster, ClusterCache cache, String namespace, ObjectNode pod)
    implements PodMutation.Sources {

  @Override
  public Settings ofWorkload() {
    Optional<Target> owner =
        Optional.ofNullable(PodState.ownerOf(pod.path("metadata")))
            .map(target -> new Target(namespace, target.kind(), target.name()));
    return owner
        .flatMap(this::annotationOf)
        .map(StoredSettings::decode)
        .or(() -> owner.flatMap(this::fromResource))
        // A copy of a wrapped pod, as from a backup that restores pods before their workload.
        .or(
            () ->
                Optional.ofNullable(PodTemplate.ofPod(pod).annotations().get(Names.SETTINGS))
                    .map(StoredSettings::decode))
        .orElseThrow(
            () ->
                new Refusal(
                    Reason.TargetNotFound,
                    "it is marked for the wrapper, but no InferenceTopology has given settings to "
                        + owner.map(Target::toString).orElse("a workload that owns it")
                        + "; create one, or take the label "
                        + Names.WRAP
                        + " off"));
  }

  @Override
  public Optional<Settings> ofSelector() {
    return winner(cache.resourcesIn(namespace))
        .or(
            () ->
                winner(
                    cluster
                        .client()
                        .resources(InferenceTopology.class)
                        .inNamespace(namespace)
                        .list()
                        .getItems()))
        .map(selection -> StoredSettings.decode(selection.settings()));
  }

  private Optional<Selection> winner(List<InferenceTopology> resources) {
    return Selection.winner(
        resources.stream().flatMap(resource -> Selection.of(resource).stream()).toList(),
        PodTemplate.ofPod(pod).labels());
  }

  private Optional<String> annotationOf(Target target) {
    Optional<Revision> revision = Revision.of(pod.path("metadata"));
    return cache
        .workload(target)
        .filter(cached -> cached.revision().equals(revision))
        .flatMap(AppliedSettings::annotation)
        .or(() -> cluster.workload(target).flatMap(AppliedSettings::annotation));
  }

  private static Optional<String> annotation(Workload workload) {
    return workload.annotation(Names.SETTINGS);
  }

  /** For a workload that 0.1.0 injected, and for a pod of a revision that has been rolled over. */
  private Optional<Settings> fromResource(Target target) {
    return cache.resourcesFor(target).stream()
        .min(
            Comparator.comparing(
                    (InferenceTopology resource) -> LastApplied.stored(resource).isEmpty())
                .thenComparing(resource -> resource.getMetadata().getCreationTimestamp())
                .thenComparing(resource -> resource.getMetadata().getName()))
        .map(
            resource ->
                Settings.resolve(
                    resource.getMetadata().getName(),
                    LastApplied.specOf(resource, cluster),
                    name -> cache.nodeTopology(name).map(NodeTopology::getSpec)));
  }
}
