package dev.rankwire.hardware.sysfs;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.hardware.Gid;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.RocePort;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the GID tables and MTUs of RoCE NICs. */
public final class RocePorts {
  private static final String EMPTY_SLOT = "0000:0000:0000:0000:0000:0000:0000:0000";

  /** Older kernels show an empty slot as the default prefix with no interface id. */
  private static final String BARE_PREFIX = "fe80:0000:0000:0000:0000:0000:0000:0000";

  /**
   * A table has up to 1,024 slots. The kernel fills the lowest free one, and the libraries take the
   * first that suits them. So once the pod's own entry is found, this many empty slots end the
   * reading.
   */
  private static final int LONGEST_GAP = 32;

  /** What the kernel sets aside for headers in each frame (iboe_get_mtu). */
  private static final int HEADER_BYTES = 96;

  private static final int LARGEST_MTU = 4096;

  private RocePorts() {}

  /**
   * The ports of those NICs that speak RoCE and show a GID table.
   *
   * @param addresses the pod's IP addresses
   * @param declaredIndex a slot to read in any case
   */
  public static List<RocePort> read(
      Path root,
      Collection<Nic> nics,
      Set<InetAddress> addresses,
      @Nullable Integer declaredIndex) {
    List<RocePort> ports = new ArrayList<>();
    for (Nic nic : nics) {
      Path device = root.resolve("sys/class/infiniband").resolve(nic.name());
      Path port = device.resolve("ports/" + nic.port());
      // An iWARP device is on Ethernet too, but its one GID is no IP address.
      if (!Sysfs.text(port.resolve("link_layer")).equals("Ethernet")
          || Sysfs.text(device.resolve("node_type")).endsWith("RNIC")) {
        continue;
      }
      List<String> slots = Sysfs.names(port.resolve("gids"));
      if (!slots.isEmpty()) {
        List<Gid> gids = gids(port, slots, addresses, requireNonNullElse(declaredIndex, 0));
        ports.add(new RocePort(nic.name(), gids, mtu(root, device, port, gids, addresses)));
      }
    }
    return ports;
  }

  private static List<Gid> gids(
      Path port, List<String> slots, Set<InetAddress> addresses, int declaredIndex) {
    List<Gid> gids = new ArrayList<>();
    boolean foundOwn = false;
    int lastUsed = 0;
    for (String slot : slots) {
      int index = Integer.parseInt(slot);
      if (foundOwn && index > lastUsed + LONGEST_GAP && index != declaredIndex) {
        continue;
      }
      Optional<InetAddress> address = address(Sysfs.text(port.resolve("gids/" + slot)));
      if (address.isPresent()) {
        boolean v2 = Sysfs.text(port.resolve("gid_attrs/types/" + slot)).equals("RoCE v2");
        Gid gid = new Gid(index, address.get(), v2);
        gids.add(gid);
        foundOwn |= v2 && gid.routable() && addresses.contains(gid.address());
        lastUsed = index;
      }
    }
    return gids;
  }

  /** A GID of the form ::ffff:a.b.c.d gives an IPv4 address. */
  private static Optional<InetAddress> address(String gid) {
    if (gid.equals(EMPTY_SLOT) || gid.equals(BARE_PREFIX)) {
      return Optional.empty();
    }
    try {
      return Optional.of(InetAddress.getByAddress(HexFormat.of().parseHex(gid.replace(":", ""))));
    } catch (UnknownHostException | IllegalArgumentException unreadable) {
      return Optional.empty();
    }
  }

  /**
   * From the interfaces that carry the pod's addresses, or else from the port's own. The interface
   * of any other entry is no guide, since another pod's may be called net1 too.
   */
  private static @Nullable Integer mtu(
      Path root, Path device, Path port, List<Gid> gids, Set<InetAddress> addresses) {
    List<String> interfaces =
        gids.stream()
            .filter(gid -> addresses.contains(gid.address()))
            .map(gid -> Sysfs.text(port.resolve("gid_attrs/ndevs/" + gid.index())))
            .distinct()
            .toList();
    return (interfaces.isEmpty() ? Sysfs.names(device.resolve("device/net")) : interfaces)
        .stream()
            .map(name -> Sysfs.number(Sysfs.text(root.resolve("sys/class/net/" + name + "/mtu"))))
            .filter(bytes -> bytes != null && bytes > HEADER_BYTES)
            .map(bytes -> Math.min(LARGEST_MTU, Integer.highestOneBit(bytes - HEADER_BYTES)))
            .min(Integer::compare)
            .orElse(null);
  }
}
