package dev.rankwire.hardware.sysfs;

import static dev.rankwire.hardware.sysfs.SysfsTree.DGX_COMPUTE;
import static dev.rankwire.hardware.sysfs.SysfsTree.at;
import static dev.rankwire.hardware.sysfs.SysfsTree.path;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.HostReport;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import dev.rankwire.hardware.Rails;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.plan.Machines;
import dev.rankwire.plan.NicFilter;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.Planner;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostTest {
  private static final String KFD = "sys/class/kfd/kfd/topology/nodes/";

  @TempDir Path root;

  private static NodePlan plan(HostReport report) {
    NicFilter filter = new NicFilter(List.of(), List.of(), report.inaccessible());
    return Planner.plan(report.machine(), filter, report.nicOwners());
  }

  private static List<String> ownNics(HostReport host) {
    List<List<String>> names = Machines.names(plan(host));
    return host.ownGpus().stream().map(gpu -> String.join("+", names.get(gpu))).toList();
  }

  private static Distance distance(HostReport host, int gpu, String nic) {
    return ((Gpu.Links) host.machine().gpus().get(gpu).wiring()).distances().get(nic);
  }

  private void assertRefused(Reason reason, String text) {
    assertThatThrownBy(() -> plan(Host.read(root)))
        .isInstanceOfSatisfying(Refusal.class, e -> assertThat(e.reason()).isEqualTo(reason))
        .hasMessageContaining(text);
  }

  @Test
  void dgxH100GivesTheVendorsPairing() {
    SysfsTree.dgxH100(root);
    HostReport host = Host.read(root);
    assertThat(ownNics(host)).isEqualTo(DGX_COMPUTE);
    assertThat(plan(host).warnings()).isEmpty();
    assertThat(host.machine().nics())
        .contains(
            new Nic(
                "mlx5_3", 1, LinkLayer.InfiniBand, 400, new PciAddress(0, 0x40, 0, 0), 0, false));
    assertThat(Stream.of("mlx5_0", "mlx5_1", "mlx5_6").map(nic -> distance(host, 0, nic)))
        .containsExactly(Distance.PXB, Distance.NODE, Distance.SYS);
  }

  @Test
  void downPortFallsBackToAComputeNicAndMovesNoOtherGpu() {
    SysfsTree.dgxH100(root).down("mlx5_0");
    HostReport host = Host.read(root);
    assertThat(ownNics(host).get(0)).isEqualTo("mlx5_3");
    assertThat(ownNics(host).subList(1, 8)).isEqualTo(DGX_COMPUTE.subList(1, 8));
    assertThat(plan(host).warnings())
        .extracting(Finding::reason)
        .containsExactly(Reason.DistantNic, Reason.SharedNic);
  }

  @Test
  void storageNicsAreNotUsedWhenAllComputePortsAreDown() {
    DGX_COMPUTE.forEach(SysfsTree.dgxH100(root)::down);
    assertRefused(Reason.AmbiguousNics, "mlx5_11 (port is down)");
  }

  @Test
  void storageNicsAreNotUsedWhenOnlyTheyOpen() {
    SysfsTree.dgxH100(root).onlyNics("mlx5_1", "mlx5_7");
    assertRefused(Reason.AmbiguousNics, "includeNics: [mlx5_1, mlx5_7]");
  }

  @Test
  void rdmaOpensOrNotWhateverTheGpus() {
    SysfsTree tree = SysfsTree.mi300x(root).onlyGpus();
    assertThat(Host.opensRdma(root)).isTrue();
    tree.onlyNics();
    assertThat(Host.opensRdma(root)).isFalse();
  }

  @Test
  void ownGpusGoByMinorNotByIndex() {
    SysfsTree.dgxH100(root).onlyGpus(2, 5);
    assertThat(ownNics(Host.read(root))).containsExactly("mlx5_4", "mlx5_9");
  }

  @Test
  void p5GivesFourEfaDevicesAGpu() {
    SysfsTree.awsP5(root);
    HostReport host = Host.read(root);
    assertThat(ownNics(host).get(2)).isEqualTo("rdmap113s0+rdmap114s0+rdmap115s0+rdmap116s0");
    assertThat(host.machine().nics()).hasSize(32).allMatch(n -> n.linkLayer() == LinkLayer.EFA);
    assertThat(distance(host, 2, "rdmap113s0")).isEqualTo(Distance.PIX);
  }

  @Test
  void amdGpusAreNumberedAsRocmDoes() {
    SysfsTree.mi300x(root).onlyGpus(0, 1, 4, 7);
    HostReport host = Host.read(root);
    assertThat(ownNics(host)).containsExactly("mlx5_1", "mlx5_0", "mlx5_7", "mlx5_4");
    assertThat(host.machine().vendor()).isEqualTo(Vendor.AMD);
    assertThat(host.machine().architecture()).isEqualTo("gfx942");
  }

  @Test
  void amdPartitionsAreRefused() {
    SysfsTree.mi300x(root)
        .write("sys/bus/pci/devices/0000:05:00.0/current_compute_partition", "CPX");
    assertRefused(Reason.UnsupportedPod, "0000:05:00.0 is partitioned (CPX)");
  }

  @Test
  void amdOrderIsNotGuessedWithoutAccessToTheGpus() {
    SysfsTree.mi300x(root).onlyGpus();
    assertRefused(Reason.NoGpus, "order of the AMD GPUs is unknown");
  }

  @Test
  void amdGpuThatKfdDoesNotListHasNoNumber() {
    SysfsTree.mi300x(root).onlyGpus(0, 1).write(KFD + "7/properties", "");
    assertThat(ownNics(Host.read(root))).containsExactly("mlx5_1");
  }

  @Test
  void integratedGpuIsRefusedOnlyWhereItShiftsTheNumbers() {
    SysfsTree tree = SysfsTree.mi300x(root).onlyGpus(0).write("dev/dri/renderD200", "");
    tree.write(KFD + "12/properties", "drm_render_minor 200");
    assertThat(ownNics(Host.read(root))).containsExactly("mlx5_0");
    tree.write(KFD + "1/properties", "drm_render_minor 200");
    assertRefused(Reason.UnsupportedPod, "/dev/dri/renderD200");
  }

  @Test
  void nvSwitchManagementPortsAreNotNics() {
    SysfsTree tree = new SysfsTree(root);
    tree.nic("mlx5_4", path(at(0x80, 1, 0), at(0x81)), 0, "Ethernet", 200);
    for (int i = 0; i < 4; i++) {
      tree.nvidiaGpu(path(at(0x10 + 2 * i, 1, 0), at(0x11 + 2 * i)), 0, i);
      tree.nic("mlx5_" + i, path(at(4, 1, 0), at(5, 0, i)), 0, "InfiniBand", 100);
    }
    tree.write("sys/class/infiniband/mlx5_2/device/vpd", "VA\0MLX:MN=MLNX:SMDL=SW_MNG:CSKU=V2");
    assertThat(ownNics(Host.read(root))).hasSize(4).containsOnly("mlx5_4");
  }

  @Test
  void bondIsUsedInPlaceOfTheVirtualFunctionsOfBothItsPorts() {
    SysfsTree tree = new SysfsTree(root);
    String upstream = path(at(0, 1, 0), at(1)) + "/";
    String card = upstream + at(2, 1, 0) + "/";
    tree.nvidiaGpu(upstream + at(2) + "/" + at(3), 0, 0);
    tree.nic("mlx5_bond_0", card + at(4), 0, "Ethernet", 200);
    tree.pci(card + at(4, 0, 1), 0, "0x15b3", "0x020000");
    for (int port = 0; port < 2; port++) {
      String function = card + at(4, 1 + port, 2);
      tree.nic("vf" + port, function, 0, "Ethernet", 200);
      tree.link("sys/devices/" + function + "/physfn", "sys/devices/" + card + at(4, 0, port));
    }
    assertThat(ownNics(Host.read(root))).containsExactly("mlx5_bond_0");
    tree.onlyNics("vf1");
    assertThat(ownNics(Host.read(root))).containsExactly("vf1");
  }

  @Test
  void switchBehindAVolumeManagementDeviceKeepsItsDistances() {
    SysfsTree tree = new SysfsTree(root);
    String upstream = path(at(0x4a, 0, 5)) + "/pci10000:00/10000:00:02.0/10000:01:00.0/";
    tree.nvidiaGpu(upstream + "10000:02:00.0/10000:03:00.0", 0, 0);
    tree.nic("mlx5_0", path(at(0x15, 1, 0), at(0x16)), 0, "InfiniBand", 400);
    tree.nic("mlx5_1", upstream + "10000:02:01.0/10000:04:00.0", 0, "InfiniBand", 400);
    HostReport host = Host.read(root);
    assertThat(ownNics(host)).containsExactly("mlx5_1");
    assertThat(distance(host, 0, "mlx5_1")).isEqualTo(Distance.PIX);
  }

  @Test
  void graceWithADomainPerRootPortGoesBySocket() {
    SysfsTree tree = new SysfsTree(root);
    for (int socket = 0; socket < 2; socket++) {
      String gpu = "00" + socket + "9:";
      String nic = "00" + socket + "0:";
      tree.nvidiaGpu(path(gpu + "00:00.0", gpu + "01:00.0"), socket, socket);
      tree.nic(
          "mlx5_" + (1 - socket),
          path(nic + "00:00.0", nic + "01:00.0"),
          socket,
          "InfiniBand",
          400);
    }
    assertThat(ownNics(Host.read(root))).containsExactly("mlx5_1", "mlx5_0");
  }

  @Test
  void integratedGpusAndAudioFunctionsAreNotGpus() {
    SysfsTree tree = new SysfsTree(root);
    tree.pci(path(at(0, 8, 1)), 0, "0x1022", "0x060400");
    tree.pci(path(at(0, 8, 1), at(9)), 0, "0x1002", "0x030000");
    tree.pci(path(at(0, 1, 0), at(1, 0, 1)), 0, "0x10de", "0x040300");
    assertRefused(Reason.NoGpus, "no NVIDIA or AMD GPU");
  }

  @Test
  void virtualFunctionsAreSpreadOverThePodsOwnGpus() {
    SysfsTree.sriov(root, 32).onlyGpus(2, 3).onlyNics("vf0_7", "vf1_20");
    HostReport host = Host.read(root);
    assertThat(ownNics(host)).containsExactly("vf0_7", "vf1_20");
    assertThat(host.machine().nics()).hasSize(16);
  }

  @Test
  void unevenVirtualFunctionsAreNotAmbiguous() {
    SysfsTree.sriov(root, 2).onlyGpus(0, 1).onlyNics("vf0_0", "vf0_1", "vf1_0");
    assertThat(ownNics(Host.read(root))).containsExactly("vf0_0+vf0_1", "vf1_0");
  }

  @Test
  void privilegedPodKeepsToItsAllocationOrElseToPhysicalFunctions() {
    SysfsTree tree = SysfsTree.sriov(root, 3).onlyGpus(0, 1);
    String addresses = tree.addressOf("vf1_2") + "," + tree.addressOf("vf2_0");
    Map<String, String> environment =
        Map.of("PCIDEVICE_NVIDIA_COM_IB", addresses, "PCIDEVICE_NVIDIA_COM_IB_INFO", "{}");
    assertThat(ownNics(Host.read(root, environment))).containsExactly("vf2_0", "vf1_2");
    assertThat(ownNics(Host.read(root))).containsExactly("mlx5_0", "mlx5_3");
  }

  private static String[] efa(int... buses) {
    return Arrays.stream(buses).mapToObj(bus -> "rdmap" + bus + "s0").toArray(String[]::new);
  }

  @Test
  void wholeNicsOfThePodAreAllUsed() {
    SysfsTree.awsP5(root).onlyGpus(0, 1).onlyNics(efa(79, 80, 81, 82, 96, 97, 98, 99));
    assertThat(ownNics(Host.read(root)))
        .containsExactly(
            String.join("+", efa(79, 80, 81, 82)), String.join("+", efa(96, 97, 98, 99)));
  }

  @Test
  void nicsBesideOtherPodsGpusGoToTheGpuThatHasNone() {
    SysfsTree.awsP5(root).onlyGpus(0, 1).onlyNics(efa(79, 80, 113, 164, 165));
    assertThat(ownNics(Host.read(root)))
        .containsExactly(String.join("+", efa(79, 80)), String.join("+", efa(113, 164, 165)));
  }

  @Test
  void podInItsOwnRdmaNamespaceUsesAllThatItSees() {
    SysfsTree.dgxH100(root).onlyGpus(1, 4).onlyVisibleNics("mlx5_0", "mlx5_3", "mlx5_6", "mlx5_9");
    assertThat(ownNics(Host.read(root))).containsExactly("mlx5_3+mlx5_0", "mlx5_6+mlx5_9");
  }

  @Test
  void hostNetworkDoesNotOwnTheNicsBecauseVirtualFunctionsHaveLeftIt() {
    SysfsTree.sriov(root, 1).onlyGpus(1).onlyVisibleNics(DGX_COMPUTE.toArray(String[]::new));
    assertThat(ownNics(Host.read(root))).containsExactly("mlx5_3");
  }

  @Test
  void wholeFabricIsSharedThoughStorageOrDownPortsAreClosed() {
    SysfsTree tree = SysfsTree.dgxH100(root).onlyGpus(1);
    String besideGpu0 = path(at(0x15, 1, 0), at(0x16), at(0x17, 1, 0), at(0x20));
    tree.nic("mlx5_12", besideGpu0, 0, "InfiniBand", 400);
    tree.onlyNics(DGX_COMPUTE.toArray(String[]::new));
    assertThat(Host.read(root).dedicatedNics()).isFalse();
    tree.down("mlx5_11");
    assertThat(Host.read(root).dedicatedNics()).isFalse();
    tree.down("mlx5_12").onlyNics(DGX_COMPUTE.subList(0, 7).toArray(String[]::new));
    assertThat(Host.read(root).dedicatedNics()).isFalse();
  }

  @Test
  void privilegedContainerHasTheGpusThatTheLegacyHookDoesNotList() {
    SysfsTree tree = SysfsTree.dgxH100(root).onlyListedGpus(4, 5);
    assertThat(ownNics(Host.read(root))).isEqualTo(DGX_COMPUTE);
    tree.onlyGpus(0, 4, 5);
    assertRefused(Reason.UnsupportedPod, "can open nvidia2 in /dev");
    tree.onlyGpus(4, 5);
    assertThat(ownNics(Host.read(root))).containsExactly("mlx5_6", "mlx5_9");
  }

  @Test
  void gpuOfAnotherDriverIsNotTakenForAnUnlistedOne() {
    SysfsTree tree = SysfsTree.dgxH100(root);
    List<String> gpus = Sysfs.names(root.resolve("proc/driver/nvidia/gpus"));
    for (String gpu : gpus) {
      String driver = "sys/bus/pci/drivers/" + (gpu.equals(gpus.get(2)) ? "vfio-pci" : "nvidia");
      Path device = Sysfs.target(root.resolve("sys/bus/pci/devices/" + gpu));
      tree.write(driver + "/bind", "");
      tree.link(Sysfs.target(root).relativize(device) + "/driver", driver);
    }
    tree.onlyListedGpus(4);
    assertThat(Host.read(root).ownGpus()).containsExactly(0, 1, 3, 4, 5, 6, 7);
  }

  @Test
  void mi200IsAGpuBehindItsOwnSwitchOrARootPort() {
    SysfsTree tree = new SysfsTree(root);
    List<String> bridges = List.of(path(at(0, 1, 1), at(1), at(2)), path(at(0x40, 3, 1)));
    for (int i = 0; i < 2; i++) {
      String gpu = bridges.get(i) + "/" + at(3 + 0x40 * i);
      tree.pci(bridges.get(i), 0, "0x1022", "0x060400");
      tree.pci(gpu, 0, "0x1002", "0x038000");
      tree.write("sys/devices/" + gpu + "/drm/renderD12" + i + "/dev", "226:0");
      tree.write("dev/dri/renderD12" + i, "");
      tree.write(KFD + i + "/properties", "gfx_target_version 90010\ndrm_render_minor 12" + i);
    }
    tree.pci(path(at(0, 8, 1)), 0, "0x1022", "0x060400");
    tree.pci(path(at(0, 8, 1), at(9)), 0, "0x1002", "0x038000");
    HostReport host = Host.read(root);
    assertThat(host.machine().gpus()).hasSize(2);
    assertThat(host.ownGpus()).containsExactly(0, 1);
    assertThat(host.machine().architecture()).isEqualTo("gfx90a");
  }

  @Test
  void virtualFunctionIsOnTheRailOfItsPort() {
    SysfsTree.sriov(root, 2).onlyNics("vf2_1", "vf7_0");
    Machine machine = Host.read(root).machine();
    assertThat(Stream.of("vf2_1", "mlx5_4", "vf7_0").map(nic -> Rails.of(machine, nic)))
        .containsExactly(2, 2, 7);
  }

  @Test
  void virtualMachineWithADomainPerDeviceGoesByNuma() {
    SysfsTree tree = new SysfsTree(root);
    for (int i = 0; i < 4; i++) {
      tree.nvidiaGpu("vmbus/g" + i + "/" + path("000" + (i + 1) + ":00:00.0"), 1 - i / 2, i);
      tree.nic(
          "ib" + i, "vmbus/n" + i + "/" + path("010" + i + ":00:00.0"), i / 2, "InfiniBand", 400);
    }
    tree.nic("an0", "vmbus/a/" + path("7f31:00:02.0"), 0, "Ethernet", 100);
    assertThat(ownNics(Host.read(root))).containsExactly("ib2", "ib3", "ib0", "ib1");
    Machine machine = Host.read(root).machine();
    assertThat(Stream.of("ib2", "ib3", "ib0", "ib1").map(nic -> Rails.of(machine, nic)))
        .containsExactly(0, 1, 2, 3);
  }

  @Test
  void flatBusSecondPortAndSoftwareDevice() {
    SysfsTree tree = new SysfsTree(root);
    tree.nvidiaGpu(path(at(0, 5, 0)), -1, 0);
    tree.nic("mlx4_0", path(at(0, 6, 0)), -1, "Ethernet", 40);
    tree.nic("rxe0", "virtual", -1, "Ethernet", 10);
    tree.down("mlx4_0")
        .write("sys/class/infiniband/mlx4_0/ports/2/state", "4: ACTIVE")
        .write("sys/class/infiniband/mlx4_0/ports/2/rate", "56 Gb/sec (4X FDR)")
        .write("sys/class/infiniband/mlx4_0/ports/2/link_layer", "InfiniBand");
    HostReport host = Host.read(root);
    assertThat(host.machine().nics())
        .containsExactlyInAnyOrder(
            new Nic("mlx4_0", 2, LinkLayer.InfiniBand, 56, new PciAddress(0, 0, 6, 0), null, false),
            new Nic("rxe0", 1, LinkLayer.Ethernet, 10, null, null, false));
    assertThat(distance(host, 0, "mlx4_0")).isEqualTo(Distance.PHB);
    assertThat(distance(host, 0, "rxe0")).isEqualTo(Distance.SYS);
  }
}
