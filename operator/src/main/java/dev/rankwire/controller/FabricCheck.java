package dev.rankwire.controller;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Compares what the pods of one resource report of their NICs, to see that they can reach each
 * other.
 */
final class FabricCheck {
  /**
   * Real pods have a handful of distinct links; reports are untrusted, and each pair is compared.
   */
  private static final int MAX_DISTINCT = 256;

  private FabricCheck() {}

  /** At most one finding of each kind, for the first pair of pods that shows it. */
  static List<Finding> mismatches(List<PodState> pods, boolean isolatedRails) {
    Map<PodReports.Links, PodState> distinct = new LinkedHashMap<>();
    pods.forEach(pod -> distinct.putIfAbsent(pod.reports().links(), pod));
    List<PodState> examples = distinct.values().stream().limit(MAX_DISTINCT).toList();
    return Stream.of(
            firstPair(
                examples,
                "link layer",
                PodReports.Links::linkLayers,
                FabricCheck::differ,
                "RDMA does not cross between InfiniBand and Ethernet; keep the pods on one fabric, or leave the other out with excludeNics"),
            firstPair(
                examples,
                "MTU",
                PodReports.Links::mtus,
                FabricCheck::differ,
                "a transfer can fail or stall unless both ends use the smaller; give every fabric port the same MTU"),
            firstPair(
                examples,
                "rail",
                PodReports.Links::rails,
                (one, other) -> isolatedRails && Collections.disjoint(one, other),
                "the rails are isolated, so they cannot reach each other; give each pod a NIC on every rail"))
        .flatMap(Optional::stream)
        .toList();
  }

  private static boolean differ(Set<?> one, Set<?> other) {
    return !one.equals(other);
  }

  private static Optional<Finding> firstPair(
      List<PodState> pods,
      String what,
      Function<PodReports.Links, Set<?>> field,
      BiPredicate<Set<?>, Set<?>> clash,
      String advice) {
    List<PodState> known =
        pods.stream().filter(pod -> !field.apply(pod.reports().links()).isEmpty()).toList();
    Function<PodState, String> describe =
        pod ->
            "pod "
                + pod.name()
                + " has "
                + PodSummary.list(
                    what,
                    field.apply(pod.reports().links()).stream()
                        .sorted()
                        .map(Object::toString)
                        .toList());
    for (int i = 0; i < known.size(); i++) {
      for (PodState other : known.subList(i + 1, known.size())) {
        if (clash.test(
            field.apply(known.get(i).reports().links()), field.apply(other.reports().links()))) {
          return Optional.of(
              new Finding(
                  Reason.FabricMismatch,
                  describe.apply(known.get(i)) + " and " + describe.apply(other) + ": " + advice));
        }
      }
    }
    return Optional.empty();
  }
}
