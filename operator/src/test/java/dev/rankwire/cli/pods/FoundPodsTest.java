package dev.rankwire.cli.pods;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.support.Fixtures;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Pod templates are found by their shape, in kinds that Rankwire has never heard of. */
class FoundPodsTest {
  private static List<FoundPod> found(String spec) {
    ObjectNode object =
        Fixtures.yaml(
            "apiVersion: example.com/v1\nkind: Server\nmetadata: {name: s}\nspec:\n"
                + spec.indent(2));
    ObjectNode before = object.deepCopy();
    List<FoundPod> found = FoundPods.in(object);
    assertThat(object).isEqualTo(before);
    return found;
  }

  private static EngineContainer engine(FoundPod pod) {
    return pod.gpuEngines().get(0);
  }

  @Test
  void templatesAndBarePodSpecsAreNamedByWhatTellsThemApart() {
    List<FoundPod> pods =
        found(
            """
            front: {containers: [{name: a}]}
            pools:
              - name: fast
                leaderTemplate: {metadata: {labels: {role: lead}}, spec: {containers: [{name: b}]}}
                workerTemplate: {spec: {containers: [{name: c}], initContainers: [{image: d}]}}
            """);
    assertThat(pods)
        .extracting(FoundPod::part)
        .containsExactly("front", "fast/leader", "fast/worker");
    assertThat(pods.get(1).labels()).isEqualTo(Map.of("role", "lead"));
  }

  @Test
  void aLoneContainerTakesDevicesVariablesAndVolumesFromAroundIt() {
    EngineContainer engine =
        engine(
            found(
                    """
                    envs: [{name: TP, value: "2"}]
                    parts:
                      decode:
                        resources: {limits: {gpu: "4", gpuType: amd.com/gpu}}
                        extraPodSpec:
                          volumes: [{name: ib, hostPath: {path: /dev/infiniband}}]
                          mainContainer:
                            command: [vllm, serve]
                            env: [{name: TP, value: "4"}]
                            volumeMounts: [{name: ib, mountPath: /dev/infiniband}]
                    """)
                .get(0));
    assertThat(engine.devices().gpus()).isEqualTo(new EngineContainer.GpuRequest(Vendor.AMD, 4));
    assertThat(engine.devices().rdmaAccess()).isTrue();
    assertThat(engine.env())
        .extracting(EngineContainer.UserVariable::value)
        .containsExactly("2", "4");
  }

  @Test
  void patchesAreLaidOverTheTemplateThatTheyBelongTo() {
    List<FoundPod> pods =
        found(
            """
            bases:
              - name: base
                template:
                  spec:
                    containers:
                      - {name: e, command: [vllm, serve], args: [base], resources: {limits: {nvidia.com/gpu: 8}}}
            roles:
              - name: decode
                leaderWorkerGroup:
                  size: 3
                  workerPatch: {spec: {containers: [{name: e, args: [--headless]}]}}
                  templateRef:
                    name: base
                    patch: {spec: {containers: [{name: e, args: [--nnodes=$(MY_GROUP_SIZE)]}]}}
            """);
    assertThat(pods).extracting(FoundPod::part).containsExactly("leader", "worker");
    assertThat(engine(pods.get(0)).args()).containsExactly("--nnodes=$(MY_GROUP_SIZE)");
    assertThat(engine(pods.get(0)).env())
        .containsExactly(new EngineContainer.UserVariable("MY_GROUP_SIZE", "3"));
    assertThat(engine(pods.get(1)).args()).containsExactly("--headless");
    assertThat(engine(pods.get(1)).command()).containsExactly("vllm", "serve");
  }

  @Test
  void anObjectWithTooManyTemplatesIsRefused() {
    assertThatThrownBy(() -> found("pools:\n" + "  - {containers: [{name: a}]}\n".repeat(257)))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("at most 256");
  }
}
