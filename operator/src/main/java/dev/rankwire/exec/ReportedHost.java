package dev.rankwire.exec;

import static dev.rankwire.exec.Report.atMost;
import static dev.rankwire.exec.Report.require;
import static dev.rankwire.exec.Report.requireNotNegative;
import static java.util.stream.Collectors.joining;

import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.HostReport;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import dev.rankwire.hardware.Vendor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A {@link HostReport} in a short form, so that the operator can plan for the pod again.
 *
 * @param withoutGid the NICs that were dropped because the pod has no address on them
 */
public record ReportedHost(
    @Nullable Vendor vendor,
    @Nullable String architecture,
    List<HostGpu> gpus,
    List<HostNic> nics,
    List<Integer> ownGpus,
    boolean dedicatedNics,
    List<String> withoutGid) {

  private static final List<Distance> BY_DIGIT =
      List.of(Distance.PIX, Distance.PXB, Distance.PHB, Distance.NODE, Distance.SYS);

  /** {@code distances} has a digit for each NIC, from 0 for PIX to 4 for SYS. */
  public record HostGpu(@Nullable String pci, @Nullable Integer numa, String distances) {
    public HostGpu {
      requireAddress(pci);
      requireNotNegative(numa);
      require(distances.matches("[0-4]*+"), "a distance is not valid");
    }
  }

  /** {@code opens} tells whether the container can use it. */
  public record HostNic(
      String name,
      int port,
      @Nullable LinkLayer linkLayer,
      @Nullable Integer speedGbps,
      @Nullable String pci,
      @Nullable Integer numa,
      boolean down,
      boolean opens) {
    public HostNic {
      Report.requireNicName(name);
      requireAddress(pci);
      requireNotNegative(port, speedGbps, numa);
    }
  }

  public ReportedHost {
    require(
        architecture == null || architecture.matches("\\w{1,32}"), "the architecture is not valid");
    gpus = atMost(Machine.MAX_GPUS, gpus);
    nics = atMost(Machine.MAX_NICS, nics);
    ownGpus = atMost(gpus.size(), ownGpus);
    withoutGid = atMost(nics.size(), withoutGid);
    withoutGid.forEach(Report::requireNicName);
    require(!gpus.isEmpty(), "the host has no GPU");
    require(
        nics.stream().map(HostNic::name).distinct().count() == nics.size()
            && Set.copyOf(ownGpus).size() == ownGpus.size(),
        "a device is listed twice");
    for (HostGpu gpu : gpus) {
      require(gpu.distances().length() == nics.size(), "a GPU lacks a distance for each NIC");
    }
    for (int own : ownGpus) {
      require(own >= 0 && own < gpus.size(), "the pod has a GPU that the host lacks");
    }
  }

  static ReportedHost of(HostReport host, List<String> withoutGid) {
    Machine machine = host.machine();
    return new ReportedHost(
        machine.vendor(),
        machine.architecture(),
        machine.gpus().stream()
            .map(gpu -> new HostGpu(text(gpu.pci()), gpu.numa(), digits(gpu, machine.nics())))
            .toList(),
        machine.nics().stream()
            .map(
                nic ->
                    new HostNic(
                        nic.name(),
                        nic.port(),
                        nic.linkLayer(),
                        nic.speedGbps(),
                        text(nic.pci()),
                        nic.numa(),
                        nic.down(),
                        !host.inaccessible().contains(nic.name())))
            .toList(),
        host.ownGpus(),
        host.dedicatedNics(),
        withoutGid);
  }

  public HostReport toHostReport() {
    return new HostReport(
        new Machine(
            gpus.stream().map(gpu -> new Gpu(address(gpu.pci()), gpu.numa(), links(gpu))).toList(),
            nics.stream()
                .map(
                    nic ->
                        new Nic(
                            nic.name(),
                            nic.port(),
                            nic.linkLayer(),
                            nic.speedGbps(),
                            address(nic.pci()),
                            nic.numa(),
                            nic.down()))
                .toList(),
            vendor,
            architecture),
        ownGpus,
        nics.stream().filter(nic -> !nic.opens()).map(HostNic::name).collect(Collectors.toSet()),
        dedicatedNics);
  }

  private static String digits(Gpu gpu, List<Nic> nics) {
    Map<String, Distance> distances = ((Gpu.Links) gpu.wiring()).distances();
    return nics.stream()
        .map(nic -> String.valueOf(BY_DIGIT.indexOf(distances.get(nic.name()))))
        .collect(joining());
  }

  private Gpu.Links links(HostGpu gpu) {
    Map<String, Distance> distances = new LinkedHashMap<>();
    for (int i = 0; i < nics.size(); i++) {
      distances.put(nics.get(i).name(), BY_DIGIT.get(gpu.distances().charAt(i) - '0'));
    }
    return new Gpu.Links(distances);
  }

  private static void requireAddress(@Nullable String pci) {
    require(pci == null || PciAddress.parse(pci).isPresent(), "a PCI address is not valid");
  }

  private static @Nullable PciAddress address(@Nullable String pci) {
    return pci == null ? null : PciAddress.parse(pci).orElseThrow();
  }

  private static @Nullable String text(@Nullable PciAddress pci) {
    return Objects.toString(pci, null);
  }
}
