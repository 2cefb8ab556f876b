package dev.rankwire.plan;

import static dev.rankwire.hardware.Distance.NODE;
import static dev.rankwire.hardware.Distance.PIX;
import static dev.rankwire.hardware.LinkLayer.Ethernet;
import static dev.rankwire.hardware.LinkLayer.InfiniBand;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.Refusal;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlannerTest {
  /** GPU0 is beside mlx5_0, 1 and 2; GPU1 is beside mlx5_3. */
  private static Machine crowded(List<Nic> nics) {
    return Machines.of(2, nics, (g, n) -> g == n / 3 ? PIX : NODE);
  }

  private static Nic up(int n, LinkLayer layer, int gbps, int bus) {
    return new Nic("mlx5_" + n, 1, layer, gbps, new PciAddress(0, bus, 0, n % 8), null, false);
  }

  private static Nic down(int n, LinkLayer layer, int bus) {
    return new Nic("mlx5_" + n, 1, layer, null, new PciAddress(0, bus, 0, n % 8), null, true);
  }

  private static NicFilter include(String... names) {
    return new NicFilter(List.of(names), List.of(), Set.of());
  }

  private static NicFilter exclude(String... names) {
    return new NicFilter(List.of(), List.of(names), Set.of());
  }

  private static String plan(Machine machine, NicFilter filter) {
    try {
      return Machines.names(Planner.plan(machine, filter)).toString();
    } catch (Refusal refusal) {
      return refusal.finding().toString();
    }
  }

  @Test
  void ambiguityNamesTheCandidatesAndEitherFilterSettlesIt() {
    Machine machine = crowded(Machines.nics(4));
    assertThat(plan(machine, NicFilter.NONE))
        .startsWith("AmbiguousNics")
        .contains("mlx5_0, mlx5_1, mlx5_2 for GPU0", "ibstat", "nicDetails")
        .endsWith("includeNics: [<mlx5_0 or mlx5_1 or mlx5_2>, mlx5_3]");
    assertThat(plan(machine, include("mlx5_2", "*3"))).isEqualTo("[[mlx5_2], [mlx5_3]]");
    assertThat(plan(machine, exclude("?lx*_0", "mlx5_2*", "mlx5_", "mlx5.1")))
        .isEqualTo("[[mlx5_1], [mlx5_3]]");
  }

  @Test
  void includingUnevenSharesIsWarnedOfUnlessALossMadeThem() {
    assertThat(Planner.plan(crowded(Machines.nics(4)), include("*")).warnings())
        .singleElement()
        .asString()
        .contains("AmbiguousNics", "mlx5_0, mlx5_1, mlx5_2 for GPU0");
    Machine pairs = Machines.of(2, Machines.nics(4), (g, n) -> g == n / 2 ? PIX : NODE);
    NicFilter oneLost = new NicFilter(List.of("*"), List.of(), Set.of("mlx5_0"));
    assertThat(Planner.plan(pairs, oneLost).warnings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"4, 4, false", "4, 5, true", "1, 2, false", "1, 3, true"})
  void manyDevicesBesideAGpuAreVirtualFunctions(int gpusWithNics, int each, boolean ambiguous) {
    List<Nic> nics = Machines.nics(gpusWithNics * each);
    Machine machine = Machines.of(4, nics, (g, n) -> g == n / each ? PIX : NODE);
    assertThat(plan(machine, NicFilter.NONE))
        .contains(ambiguous ? "AmbiguousNics: so many devices" : "[[mlx5_0");
  }

  @ParameterizedTest
  @CsvSource({
    "mlx5_4, mlx5_bond_0, true",
    "mlx5_ib0, mlx5_eth0, true",
    "ibp14s0, rocep9s0f1, true",
    "irdma0, mlx5_0, true",
    "mlx5_bond_1, mlx5_bond_2, false",
    "rocep1s0f0, roceP2p1s0, false",
    "ibs2, ibp14s0f1, false",
    "rail_a, rail_b, false"
  })
  void unlikeNamesAreAmbiguousUntilTheNicsAreKnownToBeAlike(String a, String b, boolean unlike) {
    Machine named = Machines.of(4, List.of(Nic.named(a), Nic.named(b)), (g, n) -> NODE);
    assertThat(plan(named, NicFilter.NONE)).startsWith(unlike ? "AmbiguousNics" : "[[");
    List<Nic> known =
        Stream.of(a, b).map(name -> new Nic(name, 1, Ethernet, 200, null, null, false)).toList();
    assertThat(plan(Machines.of(4, known, (g, n) -> NODE), NicFilter.NONE)).startsWith("[[");
  }

  @Test
  void everyUnusedNicHasItsReason() {
    List<Nic> nics =
        List.of(
            up(0, InfiniBand, 400, 1),
            up(1, Ethernet, 100, 2),
            down(2, InfiniBand, 3),
            up(3, InfiniBand, 400, 4),
            up(4, InfiniBand, 400, 5),
            up(5, InfiniBand, 400, 6),
            up(6, InfiniBand, 400, 7));
    NicFilter filter = new NicFilter(List.of(), List.of("mlx5_4"), Set.of("mlx5_5"));
    assertThat(Planner.plan(crowded(nics), filter).leftOut())
        .extracting(out -> out.nic().name() + ": " + out.why())
        .containsExactly(
            "mlx5_1: Ethernet at 100 Gb/s is not the node's main fabric",
            "mlx5_2: port is down",
            "mlx5_4: in excludeNics",
            "mlx5_5: the pod cannot open it",
            "mlx5_6: within PXB of no GPU");
  }

  @Test
  void uncabledPortsDoNotOutvoteTheFabric() {
    List<Nic> nics =
        List.of(
            up(0, InfiniBand, 200, 1),
            down(1, Ethernet, 1),
            up(2, Ethernet, 100, 2),
            down(3, Ethernet, 1));
    assertThat(plan(crowded(nics), NicFilter.NONE)).isEqualTo("[[mlx5_0], [mlx5_0]]");
  }

  @Test
  void portsLostUnevenlyAreNotAmbiguous() {
    List<Nic> nics =
        List.of(
            down(0, Ethernet, 1),
            up(1, Ethernet, 200, 1),
            up(2, Ethernet, 200, 2),
            up(3, Ethernet, 200, 2));
    assertThat(plan(Machines.of(2, nics, (g, n) -> g == n / 2 ? PIX : NODE), NicFilter.NONE))
        .isEqualTo("[[mlx5_1], [mlx5_2, mlx5_3]]");
  }

  @Test
  void loneSecondPortAmongUncabledOnesIsAmbiguous() {
    List<Nic> nics =
        IntStream.range(0, 8)
            .mapToObj(
                n ->
                    n % 2 == 0 || n == 1
                        ? up(n, InfiniBand, 200, n / 2)
                        : down(n, InfiniBand, n / 2))
            .toList();
    assertThat(plan(Machines.of(4, nics, (g, n) -> g == n / 2 ? PIX : NODE), NicFilter.NONE))
        .contains("AmbiguousNics", "mlx5_0, mlx5_1 for GPU0");
  }

  @Test
  void frontEndNicOfAFlatMachineDoesNotReplaceADeadFabric() {
    List<Nic> nics =
        List.of(down(0, InfiniBand, 1), down(1, InfiniBand, 2), up(2, Ethernet, 100, 3));
    Machine flat = Machines.of(2, nics, (g, n) -> NODE);
    assertThat(plan(flat, NicFilter.NONE)).startsWith("AmbiguousNics").contains("port is down");
    assertThat(plan(flat, include("mlx5_2"))).isEqualTo("[[mlx5_2], [mlx5_2]]");
  }

  @Test
  void pinsKeepTheirOrderAndAreNeverDroppedSilently() {
    Gpu gpu = new Gpu(null, null, new Gpu.Pinned(List.of("mlx5_2", "mlx5_0", "mlx5_1")));
    Machine machine = new Machine(List.of(gpu), Machines.nics(3), null, null);
    assertThat(plan(machine, NicFilter.NONE)).isEqualTo("[[mlx5_2, mlx5_0, mlx5_1]]");
    assertThat(plan(machine, exclude("mlx5_0"))).isEqualTo("[[mlx5_2, mlx5_1]]");
    assertThat(Planner.plan(machine, exclude("mlx5_0")).warnings())
        .singleElement()
        .asString()
        .contains("UnusableNic", "mlx5_0 (in excludeNics)");
    assertThat(plan(machine, new NicFilter(List.of("mlx5_1"), List.of(), Set.of("mlx5_1"))))
        .contains("NoNics: GPU0", "mlx5_1 (the pod cannot open it)", "(not in includeNics)");
  }

  private static Machine pinnedOneToOne(int gpus) {
    List<Nic> nics = Machines.nics(gpus);
    return new Machine(
        nics.stream().map(n -> new Gpu(null, null, new Gpu.Pinned(List.of(n.name())))).toList(),
        nics,
        null,
        null);
  }

  @Test
  void podWithNicsOfItsOwnNeedsNoOtherGpusPins() {
    NicFilter filter = new NicFilter(List.of(), List.of(), Set.of("mlx5_0", "mlx5_2"));
    NodePlan plan = Planner.plan(pinnedOneToOne(4), filter, List.of(1, 2));
    assertThat(Machines.names(plan).subList(1, 3)).hasToString("[[mlx5_1], [mlx5_3]]");
    assertThat(plan.warnings()).singleElement().asString().contains("not used: mlx5_2 (the pod");
  }

  @Test
  void gpuWhoseNicHasNoGidMovesWithinThePlan() {
    GidChoice gids = new GidChoice(List.of("mlx5_1"), null, List.of());
    Machine withStorage = Machines.of(3, Machines.nics(4), (g, n) -> g.equals(n) ? PIX : NODE);
    for (Machine machine : List.of(pinnedOneToOne(3), withStorage)) {
      NodePlan plan = Planner.without(Planner.plan(machine, NicFilter.NONE), gids, List.of());
      assertThat(Machines.names(plan)).hasToString("[[mlx5_0], [mlx5_0], [mlx5_2]]");
      assertThat(Candidates.describe(plan.leftOut())).contains("mlx5_1 (no GID");
    }
  }

  @Test
  void refusesWhatCannotBePlanned() {
    Machine machine = crowded(Machines.nics(4));
    assertThat(plan(machine, include("mlx5_9"))).startsWith("UnknownNic").contains("mlx5_9");
    assertThat(plan(machine, include("ib*"))).startsWith("NoNics");
    assertThat(plan(crowded(List.of()), NicFilter.NONE)).startsWith("NoNics");
    assertThat(plan(crowded(Machines.nics(129)), NicFilter.NONE)).startsWith("InputTooLarge");
    assertThat(plan(Machines.of(0, Machines.nics(1), (g, n) -> PIX), NicFilter.NONE))
        .startsWith("NoGpus");
    Machine unlinked = Machines.of(2, Machines.nics(2), (g, n) -> g.equals(n) ? PIX : null);
    assertThat(plan(unlinked, exclude("mlx5_1"))).startsWith("NoNics: GPU1");
  }
}
