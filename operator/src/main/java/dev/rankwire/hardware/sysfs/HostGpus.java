package dev.rankwire.hardware.sysfs;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Vendor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A host's GPUs.
 *
 * @param all in PCI order
 * @param own indexes into {@code all}, in the order that the container numbers them
 */
record HostGpus(
    Vendor vendor, @Nullable String architecture, List<PciPlace> all, List<Integer> own) {

  private static final String NVIDIA = "0x10de";
  private static final String AMD_GRAPHICS = "0x1002";
  private static final String AMD_CHIPSET = "0x1022";
  private static final String ES1000_CONSOLE = "0x515e";
  private static final String DISPLAY_CLASS = "0x03";
  private static final String ACCELERATOR_CLASS = "0x12";
  private static final Pattern NVIDIA_NODE = Pattern.compile("nvidia\\d+");

  static HostGpus read(Path root) {
    Path devices = root.resolve("sys/bus/pci/devices");
    List<PciPlace> nvidia = new ArrayList<>();
    List<PciPlace> amd = new ArrayList<>();
    for (String address : Sysfs.names(devices)) {
      Path device = devices.resolve(address);
      String vendor = Sysfs.text(device.resolve("vendor"));
      if (vendor.equals(NVIDIA) || vendor.equals(AMD_GRAPHICS)) {
        PciPlace.of(device)
            .filter(place -> isGpu(place, vendor))
            .ifPresent((vendor.equals(NVIDIA) ? nvidia : amd)::add);
      }
    }
    if (nvidia.isEmpty() && amd.isEmpty()) {
      throw new Refusal(
          Reason.NoGpus,
          "no NVIDIA or AMD GPU is in "
              + devices
              + ": run on a GPU node, with a container runtime that shows the host's /sys");
    }
    nvidia.sort(Comparator.comparing(PciPlace::address));
    amd.sort(Comparator.comparing(PciPlace::address));
    HostGpus ofNvidia = ofNvidia(root, nvidia);
    Map<String, Integer> granted = grantedRenderNodes(root, amd);
    int byOwn = Integer.compare(ofNvidia.own.size(), granted.size());
    return (byOwn != 0 ? byOwn > 0 : nvidia.size() >= amd.size())
        ? ofNvidia
        : ofAmd(root, amd, granted);
  }

  /** NVSwitches and audio functions are of other classes; virtual functions are for guests. */
  private static boolean isGpu(PciPlace place, String vendor) {
    if (Files.exists(place.folder().resolve("physfn"))) {
      return false;
    }
    String pciClass = place.attribute("class");
    if (vendor.equals(NVIDIA)) {
      return pciClass.startsWith(DISPLAY_CLASS);
    }
    return pciClass.startsWith(ACCELERATOR_CLASS)
        || (pciClass.startsWith(DISPLAY_CLASS)
            && !isIntegrated(place)
            && !place.attribute("device").equals(ES1000_CONSOLE));
  }

  /**
   * An integrated Radeon is behind the CPU's internal bridge, 00:08.1. Neither its class nor the
   * bridge's vendor tells it from an MI200, whose own switch is AMD's too.
   */
  private static boolean isIntegrated(PciPlace place) {
    return place.attribute("../vendor").equals(AMD_CHIPSET)
        && Sysfs.name(Sysfs.target(place.folder().resolve(".."))).endsWith(":08.1");
  }

  /** Minors need not follow PCI order. A MIG device comes with its parent's node. */
  private static HostGpus ofNvidia(Path root, List<PciPlace> all) {
    Set<String> granted = new TreeSet<>();
    for (String node : Sysfs.names(root.resolve("dev"))) {
      if (NVIDIA_NODE.matcher(node).matches() && isGranted(root.resolve("dev/" + node))) {
        granted.add(node);
      }
    }
    List<PciPlace> own = new ArrayList<>();
    List<PciPlace> unlisted = new ArrayList<>();
    for (PciPlace gpu : drivenByNvidia(all)) {
      Path information = root.resolve("proc/driver/nvidia/gpus/" + gpu.address() + "/information");
      Integer minor = Sysfs.field(Sysfs.text(information), "Device Minor:");
      if (minor == null) {
        unlisted.add(gpu);
      } else if (granted.remove("nvidia" + minor)) {
        own.add(gpu);
      }
    }
    // NVIDIA's legacy runtime hook lists only the allotted GPUs in /proc/driver/nvidia. A
    // privileged container has the other GPUs' nodes all the same, and CUDA numbers those GPUs too.
    if (granted.size() >= unlisted.size()) {
      own.addAll(unlisted);
    } else if (!granted.isEmpty()) {
      throw new Refusal(
          Reason.UnsupportedPod,
          "the container can open "
              + String.join(", ", granted)
              + " in /dev, but /proc/driver/nvidia/gpus does not say which GPUs they are: give it"
              + " GPUs through the device plugin or the NVIDIA runtime alone, not as device files");
    }
    return new HostGpus(Vendor.NVIDIA, null, all, own.stream().map(all::indexOf).sorted().toList());
  }

  /** CUDA does not number a GPU that is bound to vfio-pci, or to nothing. */
  private static List<PciPlace> drivenByNvidia(List<PciPlace> all) {
    List<PciPlace> driven =
        all.stream()
            .filter(
                gpu -> Sysfs.name(Sysfs.target(gpu.folder().resolve("driver"))).equals("nvidia"))
            .toList();
    return driven.isEmpty() ? all : driven;
  }

  /** ROCm numbers the kernel's KFD nodes whose render node opens, which need not be PCI order. */
  private static HostGpus ofAmd(Path root, List<PciPlace> all, Map<String, Integer> granted) {
    requireWhole(all);

    List<Integer> own = new ArrayList<>();
    String architecture = null;
    String stranger = null;
    Path nodes = root.resolve("sys/class/kfd/kfd/topology/nodes");
    for (String node : Sysfs.names(nodes)) {
      String properties = Sysfs.text(nodes.resolve(node).resolve("properties"));
      String render = "renderD" + Sysfs.field(properties, "drm_render_minor ");
      Integer gpu = granted.get(render);
      if (gpu == null) {
        stranger = isGranted(root.resolve("dev/dri/" + render)) ? render : stranger;
        continue;
      }
      if (stranger != null) {
        throw new Refusal(
            Reason.UnsupportedPod,
            "ROCm numbers /dev/dri/"
                + stranger
                + ", an integrated GPU or a partition, before the GPU at "
                + all.get(gpu).address()
                + ": keep that device out of the container");
      }
      own.add(gpu);
      Integer version = Sysfs.field(properties, "gfx_target_version ");
      architecture = version == null ? architecture : gfxName(version);
    }
    if (own.isEmpty()) {
      throw new Refusal(
          Reason.NoGpus,
          "ROCm's order of the AMD GPUs is unknown, because none is both in "
              + nodes
              + " and readable in /dev/dri: load amdgpu, and run as a user that may open the render"
              + " nodes, in a container that has GPUs or on the node");
    }
    return new HostGpus(Vendor.AMD, architecture, all, own);
  }

  /** The index of the GPU behind each. */
  private static Map<String, Integer> grantedRenderNodes(Path root, List<PciPlace> gpus) {
    Map<String, Integer> granted = new HashMap<>();
    for (int i = 0; i < gpus.size(); i++) {
      for (String node : Sysfs.names(gpus.get(i).folder().resolve("drm"))) {
        if (node.startsWith("renderD") && isGranted(root.resolve("dev/dri/" + node))) {
          granted.put(node, i);
        }
      }
    }
    return granted;
  }

  /** 90402 is gfx942, and 90010 is gfx90a. */
  private static String gfxName(int version) {
    return "gfx"
        + version / 10_000
        + Integer.toHexString(version / 100 % 100)
        + Integer.toHexString(version % 100);
  }

  /** Partitions are GPUs to the engine but not to PCI, so the numbering would be wrong. */
  private static void requireWhole(List<PciPlace> all) {
    for (PciPlace gpu : all) {
      String mode = gpu.attribute("current_compute_partition");
      if (mode.endsWith("PX") && !mode.equals("SPX")) {
        throw new Refusal(
            Reason.UnsupportedPod,
            "the GPU at "
                + gpu.address()
                + " is partitioned ("
                + mode
                + "), and only whole AMD GPUs can be planned: use nodes in SPX mode");
      }
    }
  }

  /** access(2) asks the device cgroup too, and unlike open(2) does not wake the GPU. */
  private static boolean isGranted(Path node) {
    return Files.isReadable(node);
  }
}
