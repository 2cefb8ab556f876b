package dev.rankwire.hardware.sysfs;

import dev.rankwire.hardware.PciAddress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes the /sys, /proc and /dev of made-up machines, laid out as the kernel does. */
public final class SysfsTree {
  public static final List<String> DGX_COMPUTE =
      Stream.of(0, 3, 4, 5, 6, 9, 10, 11).map(n -> "mlx5_" + n).toList();

  private final Path root;
  private final List<String> gpuNodes = new ArrayList<>();
  private final Map<String, String> verbsNodes = new HashMap<>();

  public SysfsTree(Path root) {
    this.root = root;
  }

  public Path root() {
    return root;
  }

  /** Eight rails, two dual-port storage cards, an Ethernet card, NVSwitches and a BMC. */
  public static SysfsTree dgxH100(Path root) {
    SysfsTree tree = new SysfsTree(root);
    int[] buses = {0x18, 0x40, 0x4f, 0x5e, 0x9a, 0xc0, 0xce, 0xdc};
    int[] minors = {2, 3, 0, 1, 6, 7, 4, 5};
    for (int i = 0; i < 8; i++) {
      int bus = buses[i];
      String card = path(at(bus - 3, 1, 0), at(bus - 2));
      tree.nvidiaGpu(
          String.join("/", card, at(bus - 1, 2, 0), at(bus + 1), at(bus + 2), at(bus + 3)),
          i / 4,
          minors[i]);
      tree.nic(
          DGX_COMPUTE.get(i), card + "/" + at(bus - 1) + "/" + at(bus), i / 4, "InfiniBand", 400);
    }
    for (int numa = 0; numa < 2; numa++) {
      int bus = numa == 0 ? 0x29 : 0xaa;
      String port = path(at(bus - 1, 1, 0)) + "/";
      tree.nic("mlx5_" + (1 + 6 * numa), port + at(bus), numa, "InfiniBand", 400);
      tree.nic("mlx5_" + (2 + 6 * numa), port + at(bus, 0, 1), numa, "Ethernet", 200);
      tree.nic("irdma" + numa, path(at(0x81, 1, 0), at(0x82, 0, numa)), 1, "Ethernet", 100);
    }
    for (int i = 0; i < 4; i++) {
      tree.pci(path(at(0, 8 + i, 0), at(7 + i)), 0, "0x10de", "0x068000");
    }
    tree.pci(path(at(0, 1, 0), at(3)), 0, "0x1a03", "0x030000");
    return tree;
  }

  /** Eight switches, each with a GPU and four EFA devices. */
  public static SysfsTree awsP5(Path root) {
    SysfsTree tree = new SysfsTree(root);
    for (int i = 0; i < 8; i++) {
      int bus = 0x44 + 17 * i;
      String upstream = path(at(bus), at(bus + 1)) + "/";
      tree.nvidiaGpu(upstream + at(bus + 2, 1, 4) + "/" + at(bus + 15), i / 4, i);
      for (int n = 0; n < 4; n++) {
        String path = upstream + at(bus + 2, 1, n) + "/" + at(bus + 11 + n);
        tree.nic("rdmap" + (bus + 11 + n) + "s0", path, i / 4, "Unknown", 100);
        tree.write("sys/devices/" + path + "/vendor", "0x1d0f");
      }
    }
    return tree;
  }

  /** Eight RoCE rails. The kernel found the GPUs of each socket in reverse. */
  public static SysfsTree mi300x(Path root) {
    SysfsTree tree = new SysfsTree(root);
    tree.write("sys/class/kfd/kfd/topology/nodes/0/properties", "drm_render_minor 0");
    for (int i = 0; i < 8; i++) {
      int bus = 0x18 * i;
      int node = i / 4 * 4 + 3 - i % 4;
      String upstream = path(at(bus, 1, 1), at(bus + 1));
      String gpu = String.join("/", upstream, at(bus + 2), at(bus + 3), at(bus + 4), at(bus + 5));
      String render = "renderD" + (128 + 8 * node);
      tree.pci(gpu, i / 4, "0x1002", "0x120000");
      tree.write("sys/devices/" + gpu + "/current_compute_partition", "SPX");
      tree.write("sys/devices/" + gpu + "/drm/" + render + "/dev", "226:0");
      tree.write(
          "sys/class/kfd/kfd/topology/nodes/" + (4 + node) + "/properties",
          "simd_count 1216\ngfx_target_version 90402\ndrm_render_minor " + (128 + 8 * node));
      tree.gpuNode("dev/dri/" + render);
      tree.nic(
          "mlx5_" + i,
          upstream + "/" + at(bus + 2, 1, 0) + "/" + at(bus + 9),
          i / 4,
          "Ethernet",
          400);
    }
    return tree;
  }

  /** A DGX H100 whose compute ports have virtual functions, named vfRAIL_N. */
  public static SysfsTree sriov(Path root, int functionsPerPort) {
    SysfsTree tree = dgxH100(root);
    for (int rail = 0; rail < 8; rail++) {
      String physical = tree.pathOf(DGX_COMPUTE.get(rail));
      int bus = PciAddress.parse(tree.addressOf(DGX_COMPUTE.get(rail))).orElseThrow().bus();
      tree.write("sys/devices/" + physical + "/sriov_numvfs", "" + functionsPerPort);
      for (int n = 0; n < functionsPerPort; n++) {
        String path =
            Path.of(physical).resolveSibling(at(bus, (n + 1) / 8, (n + 1) % 8)).toString();
        tree.nic("vf" + rail + "_" + n, path, rail / 4, "InfiniBand", 400);
        tree.link("sys/devices/" + path + "/physfn", "sys/devices/" + physical);
      }
    }
    return tree;
  }

