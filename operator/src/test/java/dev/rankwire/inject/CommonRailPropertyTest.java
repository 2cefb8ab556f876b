package dev.rankwire.inject;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.EngineLayout;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.Rank;
import dev.rankwire.support.Fixtures;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Before injection every rank may use every NIC of its node. Afterwards, on a fabric that is not
 * known to be routed, any two ranks must still have a rail in common, whichever GPUs their pods
 * got.
 */
class CommonRailPropertyTest {
  private static final List<String> LAUNCHES =
      List.of(
          "sglang serve --tp # --hicache-storage-backend mooncake",
          "sglang serve --tp # --dp # --enable-dp-attention --hicache-storage-backend mooncake",
          "sglang serve --tp # --disaggregation-mode decode --disaggregation-transfer-backend nixl",
          "sglang serve --tp # --disaggregation-mode prefill --disaggregation-ib-device $RANKWIRE_NICS",
          "sglang serve --tp $((2 * #)) --nnodes 2 --moe-a2a-backend deepep",
          "CUDA_VISIBLE_DEVICES=$((# - 1)) sglang serve --enable-mm-global-cache",
          "sglang serve --base-gpu-id $((# - 1))",
          "vllm serve m -tp # -pp 2 --distributed-executor-backend ray",
          "vllm serve m -dp # --connector nixl",
          "trtllm-serve m",
          "./start.sh");

  private final Random random = new Random(23);

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String topology() {
    if (random.nextInt(4) == 0) {
      return "preset: " + any(List.of("dgx-h100", "oci-h100", "gcp-a4"));
    }
    int nics = 2 + random.nextInt(15);
    return IntStream.range(0, 8)
        .mapToObj(gpu -> "{nics: [n%d, n%d]}".formatted(gpu * nics / 8, (2 * gpu + 1) * nics / 16))
        .collect(joining(", ", "gpus: [", "]"));
  }

  /** For each library, the NICs that each rank of a pod on random GPUs may use. */
  private void addRanks(Settings settings, Map<String, List<Set<String>>> byLibrary) {
    int gpus = 1 << random.nextInt(4);
    List<Integer> own = new ArrayList<>(IntStream.range(0, 8).boxed().toList());
    Collections.shuffle(own, random);
    EngineContainer container =
        new EngineContainer(
            "engine",
            any(List.of("", "sglang:v0.5.5", "sglang:v0.5.9")),
            List.of("sh", "-c"),
            List.of(any(LAUNCHES).replace("#", String.valueOf(gpus))),
            List.of(),
            false,
            new EngineContainer.Devices(
                new EngineContainer.GpuRequest(Vendor.NVIDIA, gpus), false, false, true, false),
            List.of());
    EngineLayout engine = settings.layOut(container, settings.nodeTypes());
    NodePlan node = settings.nodeTypes().get(0).plan();
    PodPlan plan =
        random.nextInt(8) == 0 ? engine.forEveryPod(node) : engine.on(node, own.subList(0, gpus));
    Map<String, String> env = new EnginePlan(engine, plan, true).env();
    for (Rank rank : plan.layout().ranks()) {
      Map<String, String> lists = new HashMap<>();
      lists.put("UCX", env.get("UCX_NET_DEVICES"));
      lists.put("NCCL", env.get("NCCL_IB_HCA"));
      String deviceName = Json.parse(env.get("RANKWIRE_DEVICE_NAME")).orElseThrow().asText();
      lists.put("store", entry(env.getOrDefault("MOONCAKE_DEVICE", deviceName), rank.deviceKey()));
      lists.put(
          "transfer",
          entry(env.getOrDefault("RANKWIRE_GPU_DEVICES", env.get("RANKWIRE_NICS")), rank.gpu()));
      lists.forEach(
          (library, list) ->
              byLibrary
                  .computeIfAbsent(library, unused -> new ArrayList<>())
                  .add(Set.of(list.replaceAll("=|:1", "").split(","))));
    }
  }

  private static String entry(String listOrMap, int key) {
    return listOrMap.startsWith("{")
        ? Json.parse(listOrMap).orElseThrow().get(String.valueOf(key)).asText()
        : listOrMap;
  }

  @Test
  void anyTwoRanksKeepARailInCommon() {
    Set<String> narrowedWhereAllowed = new HashSet<>();
    for (int i = 0; i < 300; i++) {
      String rails = any(List.of("", "rails: Routed", "rails: Isolated"));
      String spec =
          "{targetRef: {name: m}, topology: {%s}, fabric: {%s}, mooncake: {nicScope: %s}}"
              .formatted(topology(), rails, any(List.of("GPU", "Pod")));
      Settings settings =
          Settings.resolve(
              "m", Resources.withDefaults(Fixtures.yaml(spec), "m"), name -> Optional.empty());
      Map<String, List<Set<String>>> byLibrary = new HashMap<>();
      for (int pod = 0; pod < 3; pod++) {
        addRanks(settings, byLibrary);
      }
      byLibrary.forEach(
          (library, ranks) -> {
            boolean cutOff =
                ranks.stream()
                    .anyMatch(
                        one -> ranks.stream().anyMatch(other -> Collections.disjoint(one, other)));
            if (rails.contains("Isolated")
                || (rails.isEmpty() && Set.of("UCX", "NCCL").contains(library))) {
              assertThat(cutOff).as("%s under %s", library, spec).isFalse();
            } else if (cutOff) {
              narrowedWhereAllowed.add(library);
            }
          });
    }
    // The same pods do lose their common rail where that is allowed, so the check can fail.
    assertThat(narrowedWhereAllowed).containsExactlyInAnyOrder("UCX", "NCCL", "store", "transfer");
  }
}
