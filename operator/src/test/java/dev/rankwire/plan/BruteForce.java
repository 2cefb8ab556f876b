package dev.rankwire.plan;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Reason;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The planner's rules read literally, by trying every plan. Shares no code with the planner. */
final class BruteForce {
  private static final List<Distance> NEAREST_FIRST = List.of(Distance.values());

  private BruteForce() {}

  /** Each GPU's NIC names, or the reason for refusing. Every GPU must have a link to every NIC. */
  static Object plan(Machine machine, List<String> include, List<String> exclude) {
    List<Gpu> gpus = machine.gpus();
    List<Nic> nics = new ArrayList<>(machine.nics());
    nics.removeIf(n -> n.down() || exclude.contains(n.name()));
    nics.removeIf(n -> !include.isEmpty() && !include.contains(n.name()));
    if (nics.isEmpty()) {
      return Reason.NoNics;
    }
    if (include.isEmpty() && !narrow(gpus, nics)) {
      return Reason.AmbiguousNics;
    }
    nics.sort(Comparator.comparing(n -> Integer.parseInt(n.name().substring("mlx5_".length()))));
    if (nics.stream().allMatch(n -> n.pci() != null)) {
      nics.sort(Comparator.comparing(n -> n.pci().toString()));
    }
    int[] allowed = gpus.stream().mapToInt(g -> nearest(g, nics)).toArray();
    Best best = new Best();
    search(gpus, nics, allowed, new int[gpus.size()], 0, best);
    return Arrays.stream(best.plan)
        .mapToObj(mask -> bits(mask).mapToObj(i -> nics.get(i).name()).toList())
        .toList();
  }

  private static boolean narrow(List<Gpu> gpus, List<Nic> nics) {
    Map<String, Integer> totals = new HashMap<>();
    nics.forEach(n -> totals.merge(kind(n), requireNonNullElse(n.speedGbps(), 1), Integer::sum));
    nics.removeIf(n -> totals.get(kind(n)) < Collections.max(totals.values()));
    List<Gpu> voters = gpus.stream().filter(g -> near(g, nics)).toList();
    boolean anyNear = !voters.isEmpty();
    if (anyNear) {
      nics.removeIf(n -> gpus.stream().noneMatch(g -> near(g, List.of(n))));
    }
    List<Integer> sets = (anyNear ? voters : gpus).stream().map(g -> nearest(g, nics)).toList();
    int one = 5040; // divisible by any number of GPUs tried
    List<Integer> shares =
        sets.stream()
            .map(set -> one * Integer.bitCount(set) / Collections.frequency(sets, set))
            .sorted()
            .toList();
    int most = shares.get(shares.size() - 1);
    int union = sets.stream().reduce(0, (a, b) -> a | b);
    return most <= shares.get((shares.size() - 1) / 2)
        && most <= one * (!anyNear ? 1 : voters.size() < gpus.size() ? 2 : 4)
        && bits(union).mapToObj(i -> kind(nics.get(i))).distinct().count() == 1;
  }

  private static final class Best {
    int[] plan;
    int[] score;
  }

  private static void search(
      List<Gpu> gpus, List<Nic> nics, int[] allowed, int[] plan, int gpu, Best best) {
    if (gpu < plan.length) {
      for (int mask = allowed[gpu]; mask > 0; mask = (mask - 1) & allowed[gpu]) {
        plan[gpu] = mask;
        search(gpus, nics, allowed, plan, gpu + 1, best);
      }
      return;
    }
    int[] load = new int[nics.size()];
    int[] nearLoad = new int[nics.size()];
    int[] counts = new int[plan.length];
    int[] lists = new int[plan.length * nics.size()];
    int idle = 0;
    for (int mask : allowed) {
      idle |= mask;
    }
    for (int g = 0; g < plan.length; g++) {
      idle &= ~plan[g];
      for (int n = 0; n < nics.size(); n++) {
        if ((plan[g] >> n & 1) == 1) {
          load[n]++;
          nearLoad[n] += distance(gpus.get(g), nics.get(n)) <= 1 ? 1 : 0;
          lists[g * nics.size() + counts[g]++] = n + 1;
        }
      }
    }
    int[] score = new int[2 * load.length + counts.length + lists.length];
    int at = 0;
    for (int[] part : List.of(load, nearLoad, counts)) {
      Arrays.sort(part);
      for (int i = part.length - 1; i >= 0; i--) {
        score[at++] = part[i];
      }
    }
    System.arraycopy(lists, 0, score, at, lists.length);
    if (idle == 0 && (best.score == null || Arrays.compare(score, best.score) < 0)) {
      best.score = score;
      best.plan = plan.clone();
    }
  }

  private static IntStream bits(int mask) {
    return IntStream.range(0, 31).filter(i -> (mask >> i & 1) == 1);
  }

  private static String kind(Nic nic) {
    return nic.linkLayer() + "/" + nic.speedGbps();
  }

  private static int distance(Gpu gpu, Nic nic) {
    return NEAREST_FIRST.indexOf(((Gpu.Links) gpu.wiring()).distances().get(nic.name()));
  }

  private static boolean near(Gpu gpu, List<Nic> nics) {
    return nics.stream().anyMatch(n -> distance(gpu, n) <= 1);
  }

  private static int nearest(Gpu gpu, List<Nic> nics) {
    int best = nics.stream().mapToInt(n -> distance(gpu, n)).min().orElseThrow();
    return IntStream.range(0, nics.size())
        .filter(i -> distance(gpu, nics.get(i)) == best)
        .map(i -> 1 << i)
        .sum();
  }
}