  /** Leaves the container only these GPUs, by their place in PCI order. */
  public SysfsTree onlyGpus(Integer... indexes) {
    IntStream.range(0, gpuNodes.size())
        .filter(i -> !List.of(indexes).contains(i))
        .forEach(i -> root.resolve(gpuNodes.get(i)).toFile().delete());
    return this;
  }

  /** Leaves the container only these RDMA devices to open. */
  public SysfsTree onlyNics(String... names) {
    verbsNodes.forEach(
        (name, node) -> {
          if (!List.of(names).contains(name)) {
            root.resolve(node).toFile().delete();
          }
        });
    return this;
  }

  /** Leaves only these GPUs in /proc/driver/nvidia, as NVIDIA's legacy runtime hook does. */
  public SysfsTree onlyListedGpus(Integer... indexes) {
    Path folder = root.resolve("proc/driver/nvidia/gpus");
    List<String> gpus = Sysfs.names(folder);
    IntStream.range(0, gpus.size())
        .filter(i -> !List.of(indexes).contains(i))
        .forEach(i -> folder.resolve(gpus.get(i) + "/information").toFile().delete());
    return this;
  }

  /** Shows only these RDMA devices, as the exclusive namespace mode does. */
  public SysfsTree onlyVisibleNics(String... names) {
    verbsNodes.keySet().stream()
        .filter(name -> !List.of(names).contains(name))
        .forEach(name -> root.resolve("sys/class/infiniband/" + name).toFile().delete());
    return onlyNics(names);
  }

  /** Fills a slot of a NIC's GID table. {@code address} is an IPv4 or IPv6 literal. */
  public SysfsTree gid(String nic, int slot, String address, int version, String netdev) {
    String port = "sys/class/infiniband/" + nic + "/ports/1/";
    String hex = HexFormat.of().formatHex(ip(address).getAddress());
    String gid = hex.length() == 8 ? "0".repeat(20) + "ffff" + hex : hex;
    write(port + "gids/" + slot, gid.replaceAll("(.{4})(?!$)", "$1:"));
    write(port + "gid_attrs/types/" + slot, version == 2 ? "RoCE v2" : "IB/RoCE v1");
    return write(port + "gid_attrs/ndevs/" + slot, netdev);
  }

  public static InetAddress ip(String literal) {
    try {
      return InetAddress.getByName(literal);
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(e);
    }
  }

  public SysfsTree down(String name) {
    write("sys/class/infiniband/" + name + "/ports/1/state", "1: DOWN");
    return write("sys/class/infiniband/" + name + "/ports/1/rate", "10 Gb/sec (4X SDR)");
  }

  public String addressOf(String nic) {
    return Sysfs.name(Path.of(pathOf(nic)));
  }

  private String pathOf(String nic) {
    Path device = Sysfs.target(root.resolve("sys/class/infiniband/" + nic + "/device"));
    return Sysfs.target(root.resolve("sys/devices")).relativize(device).toString();
  }

  void nvidiaGpu(String path, int numa, int minor) {
    pci(path, numa, "0x10de", "0x030200");
    write(
        "proc/driver/nvidia/gpus/" + Sysfs.name(Path.of(path)) + "/information",
        "Model: \t\t NVIDIA H100\nBus Type: \t PCIe\nDevice Minor: \t " + minor);
    gpuNode("dev/nvidia" + minor);
  }

  private void gpuNode(String node) {
    gpuNodes.add(node);
    write(node, "");
  }

  /** A path that starts with "virtual" makes a software device. */
  void nic(String name, String path, int numa, String linkLayer, int gbps) {
    String folder = "sys/devices/" + path + "/infiniband/" + name;
    write(folder + "/ports/1/state", "4: ACTIVE");
    write(folder + "/ports/1/rate", gbps + " Gb/sec (4X NDR)");
    write(folder + "/ports/1/link_layer", linkLayer);
    link("sys/class/infiniband/" + name, folder);
    if (!path.startsWith("virtual")) {
      pci(path, numa, "0x15b3", "0x020700");
      link(folder + "/device", "sys/devices/" + path);
    }
    String verbs = "uverbs" + verbsNodes.size();
    write("sys/class/infiniband_verbs/" + verbs + "/ibdev", name);
    link("sys/class/infiniband_verbs/" + verbs + "/device", "sys/devices/" + path);
    write("dev/infiniband/" + verbs, "");
    verbsNodes.put(name, "dev/infiniband/" + verbs);
  }

  void pci(String path, int numa, String vendor, String pciClass) {
    String folder = "sys/devices/" + path;
    write(folder + "/vendor", vendor);
    write(folder + "/class", pciClass);
    write(folder + "/numa_node", "" + numa);
    link("sys/bus/pci/devices/" + Sysfs.name(Path.of(path)), folder);
  }

  public SysfsTree write(String file, String line) {
    try {
      Files.createDirectories(root.resolve(file).getParent());
      Files.writeString(root.resolve(file), line + "\n");
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void link(String link, String target) {
    try {
      Path folder = Files.createDirectories(root.resolve(link).getParent());
      Files.createSymbolicLink(root.resolve(link), folder.relativize(root.resolve(target)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A path below sys/devices, under the host bridge of its first address. */
  static String path(String... addresses) {
    return "pci" + addresses[0].substring(0, 7) + "/" + String.join("/", addresses);
  }

  static String at(int bus) {
    return at(bus, 0, 0);
  }

  static String at(int bus, int device, int function) {
    return new PciAddress(0, bus, device, function).toString();
  }
}
