package dev.rankwire.plan;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Nic;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A sign that some of a set of NICs are not compute NICs.
 *
 * @param suspects the groups of NICs among which the user must choose
 */
record Doubt(String why, List<List<Nic>> suspects) {
  /** AWS P5 has four. More than that are virtual functions of a few ports. */
  private static final int MOST_NICS_A_GPU = 4;

  /** Where some GPUs have no NIC beside them: the two ports of one card. */
  private static final int MOST_NICS_A_FAVOURED_GPU = 2;

  /** GPUs that have the same nearest NICs. */
  private record Group(List<Nic> nics, List<Integer> gpus, boolean near) {
    double share() {
      return (double) nics.size() / gpus.size();
    }

    @Override
    public String toString() {
      return NicOrder.names(nics)
          + gpus.stream().map(index -> "GPU" + index).collect(joining(", ", " for ", ""));
    }
  }

  /** Any sign in how the NICs are spread over the GPUs, or in what they are. */
  static Optional<Doubt> any(List<Gpu> gpus, List<Nic> nics) {
    return uneven(gpus, nics).or(() -> tooMany(gpus, nics)).or(() -> mixed(gpus, nics));
  }

  /** Compute NICs come in equal numbers for each GPU. */
  static Optional<Doubt> uneven(List<Gpu> gpus, List<Nic> nics) {
    List<Group> groups = groups(gpus, nics);
    List<Double> shares = new ArrayList<>();
    groups.forEach(group -> shares.addAll(Collections.nCopies(group.gpus.size(), group.share())));
    Collections.sort(shares);
    return shares.isEmpty()
        ? Optional.empty()
        : above(
            shares.get((shares.size() - 1) / 2),
            groups,
            "some GPUs have more nearest NICs than the others");
  }

  private static Optional<Doubt> tooMany(List<Gpu> gpus, List<Nic> nics) {
    List<Group> groups = groups(gpus, nics);
    if (groups.stream().noneMatch(Group::near)) {
      return above(
          1,
          groups,
          "no NIC is within PXB of a GPU, and there are more equally near NICs than GPUs");
    }
    boolean everyGpuNear = groups.stream().mapToInt(g -> g.gpus.size()).sum() == gpus.size();
    return above(
        everyGpuNear ? MOST_NICS_A_GPU : MOST_NICS_A_FAVOURED_GPU,
        groups,
        "so many devices under one switch are likely to be virtual functions of a few ports");
  }

  /** Names are only a hint, so they count only while a link layer or a speed is unknown. */
  static Optional<Doubt> mixed(List<Gpu> gpus, List<Nic> nics) {
    List<Nic> offered =
        groups(gpus, nics).stream().flatMap(group -> group.nics.stream()).distinct().toList();
    if (NicKind.mixed(offered)) {
      String kinds =
          Candidates.describe(
              offered.stream()
                  .map(nic -> new NodePlan.LeftOut(nic, NicKind.of(nic).toString()))
                  .toList());
      return Optional.of(
          new Doubt("the nearest NICs are of several kinds: " + kinds, List.of(offered)));
    }
    if (lackFacts(offered) && offered.stream().map(Doubt::family).distinct().count() > 1) {
      return Optional.of(
          new Doubt(
              "the names of the nearest NICs suggest several kinds, such as a bond beside plain ports: "
                  + NicOrder.names(offered),
              List.of(offered)));
    }
    return Optional.empty();
  }

  /** A name without its numbers and its place on the bus: mlx_bond, mlx, bnxt_re, ib, roce. */
  private static String family(Nic nic) {
    String name = nic.name().replaceFirst("^(ib|roce|rdma|iw|opa)[Ppos]\\d.*", "$1");
    return Arrays.stream(name.split("[^A-Za-z]+"))
        .filter(w -> w.length() > 1)
        .collect(joining("_"));
  }

  private static boolean lackFacts(List<Nic> nics) {
    return nics.stream().anyMatch(nic -> nic.linkLayer() == null || nic.speedGbps() == null);
  }

  /** GPUs with no NIC within PXB take part only if no GPU has one. */
  private static List<Group> groups(List<Gpu> gpus, List<Nic> nics) {
    List<GpuPlan> nearest = Nearest.of(gpus, nics);
    boolean anyNear = nearest.stream().anyMatch(Nearest::isNear);
    Map<List<Nic>, Group> groups = new LinkedHashMap<>();
    for (GpuPlan gpu : nearest) {
      if (anyNear ? Nearest.isNear(gpu) : !gpu.nics().isEmpty()) {
        groups
            .computeIfAbsent(gpu.nics(), set -> new Group(set, new ArrayList<>(), anyNear))
            .gpus
            .add(gpu.index());
      }
    }
    return List.copyOf(groups.values());
  }

  private static Optional<Doubt> above(double share, List<Group> groups, String why) {
    List<Group> crowded = groups.stream().filter(group -> group.share() > share).toList();
    return crowded.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Doubt(
                why + ": " + crowded.stream().map(Group::toString).collect(joining("; ")),
                crowded.stream().map(Group::nics).toList()));
  }

  /**
   * The line to edit has a placeholder for each choice, so that it is refused if pasted as it is.
   */
  Refusal refusal(List<Nic> nics) {
    Stream<String> sure =
        nics.stream()
            .filter(nic -> suspects.stream().noneMatch(group -> group.contains(nic)))
            .map(Nic::name);
    Stream<String> choices =
        suspects.stream()
            .map(group -> group.stream().map(Nic::name).collect(joining(" or ", "<", ">")));
    return new Refusal(
        Reason.AmbiguousNics,
        why
            + ". Some may be for storage or management. "
            + (lackFacts(nics)
                ? "Add the output of ibstat to the dump, which shows link layers and speeds, or give"
                    + " them in nicDetails. Or add"
                : "Add")
            + " this line to the topology, with only the compute NICs in place of each <...>:"
            + Stream.concat(choices, sure).collect(joining(", ", " includeNics: [", "]")));
  }
}
