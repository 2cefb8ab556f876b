package dev.rankwire.exec;

import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.RocePort;
import dev.rankwire.hardware.sysfs.RocePorts;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.plan.GidChoice;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The container's addresses, and what the RoCE ports of its plan show of them. */
final class PodNetwork {
  private final Path root;
  private final @Nullable String address;
  private final Set<InetAddress> addresses;
  private List<RocePort> ports = List.of();
  private List<String> dropped = List.of();

  PodNetwork(Path root, Map<String, String> environment) {
    this.root = root;
    address = environment.get(WrappedContainer.ADDRESS_VARIABLE);
    addresses = ownAddresses();
  }

  private static Set<InetAddress> ownAddresses() {
    try {
      return NetworkInterface.networkInterfaces()
          .flatMap(NetworkInterface::inetAddresses)
          .collect(Collectors.toSet());
    } catch (SocketException noInterface) {
      return Set.of();
    }
  }

  /** Where other pods reach this one: the address given, else the only one that could be it. */
  @Nullable String address() {
    if (address != null && !address.isEmpty()) {
      return address;
    }
    List<InetAddress> candidates =
        addresses.stream()
            .filter(one -> !one.isLoopbackAddress() && !one.isLinkLocalAddress())
            .toList();
    return candidates.size() == 1 ? candidates.get(0).getHostAddress().split("%")[0] : null;
  }

  GidChoice choose(List<Nic> nics, @Nullable Integer declared) {
    ports = RocePorts.read(root, nics, addresses, declared);
    GidChoice choice = GidChoice.of(ports, addresses, declared);
    dropped = choice.dropped();
    return choice;
  }

  void readMtus(List<Nic> nics) {
    ports = RocePorts.read(root, nics, addresses, null);
  }

  List<String> dropped() {
    return dropped;
  }

  @Nullable Integer mtu(String nic) {
    return ports.stream()
        .filter(port -> port.nic().equals(nic))
        .findFirst()
        .map(RocePort::mtu)
        .orElse(null);
  }
}
