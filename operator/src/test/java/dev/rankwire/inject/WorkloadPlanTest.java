package dev.rankwire.inject;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.cli.Cli;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Shell;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a resource and a container mean together, as {@code plan} prints it. */
class WorkloadPlanTest {
  private static final String LAUNCH = "python3 -m sglang.launch_server ";

  private static ObjectNode workload(int gpus, String container) {
    ObjectNode set = Fixtures.statefulSet("m", 1, gpus);
    Fixtures.engine(set).setAll(Fixtures.yaml("{" + container + "}"));
    return set;
  }

  private static String command(String flags) {
    return "command: [sh, -c, '" + LAUNCH + flags + "']";
  }

  private static Shell run(JsonNode... documents) {
    return Cli.run(Fixtures.stream(documents), "plan", "-f", "-", "-o", "json");
  }

  private static JsonNode plan(JsonNode... documents) {
    Shell result = run(documents);
    assertThat(result.status()).as(result.err()).isZero();
    return Fixtures.yaml(result.out());
  }

  private static String variable(JsonNode plan, String name) {
    return plan.path("env").path(name).asText().replace('"', '\'');
  }

  @ParameterizedTest
  @ValueSource(strings = {"--tp 8", "--tp 8 --nnodes 1"})
  void aPrivilegedEngineInOnePodUsesMoreGpusThanItIsAllotted(String flags) {
    JsonNode plan =
        plan(
            Fixtures.resource("m", 8),
            workload(1, command(flags) + ", securityContext: {privileged: true}"));
    assertThat(variable(plan, "RANKWIRE_NICS")).isEqualTo(Fixtures.DGX_NICS);
    assertThat(plan.path("ranks").findValuesAsText("pod")).containsOnly("0");
  }

  @Test
  void aPrivilegedEngineThatMaySpanPodsKeepsToItsAllotment() {
    JsonNode plan =
        plan(
            Fixtures.resource("m", 4),
            workload(2, command("--tp 4 --nnodes $N") + ", securityContext: {privileged: true}"));
    assertThat(variable(plan, "RANKWIRE_NICS")).isEqualTo("mlx5_0,mlx5_3");
  }

  @Test
  void visibleDevicesMayRunPastThePodsGpusWhenNoRankDoes() {
    String container = command("--tp 2") + ", env: [{name: CUDA_VISIBLE_DEVICES, value: '%s'}]";
    JsonNode plan = plan(Fixtures.resource("m", 2), workload(2, container.formatted("0,1,2,3")));
    assertThat(variable(plan, "RANKWIRE_GPU_DEVICES")).isEqualTo("{'0':'mlx5_0','1':'mlx5_3'}");
    assertThat(run(Fixtures.resource("m", 2), workload(2, container.formatted("1,2"))).err())
        .contains("InvalidLayout", "uses GPU 2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "nvidia.com/gpumem: 3000 | | false",
        "nvidia.com/mig-1g.10gb: 1 | | false",
        "example.com/fuse: 1 | | false",
        "nvidia.com/rdma-vf: 1 | | true",
        "cpu: 1 | , env: [{name: NVIDIA_MOFED, value: enabled}] | true"
      })
  void tellsRdmaAccessFromSharesOfAGpu(String limit, String more, boolean access) {
    String container =
        "resources: {limits: {nvidia.com/gpu: 8, " + limit + "}}" + (more == null ? "" : more);
    assertThat(
            plan(Fixtures.resource("m", 8), workload(8, container))
                .path("env")
                .has("UCX_NET_DEVICES"))
        .isEqualTo(access);
  }

  @Test
  void saysWhyTheWorkloadBesideAResourceIsNotItsTarget() {
    ObjectNode resource = Fixtures.resource("m", 8);
    assertThat(run(resource, Fixtures.deployment("m", 1, 8)).err())
        .contains("write targetRef.kind: Deployment");
    assertThat(run(resource, workload(8, "").put("kind", "Statefulset")).err())
        .contains("TargetNotFound");
    ObjectNode elsewhere = workload(8, "");
    elsewhere.withObject("/metadata").put("namespace", "a");
    resource.withObject("/metadata").put("namespace", "b");
    assertThat(run(resource, elsewhere).err()).contains("in another namespace");
  }

