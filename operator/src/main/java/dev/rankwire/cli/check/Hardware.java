package dev.rankwire.cli.check;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.cli.pods.FoundPod;
import dev.rankwire.hardware.Pasted;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.topology.NodeTypes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The kinds of node that pods are checked against.
 *
 * @param given whether {@code --topology} gave them
 */
public record Hardware(Map<String, NodeTopologySpec> nodeTopologies, boolean given) {
  static final Hardware NONE = new Hardware(Map.of(), false);

  private static final String DUMP_NAME = "gpu-node";

  public static Hardware ofPreset(String name) {
    return ofSource(name, "preset", name);
  }

  /** The text of a file: NodeTopology documents, or else a dump. */
  public static Hardware ofFile(String label, String text) {
    if (!text.contains(Resources.NODE_TOPOLOGY)) {
      return ofSource(DUMP_NAME, "dump", text);
    }
    Map<String, NodeTopologySpec> found = new LinkedHashMap<>();
    for (Document document : Document.readAll(label, Pasted.clean(text))) {
      for (ObjectNode object : document.objects()) {
        if (object.path("kind").asText().equals(Resources.NODE_TOPOLOGY)) {
          found.put(Json.name(object.path("metadata")), Resources.nodeTopology(object, document));
        }
      }
    }
    if (found.isEmpty()) {
      throw new Refusal(
          Reason.InvalidInput,
          label + " holds no NodeTopology; give --topology one, or a preset's name, or a dump");
    }
    return given(found);
  }

  private static Hardware ofSource(String name, String field, String value) {
    return given(
        Map.of(name, Resources.nodeTopology(Json.object().put(field, value), "--topology")));
  }

  /** One that has no plan is refused here, once, and not for every workload. */
  private static Hardware given(Map<String, NodeTopologySpec> nodeTopologies) {
    nodeTopologies.forEach((name, spec) -> NodeTypes.ofNodeTopology(name, spec).plan());
    return new Hardware(nodeTopologies, true);
  }

  /** This if it was given, else those that were found beside the pods. */
  Hardware orElse(Map<String, NodeTopologySpec> found) {
    return given ? this : new Hardware(found, false);
  }

  boolean needsNodeLabels() {
    return nodeTopologies.values().stream().anyMatch(spec -> !selectorOf(spec).isEmpty());
  }

  /** The name of the only one that fits a node with these labels. */
  Optional<String> forNode(Map<String, String> labels) {
    List<String> fitting =
        nodeTopologies.entrySet().stream()
            .filter(entry -> labels.entrySet().containsAll(selectorOf(entry.getValue()).entrySet()))
            .map(Map.Entry::getKey)
            .toList();
    return fitting.size() == 1 ? Optional.of(fitting.get(0)) : Optional.empty();
  }

  /** For a pod whose node is not known, its own nodeSelector tells some of the node's labels. */
  Optional<String> forPod(FoundPod pod) {
    return given && nodeTopologies.size() == 1
        ? nodeTopologies.keySet().stream().findFirst()
        : forNode(Json.stringMap(pod.template().json().at("/spec/nodeSelector")));
  }

  private static Map<String, String> selectorOf(NodeTopologySpec spec) {
    return requireNonNullElse(spec.nodeSelector(), Map.of());
  }
}
