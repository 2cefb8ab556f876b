package dev.rankwire.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PlannerPropertyTest {
  @Test
  void equalsBruteForceAndIgnoresInputOrder() {
    Map<Object, Integer> outcomes = new HashMap<>();
    for (int seed = 0; seed < Integer.getInteger("rankwire.seeds", 6000); seed++) {
      Random random = new Random(seed * 7919L);
      Machine machine = machine(random);
      List<String> include = random.nextBoolean() ? some(machine, random, 0.9) : List.of();
      List<String> exclude = some(machine, random, 0.08);
      NicFilter filter = new NicFilter(include, exclude, Set.of());

      Object outcome = outcome(machine, filter);
      Object summary =
          outcome instanceof NodePlan plan ? Machines.names(plan) : ((Finding) outcome).reason();
      assertThat(summary).as("seed %d", seed).isEqualTo(BruteForce.plan(machine, include, exclude));
      outcomes.merge(summary instanceof Reason ? summary : include.isEmpty(), 1, Integer::sum);

      List<Nic> shuffled = new ArrayList<>(machine.nics());
      Collections.shuffle(shuffled, random);
      Object again = outcome(new Machine(machine.gpus(), shuffled, null, null), filter);
      if (outcome instanceof NodePlan plan) {
        NodePlan other = (NodePlan) again;
        assertThat(new NodePlan(machine, other.gpus(), other.leftOut(), other.warnings()))
            .isEqualTo(plan);
        Stream<Nic> used = plan.gpus().stream().flatMap(gpu -> gpu.nics().stream()).distinct();
        assertThat(Stream.concat(used, plan.leftOut().stream().map(NodePlan.LeftOut::nic)))
            .containsExactlyInAnyOrderElementsOf(machine.nics());
      } else {
        assertThat(again).isEqualTo(outcome);
      }
    }
    assertThat(outcomes)
        .hasSize(4)
        .allSatisfy((kind, count) -> assertThat(count).isGreaterThan(20));
  }

  /** Whatever part of the compute fabric is lost, no rank lands on a storage NIC. */
  @Test
  void losingComputeNicsNeverSelectsStorage() {
    int planned = 0;
    for (int seed = 0; seed < 2000; seed++) {
      Random random = new Random(seed * 7919L);
      LinkLayer storageLayer = random.nextBoolean() ? LinkLayer.InfiniBand : LinkLayer.Ethernet;
      int storageSpeed = 100 << random.nextInt(3);
      double loss = random.nextDouble() * 1.2;
      List<Nic> nics = new ArrayList<>();
      Set<String> closed = new HashSet<>();
      int working = 0;
      for (int n = 0; n < 8; n++) {
        boolean lost = random.nextDouble() < loss;
        boolean down = lost && random.nextBoolean();
        nics.add(new Nic("mlx5_" + n, 1, LinkLayer.InfiniBand, down ? 10 : 400, null, null, down));
        if (lost && !down) {
          closed.add("mlx5_" + n);
        }
        working += lost ? 0 : 1;
      }
      for (int n = 8; n < 12; n++) {
        nics.add(new Nic("mlx5_" + n, 1, storageLayer, storageSpeed, null, null, false));
      }
      Machine machine = Machines.of(8, nics, (g, n) -> g.equals(n) ? Distance.PXB : Distance.NODE);

      Object outcome = outcome(machine, new NicFilter(List.of(), List.of(), closed));
      if (working == 0) {
        assertThat(((Finding) outcome).reason()).isEqualTo(Reason.AmbiguousNics);
      } else {
        assertThat(outcome).as("seed %d", seed).isInstanceOf(NodePlan.class);
        assertThat(((NodePlan) outcome).gpus().stream().flatMap(g -> g.nics().stream()).distinct())
            .hasSize(working)
            .allMatch(nic -> nics.indexOf(nic) < 8 && !nic.down() && !closed.contains(nic.name()));
        planned++;
      }
    }
    assertThat(planned).isBetween(1000, 1900);
  }

  @Test
  void podsOwnNicsAreAllUsedAndNoGpuLosesTheOnesBesideIt() {
    NicFilter all = new NicFilter(List.of("*"), List.of(), Set.of());
    for (int seed = 0; seed < 2000; seed++) {
      Random random = new Random(seed * 7919L);
      Machine machine = machine(random);
      int first = random.nextInt(machine.gpus().size());
      List<Integer> owners =
          IntStream.range(0, machine.gpus().size())
              .filter(gpu -> gpu == first || random.nextBoolean())
              .boxed()
              .toList();
      List<GpuPlan> own =
          owners.stream().map(Planner.plan(machine, all, owners).gpus()::get).toList();
      assertThat(own.stream().flatMap(gpu -> gpu.nics().stream()).distinct())
          .as("seed %d", seed)
          .containsExactlyInAnyOrderElementsOf(machine.nics());
      for (GpuPlan gpu : own) {
        assertThat(gpu.gpu().isBeside(gpu.nicNames().get(0)))
            .as("seed %d", seed)
            .isEqualTo(machine.nics().stream().map(Nic::name).anyMatch(gpu.gpu()::isBeside));
      }
    }
  }

  private static Object outcome(Machine machine, NicFilter filter) {
    try {
      return Planner.plan(machine, filter);
    } catch (Refusal refusal) {
      return refusal.finding();
    }
  }

  private static List<String> some(Machine machine, Random random, double chance) {
    return machine.nics().stream()
        .map(Nic::name)
        .filter(n -> random.nextDouble() < chance)
        .toList();
  }

  private static Machine machine(Random random) {
    int gpus = 1 + random.nextInt(6);
    int count = 1 + random.nextInt(Math.min(7, 20 / gpus));
    int facts = random.nextInt(4);
    boolean addressed = random.nextBoolean();
    List<Nic> nics = new ArrayList<>();
    for (int n = 0; n < count; n++) {
      LinkLayer layer = facts < 2 ? null : List.of(LinkLayer.values()).get(random.nextInt(4) / 3);
      Integer speed = facts < 3 ? null : 200 << random.nextInt(2);
      PciAddress pci = addressed ? new PciAddress(0, random.nextInt(6), 0, 0) : null;
      nics.add(new Nic("mlx5_" + 3 * n, 1, layer, speed, pci, null, false));
    }
    int[] base = random.ints(gpus, 0, 4).toArray();
    double ties = 0.3 + 0.5 * random.nextDouble();
    return Machines.of(
        gpus,
        nics,
        (g, n) ->
            List.of(Distance.values())
                .get(random.nextDouble() < ties ? base[g] : random.nextInt(base[g] + 1, 5)));
  }
}
