package dev.rankwire.cli.pods;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.admission.Selection;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.PodSelector;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Resources;
import dev.rankwire.target.Target;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An InferenceTopology, and the pods that it covers.
 *
 * @param namespace empty when a manifest gives none
 * @param created a creation timestamp, which sorts as text; empty before it is applied
 */
public record Resource(String name, String namespace, String created, InferenceTopologySpec spec) {

  public static Resource read(ObjectNode object, Document from) {
    Owner identity = Owner.of(object);
    return new Resource(
        identity.name(),
        identity.namespace(),
        object.at("/metadata/creationTimestamp").asText(""),
        Resources.inferenceTopology(object, from));
  }

  public static Resource of(InferenceTopology stored) {
    ObjectMeta metadata = stored.getMetadata();
    return new Resource(
        metadata.getName(),
        metadata.getNamespace(),
        metadata.getCreationTimestamp(),
        stored.getSpec());
  }

  /** {@code namespace} is null for all of them. */
  public static List<InferenceTopology> listed(
      KubernetesClient client, @Nullable String namespace) {
    var all = client.resources(InferenceTopology.class);
    return (namespace == null ? all.inAnyNamespace() : all.inNamespace(namespace))
        .list()
        .getItems();
  }

  /** Empty for a resource with a selector. */
  public Optional<Target> target() {
    return Optional.ofNullable(spec.targetRef()).map(ref -> Target.of(namespace, ref));
  }

  /** An object without a namespace lands wherever the files are applied, so it can match any. */
  private boolean reaches(FoundPod pod) {
    String other = pod.owner().namespace();
    return namespace.isEmpty() || other.isEmpty() || namespace.equals(other);
  }

  /**
   * Whether it covers the pod. A draft lacks the labels that its controller adds, so there a label
   * is also met when the selector wants the name of the owner or of the template's part.
   */
  public boolean covers(FoundPod pod) {
    PodSelector selector = spec.selector();
    if (!reaches(pod)) {
      return false;
    }
    if (selector == null) {
      Target target = target().orElseThrow();
      return pod.owner().kind().equals(target.kind().name())
          && pod.owner().name().equals(target.name());
    }
    Map<String, String> labels = new HashMap<>(pod.labels());
    if (pod.form() == FoundPod.Form.Draft) {
      for (PodSelector.Requirement requirement : selector.requirements()) {
        requireNonNullElse(requirement.values(), List.<String>of()).stream()
            .filter(
                value -> value.equals(pod.owner().name()) || pod.template().path().contains(value))
            .forEach(value -> labels.putIfAbsent(requirement.key(), value));
      }
    }
    return Selection.isSelectable(labels) && selector.matches(labels);
  }

  /** Whether it would cover a draft if its controller added the labels that it lacks. */
  public boolean mayCover(FoundPod pod) {
    PodSelector selector = spec.selector();
    return selector != null
        && reaches(pod)
        && pod.form() == FoundPod.Form.Draft
        && new PodSelector(
                null,
                selector.requirements().stream()
                    .filter(requirement -> pod.labels().containsKey(requirement.key()))
                    .toList(),
                null)
            .matches(pod.labels());
  }

  /** The one in force for a pod: a {@code targetRef} before a selector, and then the oldest. */
  public static Optional<Resource> inForce(List<Resource> resources, FoundPod pod) {
    return resources.stream()
        .filter(resource -> resource.covers(pod))
        .min(
            Comparator.comparing((Resource resource) -> resource.target().isEmpty())
                .thenComparing(Resource::created)
                .thenComparing(Resource::name));
  }
}
