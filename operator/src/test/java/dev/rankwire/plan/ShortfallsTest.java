package dev.rankwire.plan;

import static dev.rankwire.hardware.Distance.NODE;
import static dev.rankwire.hardware.Distance.PIX;
import static dev.rankwire.hardware.Distance.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.Finding;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShortfallsTest {
  private static List<Finding> warnings(Machine machine, String... excluded) {
    return Planner.plan(machine, new NicFilter(List.of(), List.of(excluded), Set.of())).warnings();
  }

  /** GPU0 is beside mlx5_0, which GPU1 must share unless it gets mlx5_1. */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          its port is down       | PIX  | InfiniBand | 10  | true  |        | [DistantNic, SharedNic]
          its link is degraded   | PIX  | InfiniBand | 200 | false |        | [DistantNic, SharedNic]
          the user excluded it   | PIX  | InfiniBand | 400 | false | mlx5_1 | [DistantNic]
          it is for management   | PIX  | InfiniBand | 40  | false |        | []
          it is another fabric's | PIX  | Ethernet   | 200 | false |        | []
          it is no nearer        | NODE | InfiniBand | 400 | false |        | []
          """)
  void warnsOnlyOfANicThatWouldDoBetter(
      String name,
      Distance distance,
      LinkLayer layer,
      int gbps,
      boolean down,
      String excluded,
      String reasons) {
    List<Nic> nics =
        List.of(
            new Nic("mlx5_0", 1, LinkLayer.InfiniBand, 400, null, null, false),
            new Nic("mlx5_1", 1, layer, gbps, null, null, down));
    Machine machine = Machines.of(2, nics, (g, n) -> !g.equals(n) ? NODE : g == 0 ? PIX : distance);
    List<Finding> warnings = excluded == null ? warnings(machine) : warnings(machine, excluded);
    assertThat(warnings.stream().map(Finding::reason).toList()).hasToString(reasons);
    assertThat(warnings).allMatch(warning -> warning.message().contains("left out: mlx5_1 ("));
  }

  @Test
  void machineWithNoNicBesideAGpuIsWarnedOfOnlyWhenASocketLosesItsOwn() {
    Machine flat = Machines.of(4, Machines.nics(4), (g, n) -> g / 2 == n / 2 ? NODE : SYS);
    assertThat(warnings(flat)).isEmpty();
    assertThat(warnings(flat, "mlx5_0", "mlx5_2")).isEmpty();
    assertThat(warnings(flat, "mlx5_0", "mlx5_1"))
        .singleElement()
        .asString()
        .contains("DistantNic", "GPU0 (SYS), GPU1 (SYS)", "mlx5_0, mlx5_1 (in excludeNics)");
  }
}
