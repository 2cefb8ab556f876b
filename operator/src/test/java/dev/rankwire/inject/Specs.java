package dev.rankwire.inject;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Resources;
import dev.rankwire.support.Fixtures;
import java.util.Map;
import java.util.Optional;

/** Settings and pods for the tests of the pure functions. */
public final class Specs {
  private Specs() {}

  /** {@code fields} is YAML that replaces fields of a spec for a DGX H100. */
  public static Settings settings(String fields) {
    return settings(fields, Map.of());
  }

  public static Settings settings(String fields, Map<String, String> nodeTopologies) {
    ObjectNode spec = Fixtures.yaml("{targetRef: {name: a}, topology: {preset: dgx-h100}}");
    spec.setAll(Fixtures.yaml("{" + fields + "}"));
    return Settings.resolve(
        "a",
        Resources.withDefaults(spec, "test"),
        name ->
            Optional.ofNullable(nodeTopologies.get(name))
                .map(yaml -> Resources.nodeTopology(Fixtures.yaml(yaml), name)));
  }

  /** SGLang with a Mooncake store, one rank on each of its GPUs. */
  public static ObjectNode pod(int gpus) {
    return Fixtures.yaml(
        """
        metadata:
          labels: {app: a}
        spec:
          containers:
            - name: engine
              image: engine:1
              command: [python3, -m, sglang.launch_server]
              args: [--tp=%d, --enable-hierarchical-cache, --hicache-storage-backend=mooncake]
              env: [{name: MOONCAKE_MASTER, value: "master:50051"}]
              resources:
                limits: {nvidia.com/gpu: %1$d, rdma/ib: 1}
        """
            .formatted(gpus));
  }

  public static ObjectNode engine(JsonNode pod) {
    return (ObjectNode) pod.at("/spec/containers/0");
  }
}
