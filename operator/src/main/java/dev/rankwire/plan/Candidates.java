package dev.rankwire.plan;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Nic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A node's NICs while they are narrowed down: which are still in, and why each other is out. */
final class Candidates {
  private final Map<String, Nic> byName = new LinkedHashMap<>();
  private final Map<String, String> out = new HashMap<>();
  private final List<Nic> lost = new ArrayList<>();

  /** Applies what the user and the host said; nothing is inferred yet. */
  Candidates(List<Nic> nics, NicFilter filter) {
    for (Nic nic : nics.stream().sorted(NicOrder.BY_NAME).toList()) {
      if (byName.put(nic.name(), nic) != null) {
        throw new Refusal(Reason.InvalidSpec, "the topology lists " + nic.name() + " twice");
      }
    }
    for (String name : filter.include()) {
      if (!Glob.hasWildcard(name) && !byName.containsKey(name)) {
        throw unknown("includeNics", name);
      }
    }
    for (Nic nic : byName.values()) {
      if (Glob.anyMatches(filter.exclude(), nic.name())) {
        leaveOut(nic, "in excludeNics");
      } else if (!filter.allows(nic.name())) {
        leaveOut(nic, "not in includeNics");
      } else if (nic.down() || filter.inaccessible().contains(nic.name())) {
        leaveOut(nic, nic.down() ? "port is down" : "the pod cannot open it");
        lost.add(nic);
      }
    }
  }

  List<Nic> all() {
    return List.copyOf(byName.values());
  }

  List<Nic> remaining() {
    return byName.values().stream().filter(this::isIn).toList();
  }

  /** NICs that the user allows but that are down or closed to the pod. */
  List<Nic> lost() {
    return lost;
  }

  boolean isIn(Nic nic) {
    return !out.containsKey(nic.name());
  }

  Optional<String> whyOut(Nic nic) {
    return Optional.ofNullable(out.get(nic.name()));
  }

  /** The first reason given for a NIC stands. */
  void leaveOut(Nic nic, String why) {
    out.putIfAbsent(nic.name(), why);
  }

  Nic named(String name) {
    Nic nic = byName.get(name);
    if (nic == null) {
      throw unknown("gpus[].nics", name);
    }
    return nic;
  }

  private Refusal unknown(String field, String name) {
    return new Refusal(
        Reason.UnknownNic,
        "%s names %s, which the node lacks. Correct or remove it; the node has: %s"
            .formatted(field, name, NicOrder.names(byName.values())));
  }

  /** Says why each of these NICs is out. */
  String explain(Collection<Nic> nics) {
    return describe(
        nics.stream()
            .flatMap(nic -> whyOut(nic).map(why -> new NodePlan.LeftOut(nic, why)).stream())
            .toList());
  }

  /** Reads "mlx5_0, mlx5_1 (port is down); mlx5_2 (in excludeNics)". */
  static String describe(List<NodePlan.LeftOut> leftOut) {
    Map<String, List<Nic>> byReason = new LinkedHashMap<>();
    for (NodePlan.LeftOut entry : leftOut) {
      byReason.computeIfAbsent(entry.why(), why -> new ArrayList<>()).add(entry.nic());
    }
    return byReason.isEmpty()
        ? "it lists none"
        : byReason.entrySet().stream()
            .map(group -> NicOrder.names(group.getValue()) + " (" + group.getKey() + ")")
            .collect(joining("; "));
  }
}
