package dev.rankwire.plan;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.Gid;
import dev.rankwire.hardware.RocePort;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the GID tables of a plan's RoCE NICs mean for one pod.
 *
 * @param dropped the NICs that the pod cannot send from; never all of them
 * @param index the GID index to give the libraries, in place of the declared one; null to let each
 *     library choose
 */
public record GidChoice(List<String> dropped, @Nullable Integer index, List<Finding> warnings) {

  /**
   * Finds the pod's own entries in the tables.
   *
   * @param ports those of the plan's NICs only: a storage NIC with an address is no substitute
   * @param addresses the pod's IP addresses
   * @param declared the resource's fabric.gidIndex
   */
  public static GidChoice of(
      List<RocePort> ports, Set<InetAddress> addresses, @Nullable Integer declared) {
    List<RocePort> usable = new ArrayList<>();
    List<String> lacking = new ArrayList<>();
    boolean othersShow = false;
    for (RocePort port : ports) {
      List<Gid> own = port.gids().stream().filter(gid -> isOwn(gid, addresses, declared)).toList();
      if (own.isEmpty()) {
        lacking.add(port.nic());
      } else {
        usable.add(new RocePort(port.nic(), own, port.mtu()));
        othersShow |= port.gids().stream().anyMatch(gid -> gid.routable() && !own.contains(gid));
      }
    }
    List<Finding> warnings = new ArrayList<>();
    if (!lacking.isEmpty()) {
      warnings.add(noAddress(lacking, !usable.isEmpty()));
    }
    if (usable.isEmpty()) {
      return new GidChoice(List.of(), declared, warnings);
    }
    boolean settled =
        declared == null
            ? !othersShow && !usable.stream().allMatch(GidChoice::hasOnlyIpv6)
            : usable.stream().allMatch(p -> p.gids().stream().anyMatch(g -> g.index() == declared));
    if (settled) {
      return new GidChoice(lacking, declared, warnings);
    }
    Optional<Integer> common = commonIndex(usable);
    if (common.isEmpty() && (othersShow || declared != null)) {
      warnings.add(noCommonIndex(usable, declared));
    }
    return new GidChoice(lacking, common.orElse(null), warnings);
  }

  /** A link-local entry works within one Ethernet segment, so it counts only if it is asked for. */
  private static boolean isOwn(Gid gid, Set<InetAddress> addresses, @Nullable Integer declared) {
    boolean askedFor = declared != null && gid.index() == declared;
    return addresses.contains(gid.address()) && (gid.routable() || askedFor);
  }

  /** The libraries look for IPv4, and some then settle for the link-local entry. */
  private static boolean hasOnlyIpv6(RocePort port) {
    return port.gids().stream().allMatch(GidChoice::isIpv6);
  }

  /** IPv4 first, as in the libraries. Two ends must use one family, so every NIC does. */
  private static Optional<Integer> commonIndex(List<RocePort> ports) {
    return candidates(ports.get(0)).stream()
        .filter(gid -> ports.stream().allMatch(port -> hasLike(port, gid)))
        .min(Comparator.comparing(GidChoice::isIpv6))
        .map(Gid::index);
  }

  private static boolean hasLike(RocePort port, Gid gid) {
    return candidates(port).stream()
        .anyMatch(other -> other.index() == gid.index() && isIpv6(other) == isIpv6(gid));
  }

  private static List<Gid> candidates(RocePort port) {
    return port.gids().stream().filter(gid -> gid.v2() && gid.routable()).toList();
  }

  private static boolean isIpv6(Gid gid) {
    return gid.address() instanceof Inet6Address;
  }

  private static Finding noAddress(List<String> nics, boolean dropped) {
    return new Finding(
        Reason.NoOwnGid,
        "no routable address of this pod is in the GID table of %s, %s. Give the pod an address on each RoCE NIC, with hostNetwork or a secondary network (macvlan, SR-IOV), and check that the port has one"
            .formatted(
                String.join(", ", nics),
                dropped ? "so the other NICs are used" : "so RDMA is likely to fail"));
  }

  private static Finding noCommonIndex(List<RocePort> ports, @Nullable Integer declared) {
    String indexes =
        ports.stream()
            .map(port -> port.nic() + " " + candidates(port).stream().map(Gid::index).toList())
            .collect(joining(", "));
    return new Finding(
        Reason.NoOwnGid,
        "%s, and no one index is this pod's RoCE v2 address on every NIC: %s. Each library will choose for itself, and may choose wrongly. Attach every pod to the same networks, or give each its own NICs with SR-IOV"
            .formatted(
                declared == null
                    ? "the GID tables also have addresses of the host or of other pods"
                    : "fabric.gidIndex " + declared + " is not this pod's on every NIC",
                indexes));
  }
}
