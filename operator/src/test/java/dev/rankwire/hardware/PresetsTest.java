package dev.rankwire.hardware;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.hardware.dump.Samples;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.Planner;
import dev.rankwire.topology.NodeType;
import dev.rankwire.topology.NodeTypes;
import java.io.File;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PresetsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      dgx-h100         | 0 3 4 5 6 9 10 11                              | PXB
      dgx-h200         | 0 3 4 5 6 9 10 11                              | PXB
      dgx-b200         | 4 7 8 9 10 13 14 15                            | PXB
      oci-h100         | 0,1 3,4 5,6 7,8 9,10 12,13 14,15 16,17         | PXB
      oci-a100         | 5,6 7,8 1,2 3,4 14,15 16,17 9,10 11,12         | PXB
      azure-nd-h100-v5 | ib0 ib1 ib2 ib3 ib4 ib5 ib6 ib7                | PIX
      gcp-a3-ultra     | 0 1 2 3 4 5 6 7                                |
      gcp-a4           | 0 1 2 3 4 5 6 7                                | PIX
      nebius-h100      | 4 5 6 7 0 1 2 3                                | PIX
      """)
  void plansAsPublished(String name, String pairing, Distance distance) throws IOException {
    NodeTopologySpec spec = new YAMLMapper().readValue("preset: " + name, NodeTopologySpec.class);
    NodeType site = NodeTypes.ofNodeTopology(name, spec);
    NodePlan plan = Planner.plan(site.machine(), site.filter());
    assertThat(Samples.pairing(plan).replace("mlx5_", "")).isEqualTo(pairing);
    assertThat(plan.gpus()).extracting(GpuPlan::distance).containsOnly(distance);
    assertThat(plan.warnings()).isEmpty();
    assertThat(Presets.yaml(name)).contains("https://", "  name: " + name + "\n");
  }

  @Test
  void everyFileIsListed() {
    assertThat(new File("src/main/resources/presets").list())
        .containsExactlyInAnyOrderElementsOf(
            Presets.names().stream().map(name -> name + ".yaml").toList());
  }

  @Test
  void anUnknownNameIsAnsweredWithTheKnownOnes() {
    assertThatThrownBy(() -> Presets.yaml("../dgx-h100"))
        .isInstanceOfSatisfying(
            Refusal.class, refusal -> assertThat(refusal.reason()).isEqualTo(Reason.UnknownPreset))
        .hasMessageContaining("dgx-b200, dgx-h100");
  }
}
