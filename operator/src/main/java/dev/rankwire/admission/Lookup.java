package dev.rankwire.admission;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import java.util.List;
import java.util.Optional;

/** The operator's caches, which every replica keeps full. They may lag the API server. */
public interface Lookup {
  /** In all the namespaces that the operator serves. */
  List<InferenceTopology> resources();

  List<InferenceTopology> resourcesIn(String namespace);

  Optional<Workload> workload(Target target);

  Optional<NodeTopologySpec> nodeTopology(String name);
}
