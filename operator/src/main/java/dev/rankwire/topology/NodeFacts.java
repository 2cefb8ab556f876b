package dev.rankwire.topology;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.manifest.Json;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** What a Node object says of its GPUs. */
public record NodeFacts(String name, Map<String, String> labels, Map<Vendor, Integer> gpus) {

  public static NodeFacts of(JsonNode node) {
    Map<Vendor, Integer> gpus = new EnumMap<>(Vendor.class);
    for (Vendor vendor : Vendor.values()) {
      int count =
          node.at("/status/capacity").path(GpuTraits.of(vendor, null).resourceName()).asInt();
      if (count > 0) {
        gpus.put(vendor, count);
      }
    }
    Map<String, String> labels = new HashMap<>();
    // A fleet repeats a hundred labels on each of thousands of nodes.
    node.at("/metadata/labels")
        .properties()
        .forEach(label -> labels.put(label.getKey().intern(), label.getValue().asText().intern()));
    return new NodeFacts(Json.name(node.path("metadata")), Map.copyOf(labels), gpus);
  }

  public static NodeFacts require(String name, Function<String, Optional<NodeFacts>> nodes) {
    return nodes
        .apply(name)
        .orElseThrow(
            () ->
                new Refusal(
                    Reason.NoMatchingTopology,
                    "node " + name + " is not known, so its labels cannot choose a NodeTopology"));
  }

  /** How this node contradicts the one kind of node that a template was written for. */
  public Optional<Finding> contradiction(NodeType type, GpuTraits gpu) {
    int declared = type.machine().gpus().size();
    Integer count = gpus.get(gpu.vendor());
    String product = labels.get(gpu.productLabel());
    String how;
    if (count == null && !gpus.isEmpty()) {
      how = "has no " + gpu.vendor() + " GPUs";
    } else if (count != null && count != declared) {
      how = "offers " + count + " GPUs, and the topology has " + declared;
    } else if (product != null
        && !type.product().isEmpty()
        && !List.of(product.split("[-_ ]")).contains(type.product())) {
      how = "has " + product + " GPUs, and the preset is for " + type.product();
    } else if (!type.matches(labels)) {
      how = "does not match the nodeSelector of NodeTopology " + type.name();
    } else {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Reason.TopologyMismatch,
            "node "
                + name
                + " "
                + how
                + "; keep the pods off it, correct the topology, or use discover: {}"));
  }
}
