package dev.rankwire.kube;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.TopologySpec;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.HttpURLConnection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Keeps large dumps and GPU lists out of the cache of resources, where a few hundred would fill the
 * heap. Such a resource is cached with no source of hardware, which the CRD never allows, and is
 * read from the API server when it is planned.
 */
public final class LargeTopologies {
  private static final int MAX_CACHED_LENGTH = 16 * 1024;

  private LargeTopologies() {}

  /** For the informer's store. It edits the resource, which nothing else has seen yet. */
  public static InferenceTopology leaveOut(InferenceTopology resource) {
    TopologySpec topology = resource.getSpec().topology();
    if ((topology.dump() != null || topology.gpus() != null)
        && Json.write(topology).length() > MAX_CACHED_LENGTH) {
      ObjectNode spec = Json.mapper().valueToTree(resource.getSpec());
      spec.withObjectProperty("topology").remove(List.of("dump", "gpus"));
      resource.setSpec(Json.mapper().convertValue(spec, InferenceTopologySpec.class));
    }
    return resource;
  }

  /** The whole spec of a cached resource. Ends in a conflict if the resource has changed. */
  public static InferenceTopologySpec specOf(InferenceTopology resource, Cluster cluster) {
    TopologySpec topology = resource.getSpec().topology();
    if (Stream.of(
            topology.gpus(),
            topology.preset(),
            topology.dump(),
            topology.nodeTopologies(),
            topology.discover())
        .anyMatch(Objects::nonNull)) {
      return resource.getSpec();
    }
    InferenceTopology live = cluster.client().resource(resource).get();
    if (live == null
        || !live.getMetadata().getUid().equals(resource.getMetadata().getUid())
        || !live.getMetadata().getGeneration().equals(resource.getMetadata().getGeneration())) {
      throw new KubernetesClientException(
          "the resource has changed", HttpURLConnection.HTTP_CONFLICT, null);
    }
    return live.getSpec();
  }
}
