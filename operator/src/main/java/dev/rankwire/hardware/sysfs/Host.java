package dev.rankwire.hardware.sysfs;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.HostReport;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads the node that this process runs on. */
public final class Host {
  private Host() {}

  /** The folder that holds the host's sys, proc and dev. */
  public static Path root(Map<String, String> environment) {
    return Path.of("/").resolve(environment.getOrDefault("RANKWIRE_HOST_ROOT", ""));
  }

  /** Whether this process can open any RDMA device. Refuses nothing, whatever the GPUs are. */
  public static boolean opensRdma(Path root) {
    return RdmaDevice.list(root).stream().anyMatch(RdmaDevice::opens);
  }

  /** Reads {@code root/sys}, {@code root/proc} and {@code root/dev}. Throws {@link Refusal}. */
  public static HostReport read(Path root) {
    return read(root, Map.of());
  }

  /** As {@link #read(Path)}, heeding what the SR-IOV device plugin put in the environment. */
  public static HostReport read(Path root, Map<String, String> environment) {
    HostGpus gpus = HostGpus.read(root);
    List<RdmaDevice> devices = RdmaDevice.list(root);
    Set<RdmaDevice> allotted = allotted(devices, environment);
    Set<Path> openFunctions = new HashSet<>();
    devices.stream().filter(RdmaDevice::opens).forEach(d -> openFunctions.add(d.function()));

    Map<Nic, Optional<PciPlace>> nics = new LinkedHashMap<>();
    Set<String> inaccessible = new HashSet<>();
    Set<String> dedicated = new HashSet<>();
    Set<String> shared = new HashSet<>();
    Pattern safeName = Pattern.compile(Nic.NAME_SYNTAX);
    for (RdmaDevice device : devices) {
      Optional<Path> parent = device.parent();
      // A privileged pod can open other pods' virtual functions too. It is to use those that it was
      // allotted, or else the physical functions.
      boolean intended =
          allotted.isEmpty()
              ? parent.filter(openFunctions::contains).isEmpty()
              : allotted.contains(device) || (parent.isEmpty() && !device.hasVirtualFunctions());
      boolean usable = intended && device.opens();
      if (!usable && parent.isPresent() && !allotted.contains(device)) {
        continue;
      }
      if (!safeName.matcher(device.name()).matches()) {
        throw new Refusal(
            Reason.UnusableNic,
            "the RDMA device '" + device.name() + "' needs a name that matches " + Nic.NAME_SYNTAX);
      }
      Optional<PciPlace> place = PciPlace.of(device.function());
      nics.put(device.toNic(place.orElse(null)), place);
      if (!usable) {
        inaccessible.add(device.name());
      } else {
        (parent.isPresent() || allotted.contains(device) ? dedicated : shared).add(device.name());
      }
    }

    Machine machine =
        new Machine(
            gpus.all().stream().map(gpu -> wire(gpu, nics)).toList(),
            List.copyOf(nics.keySet()),
            gpus.vendor(),
            gpus.architecture());
    // Shared NICs that are beside no GPU, such as those for storage, will not be planned.
    boolean ownFunctions =
        shared.isEmpty()
            ? !dedicated.isEmpty()
            : anyBesideAGpu(dedicated, machine) && !anyBesideAGpu(shared, machine);
    boolean dedicatedNics =
        ownFunctions || opensPartOfTheFabric(machine, inaccessible, RdmaDevice.countHidden(root));
    return new HostReport(machine, gpus.own(), inaccessible, dedicatedNics);
  }

  private static boolean anyBesideAGpu(Set<String> nics, Machine machine) {
    return machine.gpus().stream().anyMatch(gpu -> nics.stream().anyMatch(gpu::isBeside));
  }

  /**
   * EFA's device plugin, host-device and DRANET hand out whole NICs and set no variable. The sign
   * is that working NICs just like the pod's are closed to it, or hidden from it. A few such NICs,
   * where every GPU has an open one beside it, are rather storage ports that a shared device plugin
   * keeps back.
   */
  private static boolean opensPartOfTheFabric(
      Machine machine, Set<String> inaccessible, int hidden) {
    List<Nic> working = machine.nics().stream().filter(nic -> !nic.down()).toList();
    List<Nic> near =
        working.stream().filter(nic -> anyBesideAGpu(Set.of(nic.name()), machine)).toList();
    List<Nic> fabric = near.isEmpty() ? working : near;
    List<Nic> open = fabric.stream().filter(nic -> !inaccessible.contains(nic.name())).toList();
    long closed =
        hidden
            + fabric.stream()
                .filter(nic -> inaccessible.contains(nic.name()))
                .filter(nic -> open.stream().anyMatch(own -> sameKind(own, nic)))
                .count();
    List<String> granted =
        machine.nics().stream().map(Nic::name).filter(nic -> !inaccessible.contains(nic)).toList();
    boolean everyGpuServed =
        machine.gpus().stream().allMatch(gpu -> granted.stream().anyMatch(gpu::isBeside));
    return everyGpuServed ? closed >= open.size() : closed > 0;
  }

  private static boolean sameKind(Nic a, Nic b) {
    return a.linkLayer() == b.linkLayer() && Objects.equals(a.speedGbps(), b.speedGbps());
  }

  /** Each PCIDEVICE_RESOURCE lists PCI addresses; its twin that ends in _INFO repeats them. */
  private static Set<RdmaDevice> allotted(List<RdmaDevice> devices, Map<String, String> variables) {
    Set<String> ids = new HashSet<>();
    variables.forEach(
        (name, value) -> {
          if (name.startsWith("PCIDEVICE_")) {
            ids.addAll(List.of(value.split(",")));
          }
        });
    return devices.stream()
        .filter(device -> ids.contains(Sysfs.name(device.function())))
        .collect(Collectors.toSet());
  }

  /** A software device has no place, and is as far as can be. */
  private static Gpu wire(PciPlace gpu, Map<Nic, Optional<PciPlace>> nics) {
    Map<String, Distance> distances = new LinkedHashMap<>();
    nics.forEach(
        (nic, place) -> distances.put(nic.name(), place.map(gpu::distanceTo).orElse(Distance.SYS)));
    return new Gpu(gpu.address(), gpu.numa(), new Gpu.Links(distances));
  }
}
