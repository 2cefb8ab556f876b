package dev.rankwire.kube;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.PodSelector;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.target.PodState;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A cached pod. */
@Group("")
@Version("v1")
@Kind("Pod")
@SuppressWarnings("serial")
public final class SlimPod extends Slim implements Namespaced {
  private final PodState state;

  /** Kept only for a pod that a selector could inject. */
  private final @Nullable Map<String, String> labels;

  private final @Nullable String selectedBy;
  private final @Nullable NodeChoice nodeChoice;

  /**
   * What it takes to tell a pod which of several NodeTopology objects fits its node.
   *
   * @param settings the pod's annotation of that name
   * @param chosen what it has been told so far; empty if nothing
   */
  public record NodeChoice(String settings, String chosen) {}

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public SlimPod(ObjectNode json) {
    super(json);
    state = PodState.of(json);
    PodTemplate pod = PodTemplate.ofPod(json);
    Map<String, String> allLabels = pod.labels();
    Map<String, String> annotations = pod.annotations();
    labels =
        state.revision() == null && !Containers.withGpus(pod).isEmpty()
            ? Map.copyOf(allLabels)
            : null;
    selectedBy = annotations.get(Names.SELECTED_BY);
    // The settings are large, and a pod that is Ready has no more use for a choice.
    nodeChoice =
        allLabels.containsKey(Names.CHOOSE_NODE_TOPOLOGY)
                && state.live()
                && !state.ready()
                && !state.node().isEmpty()
            ? new NodeChoice(
                annotations.getOrDefault(Names.SETTINGS, ""),
                annotations.getOrDefault(Names.NODE_TOPOLOGY, ""))
            : null;
  }

  public PodState state() {
    return state;
  }

  /** Empty unless it has several NodeTopology objects, a node, and is not Ready yet. */
  public Optional<NodeChoice> nodeChoice() {
    return Optional.ofNullable(nodeChoice);
  }

  /** Whether this selector resource matches it, or did when the pod was created. */
  boolean mayConcern(InferenceTopology resource) {
    PodSelector selector = resource.getSpec().selector();
    return resource.getMetadata().getName().equals(selectedBy)
        || (labels != null && selector != null && selector.matches(labels));
  }

  boolean sameContent(SlimPod other) {
    return uid().equals(other.uid())
        && state.equals(other.state)
        && Objects.equals(labels, other.labels);
  }
}
