package dev.rankwire.kube;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import java.util.List;
import java.util.Optional;

/**
 * What every replica of the operator knows of the cluster, leader or not. It can lag behind the API
 * server by a moment. The resources are shared, so callers must not change them.
 */
public interface ClusterCache {
  /** In every watched namespace, those that are being deleted included. */
  List<InferenceTopology> resources();

  List<InferenceTopology> resourcesIn(String namespace);

  /** Those whose targetRef names this workload. */
  List<InferenceTopology> resourcesFor(Target target);

  Optional<NodeTopology> nodeTopology(String name);

  /** Asks the API server for a workload that is not cached, and throws if that fails. */
  Optional<Workload> workload(Target target);

  /**
   * Calls {@code listener} after a resource is created, changed or deleted, status included. It
   * must return quickly.
   */
  void onResourceChange(Runnable listener);
}
