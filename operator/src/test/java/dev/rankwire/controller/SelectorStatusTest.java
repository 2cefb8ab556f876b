package dev.rankwire.controller;

import static dev.rankwire.controller.Examples.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.admission.Standing;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.inject.SplitPod;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import dev.rankwire.topology.NodeFacts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectorStatusTest {
  private static final WrapperSource WRAPPER = new WrapperSource.Pod("image");

  private static InferenceTopology resource(String spec) {
    return Examples.resource(Fixtures.selector("s", "app: m", spec));
  }

  private static SelectedPods judged(InferenceTopology resource, List<ObjectNode> pods) {
    SelectedPods selected =
        new SelectedPods(
            Examples.settings(resource),
            WRAPPER,
            node ->
                Optional.of(
                    new NodeFacts(node, Map.of(), Map.of(Vendor.NVIDIA, Integer.valueOf(node)))));
    pods.forEach(selected::add);
    return selected;
  }

  /**
   * A number is the GPUs of a pod that was injected under an empty spec, or with ! before it was
   * not.
   */
  private static List<ObjectNode> pods(String described) {
    List<ObjectNode> pods = new ArrayList<>();
    for (String word : described.isEmpty() ? new String[0] : described.split(" ", -1)) {
      int gpus = Integer.parseInt(word.replace("!", ""));
      ObjectNode pod = Fixtures.pod("p" + pods.size(), "m", gpus, gpus);
      SplitPod split = new SplitPod(pod);
      pods.add(
          word.startsWith("!")
              ? pod
              : split.injected(
                  "s", split.injection(Examples.settings(resource("")), WRAPPER).additions()));
    }
    return pods;
  }

  /**
   * The empty spec is in force. The counts are matched, up to date, outdated, refused and
   * unreported.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ''    | ''                                  | InForce     | True Injected              | False NoPods               | 0 0 0 0 0 | false
      8 2   | ''                                  | InForce     | True Injected              | True RolledOut             | 2 2 0 0 1 | false
      8 2   | ''                                  | Pending     | True Injected              | True RolledOut             | 2 2 0 0 1 | false
      8     | ''                                  | Unavailable | False AdmissionUnavailable | False AdmissionUnavailable | 1 1 0 0 0 | false
      8 !8  | ''                                  | InForce     | False PodsNotInjected      | False PodsOutdated         | 2 1 1 0 0 | false
      8 !16 | ''                                  | InForce     | False TopologyMismatch     | False PodRefused           | 2 1 0 1 0 | false
      8 2   | fabric: {gidIndex: 3}               | InForce     | True Injected              | False PodsOutdated         | 2 0 2 0 1 | true
      8 2   | topology: {preset: dgx-h100, includeNics: ['mlx5_*'], excludeNics: [mlx5_1, mlx5_2, mlx5_7, mlx5_8]} | InForce | True Injected | False PodsOutdated | 2 1 1 0 1 | true
      8     | fabric: {gidIndex: 3}, mode: Preview | InForce    | False Preview              | False Preview              | 1 0 1 0 0 | false
      8     | topology: {gpus: [{nics: [ib0]}]}   | InForce     | False TopologyMismatch     | False TopologyMismatch     |           | false
      """)
  void judgesEachPodAgainstTheSpec(
      String described,
      String spec,
      String admission,
      String ready,
      String rolledOut,
      String counts,
      boolean applies) {
    InferenceTopology earlier = resource("");
    for (int reconciles = 0; reconciles < 2; reconciles++) {
      earlier.setStatus(
          SelectorStatus.of(
                  earlier, judged(earlier, List.of()), null, Map.of(), new Standing.InForce(), NOW)
              .build());
    }
    InferenceTopology resource = resource(spec);
    resource.setStatus(earlier.getStatus());
    List<ObjectNode> pods = pods(described);

    InferenceTopologyStatus status =
        SelectorStatus.of(
                resource,
                judged(resource, pods),
                judged(earlier, pods),
                Map.of(),
                Examples.standing(admission),
                NOW)
            .build();
    assertThat(Examples.condition(status, "Ready")).isEqualTo(ready);
    assertThat(Examples.condition(status, "RolledOut")).isEqualTo(rolledOut);
    assertThat(
            status.pods() == null ? null : status.pods().toString().replaceAll("\\D+", " ").strip())
        .isEqualTo(counts);
    assertThat(status.appliedSpec())
        .isEqualTo(StoredSettings.encode(Examples.settings(applies ? resource : earlier)));
  }

  /** Each node is named after its number of GPUs. The wrapper checks a pod of two by itself. */
  @ParameterizedTest
  @CsvSource({"8, 8, false", "8, 16, true", "2, 16, false"})
  void literalValuesAreComparedWithThePodsNode(String gpus, String node, boolean warns) {
    List<ObjectNode> pods = pods(gpus);
    pods.get(0).withObjectProperty("spec").put("nodeName", node);
    assertThat(judged(resource(""), pods).warnings())
        .filteredOn(warning -> warning.reason() == Reason.TopologyMismatch)
        .hasSize(warns ? 1 : 0);
  }

  @Test
  void theFirstSettingsAreStoredBeforeTheyCountAsInjected() {
    InferenceTopology resource = resource("");
    InferenceTopologyStatus status =
        SelectorStatus.of(
                resource, judged(resource, List.of()), null, Map.of(), new Standing.InForce(), NOW)
            .build();
    assertThat(status.appliedSpec()).isNotNull();
    assertThat(Examples.condition(status, "Injected")).isEqualTo("False RollingOut");
  }

  @Test
  void theStatusStaysSmallWhateverThePods() {
    InferenceTopology resource = resource("");
    List<ObjectNode> pods = pods("!8 ".repeat(40).strip());
    pods.forEach(
        pod -> pod.withObject("/spec/containers/0").put("name", Json.name(pod.path("metadata"))));
    InferenceTopologyStatus status =
        SelectorStatus.of(
                resource, judged(resource, pods), null, Map.of(), new Standing.InForce(), NOW)
            .build();
    assertThat(status.shapes()).hasSize(InferenceTopologyStatus.MAX_SHAPES);
    assertThat(status.conditions().get(1).message()).isEqualTo("40 pods of 40 shapes");
  }
}
