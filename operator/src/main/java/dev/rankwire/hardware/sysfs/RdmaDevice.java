package dev.rankwire.hardware.sysfs;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Nic;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An entry of /sys/class/infiniband.
 *
 * @param function the PCI function or sub-function behind it
 * @param opens whether this process can open its verbs node
 */
record RdmaDevice(String name, Path folder, Path function, boolean opens) {
  private static final String AMAZON = "0x1d0f";
  private static final int ACTIVE = 4;
  private static final int NVSWITCH_BRIDGE_GBPS = 100;

  static List<RdmaDevice> list(Path root) {
    Set<String> open = new HashSet<>();
    Path verbs = root.resolve("sys/class/infiniband_verbs");
    for (String node : Sysfs.names(verbs)) {
      if (opens(root.resolve("dev/infiniband").resolve(node))) {
        open.add(Sysfs.text(verbs.resolve(node).resolve("ibdev")));
      }
    }
    List<RdmaDevice> devices = new ArrayList<>();
    Path all = root.resolve("sys/class/infiniband");
    for (String name : Sysfs.names(all)) {
      Path folder = all.resolve(name);
      devices.add(
          new RdmaDevice(
              name, folder, Sysfs.target(folder.resolve("device")), open.contains(name)));
    }
    // Not every function of such a card has the mark.
    List<Path> bridges =
        devices.stream()
            .filter(RdmaDevice::managesNvSwitches)
            .map(device -> firstOfCard(device.function))
            .toList();
    devices.removeIf(device -> bridges.contains(firstOfCard(device.function)));
    return devices;
  }

  /**
   * How many physical NICs are hidden by RDMA's exclusive namespace mode, in which a pod sees only
   * the NICs that were moved into it. The kernel lists the verbs nodes of every namespace.
   */
  static int countHidden(Path root) {
    List<String> visible = Sysfs.names(root.resolve("sys/class/infiniband"));
    Path verbs = root.resolve("sys/class/infiniband_verbs");
    int hidden = 0;
    for (String node : Sysfs.names(verbs)) {
      String name = Sysfs.text(verbs.resolve(node + "/ibdev"));
      if (!name.isEmpty()
          && !visible.contains(name)
          && !Files.exists(verbs.resolve(node + "/device/physfn"))) {
        hidden++;
      }
    }
    return hidden;
  }

  private static Path firstOfCard(Path function) {
    return function.resolveSibling(Sysfs.name(function).replaceFirst("[.][0-7]$", ".0"));
  }

  /**
   * HGX B200 and later boards reach their NVSwitches through InfiniBand ports that are up but lead
   * to no other node. Only the product data tells, which is slow to read and open to root alone.
   */
  private boolean managesNvSwitches() {
    Nic nic = toNic(null);
    return nic.linkLayer() == LinkLayer.InfiniBand
        && requireNonNullElse(nic.speedGbps(), 0) <= NVSWITCH_BRIDGE_GBPS
        && Sysfs.text(function.resolve("vpd")).contains("SMDL=SW_MNG");
  }

  /** A node can exist and still be denied, by the device cgroup or the RDMA namespace. */
  private static boolean opens(Path node) {
    try {
      new FileInputStream(node.toFile()).close();
      return true;
    } catch (IOException denied) {
      return false;
    }
  }

  /**
   * The function with the physical RDMA device, if this is a virtual function and the host can see
   * that. A bonded card has one such device for all its ports, on its first function.
   */
  Optional<Path> parent() {
    Path link = function.resolve("physfn");
    if (!Files.exists(link)) {
      return Optional.empty();
    }
    Path physical = Sysfs.target(link);
    return Optional.of(
        Sysfs.names(physical.resolve("infiniband")).isEmpty() ? firstOfCard(physical) : physical);
  }

  boolean hasVirtualFunctions() {
    return requireNonNullElse(Sysfs.number(Sysfs.text(function.resolve("sriov_numvfs"))), 0) > 0;
  }

  /** Described by its first active port, or else by port 1. */
  Nic toNic(@Nullable PciPlace place) {
    int port = 1;
    boolean down = true;
    for (String candidate : Sysfs.names(folder.resolve("ports"))) {
      Integer state = Sysfs.number(Sysfs.text(folder.resolve("ports/" + candidate + "/state")));
      if (down && state != null && state >= ACTIVE) {
        port = Integer.parseInt(candidate);
        down = false;
      }
    }
    Path attributes = folder.resolve("ports/" + port);
    LinkLayer layer =
        switch (Sysfs.text(attributes.resolve("link_layer"))) {
          case "InfiniBand" -> LinkLayer.InfiniBand;
          case "Ethernet" -> LinkLayer.Ethernet;
          default -> Sysfs.text(function.resolve("vendor")).equals(AMAZON) ? LinkLayer.EFA : null;
        };
    // The rate of a port that is down is a placeholder.
    Integer rate = down ? null : Sysfs.number(Sysfs.text(attributes.resolve("rate")));
    return new Nic(
        name,
        port,
        layer,
        rate == null || rate == 0 ? null : rate,
        place == null ? null : place.address(),
        place == null ? null : place.numa(),
        down);
  }
}
