package dev.rankwire.admission;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.PodSelector;
import dev.rankwire.api.PodSelector.Operator;
import dev.rankwire.api.PodSelector.Requirement;
import dev.rankwire.inject.Names;
import dev.rankwire.manifest.Json;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The pods that one selector resource covers, going by the settings that it last applied.
 *
 * @param created the resource's creation timestamp, which sorts as text
 * @param settings as {@link dev.rankwire.inject.StoredSettings} gives them
 */
public record Selection(
    String namespace, String name, String created, PodSelector selector, String settings) {

  static final Comparator<Selection> OLDEST_FIRST =
      Comparator.comparing(Selection::created)
          .thenComparing(Selection::name)
          .thenComparing(Selection::namespace);

  static final Requirement NOT_THE_OPERATOR =
      new Requirement("app.kubernetes.io/name", Operator.NotIn, List.of("rankwire"));

  /** A pod with either label comes from a template that a targetRef or render has injected. */
  static final PodSelector SELECTABLE =
      new PodSelector(
          null,
          List.of(
              new Requirement(Names.REVISION, Operator.DoesNotExist, null),
              new Requirement(Names.WRAP, Operator.DoesNotExist, null),
              NOT_THE_OPERATOR),
          null);

  /** Empty for a targetRef, and for a resource that has never been applied or is being deleted. */
  public static Optional<Selection> of(InferenceTopology resource) {
    InferenceTopologyStatus status = resource.getStatus();
    String settings = status == null ? null : status.appliedSpec();
    if (resource.getSpec().selector() == null
        || settings == null
        || resource.isMarkedForDeletion()) {
      return Optional.empty();
    }
    return Json.parse(settings)
        .map(json -> json.at("/spec/selector"))
        .filter(JsonNode::isObject)
        .map(
            selector ->
                new Selection(
                    resource.getMetadata().getNamespace(),
                    resource.getMetadata().getName(),
                    resource.getMetadata().getCreationTimestamp(),
                    Json.mapper().convertValue(selector, PodSelector.class),
                    settings));
  }

  /** False for the operator's own pods, and for those of a targetRef, which beats a selector. */
  public static boolean isSelectable(Map<String, String> podLabels) {
    return SELECTABLE.matches(podLabels);
  }

  /** Which of a namespace's selectors injects a pod: the oldest that matches. */
  public static Optional<Selection> winner(
      Collection<Selection> selections, Map<String, String> podLabels) {
    return selections.stream()
        .filter(selection -> isSelectable(podLabels) && selection.selector.matches(podLabels))
        .min(OLDEST_FIRST);
  }
}