  @Test
  void aDeclaredEfaDeviceGetsNoVerbsList() {
    JsonNode plan = plan(Fixtures.resource("m", 1, "topology: {gpus: [{nics: [efa_0]}]}"));
    assertThat(plan.path("env").fieldNames())
        .toIterable()
        .contains("MOONCAKE_DEVICE")
        .doesNotContain("UCX_NET_DEVICES", "NCCL_IB_HCA");
  }

  @ParameterizedTest
  @CsvSource({"128, 0", "1024, 1"})
  void aValueThatLinuxWouldNotPassOnIsRefused(int ranks, int status) {
    String nic = "{nics: [" + "n".repeat(62) + "%d]}";
    Shell result =
        run(
            Fixtures.resource(
                "m",
                ranks,
                "mooncake: {nicScope: Pod}, topology: {gpus: ["
                    + nic.formatted(0)
                    + ", "
                    + nic.formatted(1)
                    + "]}"));
    assertThat(result.status()).isEqualTo(status);
    assertThat(result.err().startsWith("InputTooLarge")).isEqualTo(status == 1);
  }

  @ParameterizedTest
  @CsvSource({"242, 0", "243, 1"})
  void aDeploymentsNameMustFitItsReplicaSets(int length, int status) {
    String name = "d".repeat(length);
    ObjectNode resource =
        Fixtures.resource("m", 8, "targetRef: {kind: Deployment, name: " + name + "}");
    Shell result = run(resource, Fixtures.deployment(name, 1, 8));
    assertThat(result.status()).isEqualTo(status);
    assertThat(result.err().contains("shorter name")).isEqualTo(status == 1);
  }

  @Test
  void anAmdArchitectureNamesTheVendor() {
    JsonNode plan =
        plan(Fixtures.resource("m", 1, "topology: {architecture: gfx942, gpus: [{nics: [a]}]}"));
    assertThat(variable(plan, "UCC_TLS")).isEqualTo("rccl,ucp,self");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "excludeNics: [mlx5-1] | UnknownNic",
        "excludeNics: [mlx5_1, \"ib*\"] |",
        "nicDetails: [{name: mlx5_0, port: 2}] | UnusableNic"
      })
  void warnsOfAFieldThatWillNotDoWhatItSays(String field, String reason) {
    JsonNode plan = plan(Fixtures.resource("m", 8, "topology: {preset: dgx-h100, " + field + "}"));
    assertThat(plan.path("warnings").findValuesAsText("reason"))
        .isEqualTo(Stream.ofNullable(reason).toList());
  }

  @Test
  void aLinkLayerGivenForOneNicDoesNotMakeItAnotherKind() {
    String topology =
        """
        topology: {
          gpus: [{links: {a: PIX, b: SYS}}, {links: {b: PIX}}, {links: {c: PIX}}],
          nicDetails: [
            {name: a, speedGbps: 400, linkLayer: InfiniBand},
            {name: b, speedGbps: 400}, {name: c, speedGbps: 400}]}
        """;
    assertThat(variable(plan(Fixtures.resource("m", 3, topology)), "RANKWIRE_NICS"))
        .isEqualTo("a,b,c");
  }

  @Test
  void pinnedGpusTakeTheirNumaNodeFromTheirNics() {
    String spec =
        """
        mooncake: {nicScope: NUMA},
        topology: {
          gpus: [{nics: [a]}, {nics: [b]}, {nics: [c]}],
          nicDetails: [{name: a, numa: 0}, {name: b, numa: 0}, {name: c, numa: 1}]}
        """;
    assertThat(variable(plan(Fixtures.resource("m", 3, spec)), "MOONCAKE_DEVICE"))
        .isEqualTo("{'0':'a,b','1':'a,b','2':'c'}");
  }
}
