package dev.rankwire.hardware.dump;

import static dev.rankwire.hardware.dump.Samples.fixture;
import static dev.rankwire.hardware.dump.Samples.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompanionsTest {
  private static final String MATRIX = fixture("matrix.txt");
  private static final String COMPUTE = "mlx5_0 mlx5_2 mlx5_3 mlx5_10";

  @ParameterizedTest
  @ValueSource(strings = {"ibstat.txt", "ibv_devinfo.txt", "ibdev2netdev.txt"})
  void settleWhatAMatrixCannot(String name) {
    assertThat(outcome(MATRIX)).startsWith("AmbiguousNics");
    assertThat(outcome(MATRIX + "$ tool\n" + fixture(name))).isEqualTo(COMPUTE);
    assertThat(outcome(fixture(name) + MATRIX)).isEqualTo(COMPUTE);
    assertThat(outcome(fixture(name)))
        .contains("InvalidDump", "alone has no distances", "nvidia-smi topo -m");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ibstat.txt", "ibv_devinfo.txt", "ibdev2netdev.txt"})
  void remarksPrefixesAndEscapesChangeNothing(String name) {
    String list = fixture(name);
    for (String pasted :
        List.of(
            list.replaceFirst("(?m)mlx5_2.*$", "$0  # rail 1"),
            list.replaceAll("(?m)(?<=\\S)$", " <-- is it active?"),
            list.replaceAll("(?m)^", "gpu-7: "),
            list.replaceAll("(?m)^", "[pod/check/main] 12:00:01 "),
            list.replaceAll("[_=>]", "\\\\$0"),
            list.replace(">", "&gt;").replace("  ", "&nbsp; "))) {
      assertThat(Dumps.read(MATRIX + pasted)).as(pasted).isEqualTo(Dumps.read(MATRIX + list));
    }
  }

  @Test
  void listsThatContradictEachOtherAreRefused() {
    String list = fixture("ibstat.txt");
    assertThat(outcome(MATRIX + list + list)).isEqualTo(COMPUTE);
    assertThat(outcome(MATRIX + list + list.replaceFirst("Active", "Down")))
        .contains("InvalidDump", "'mlx5_0' both up and down");
  }

  @Test
  void aMatrixInAJsonStringIsToldSo() {
    assertThat(outcome(MATRIX.replace("\t", "\\t").replace("\n", "\\n"))).contains("quoted string");
  }

  @Test
  void rdmaLinkGivesStateAndLinkLayer() {
    String list =
        """
        link mlx5_0/1 subnet_prefix fe80:0000:0000:0000 lid 7 sm_lid 1 lmc 0 state ACTIVE physical_state LINK_UP
        link mlx5_1/1 state ACTIVE physical_state LINK_UP netdev eth0
        link mlx5_2/1 subnet_prefix fe80:0000:0000:0000 lid 8 sm_lid 1 lmc 0 state ACTIVE physical_state LINK_UP
        link mlx5_3/1 subnet_prefix fe80:0000:0000:0000 lid 65535 sm_lid 0 lmc 0 state DOWN physical_state POLLING
        5/1: mlx5_10/1: subnet_prefix fe80:0000:0000:0000 lid 9 sm_lid 1 lmc 0 state ACTIVE physical_state LINK_UP
        """;
    assertThat(Dumps.read(MATRIX + list).nics())
        .filteredOn(nic -> !nic.down())
        .extracting(nic -> nic.name() + " " + nic.linkLayer())
        .containsExactly(
            "mlx5_0 InfiniBand", "mlx5_1 Ethernet", "mlx5_2 InfiniBand", "mlx5_10 InfiniBand");
  }

  @Test
  void giveLinkLayerAndSpeed() {
    assertThat(first(fixture("ibstat.txt")))
        .isEqualTo(new Nic("mlx5_0", 1, LinkLayer.InfiniBand, 400, null, 0, false));
    assertThat(first(fixture("ibv_devinfo.txt")))
        .isEqualTo(new Nic("mlx5_0", 1, LinkLayer.Ethernet, 200, null, 0, false));
    assertThat(
            first(
                    fixture("ibv_devinfo.txt")
                        .replace("0x02c9", "0x1d0f")
                        .replace("Ethernet", "Unspecified"))
                .linkLayer())
        .isEqualTo(LinkLayer.EFA);
    String ibstatus =
        fixture("ibstat.txt")
            .replaceAll("(?s)CA ('\\w+').*?Port 1:", "Infiniband device $1 port 1 status:")
            .replace("State: Active", "state:\t 4: ACTIVE")
            .replace("Rate: 400", "rate:\t 400 Gb/sec (4X NDR)");
    assertThat(first(ibstatus)).isEqualTo(first(fixture("ibstat.txt")));
  }

  @Test
  void aDeviceIsUsedThroughItsActivePort() {
    assertThat(
            first(
                fixture("ibstat.txt")
                    .replaceFirst("Port 1:", "Port 1:\nState: Down\nRate: 10\nPort 2:")))
        .isEqualTo(new Nic("mlx5_0", 2, LinkLayer.InfiniBand, 400, null, 0, false));
  }

  @Test
  void verboseIbdev2netdevGivesTheAddressAndThePortsOwnState() {
    String line =
        "0000:1b:00.0 mlx5_0 (MT4129 - X) Adapter (dual port)   fw 28.1.1 port 1 (DOWN  ) ==> ib0 (Down)";
    assertThat(first(fixture("ibdev2netdev.txt").replaceFirst(".*", line)))
        .isEqualTo(
            new Nic(
                "mlx5_0",
                1,
                LinkLayer.InfiniBand,
                null,
                PciAddress.parse("1b:00.0").orElseThrow(),
                0,
                true));
  }

  @Test
  void anIpoibInterfaceThatIsDownSaysNothingOfItsPort() {
    assertThat(Dumps.read(MATRIX + fixture("ibdev2netdev.txt").replace("ens", "ibs")).nics())
        .noneMatch(Nic::down);
  }

  @Test
  void interfaceNamesGiveEveryLinkLayerOrNone() {
    assertThat(Dumps.read(MATRIX + fixture("ibdev2netdev.txt").replace("ens0", "rdma0")).nics())
        .extracting(Nic::linkLayer)
        .containsOnlyNulls();
  }

  @Test
  void anUnlistedDeviceIsNotUsedButACutOffListIsRefused() {
    String list = fixture("ibdev2netdev.txt");
    assertThat(outcome(MATRIX + list.replaceFirst("mlx5_1 .*\n", ""))).isEqualTo(COMPUTE);
    assertThat(outcome(MATRIX + list.replaceFirst("mlx5_10 .*\n", "")))
        .contains("InvalidDump", "GPU3 (mlx5_10)");
    assertThat(outcome(MATRIX + fixture("ibstat.txt") + "CA 'mlx5_4'\n"))
        .contains("no port state for 'mlx5_4'");
  }

  @Test
  void theGpuListGivesAddresses() {
    String csv = fixture("gpus.csv");
    for (String list :
        List.of(
            csv, csv.replaceFirst(".*\n", ""), csv.replaceFirst("(0, .*\n)(1, .*\n)", "$2$1"))) {
      assertThat(Dumps.read(MATRIX + list).gpus())
          .extracting(gpu -> gpu.pci().toString())
          .containsExactly("0000:1a:00.0", "0000:3a:00.0", "0000:9a:00.0", "0000:ba:00.0");
    }
    assertThat(outcome("index, name\n0, NVIDIA H100\n")).contains("--query-gpu=index,pci.bus_id");
    assertThat(outcome(MATRIX + csv.replaceFirst("3, .*", ""))).contains("has 4 GPUs", "has 3");
  }

  @ParameterizedTest
  @CsvSource({
    "'', is empty",
    "=== ROCm System Management Interface ===, rocm-smi",
    "WEIGHT TABLE:, amd-smi",
    "NIC_LINK_TYPE_TABLE:, amd-smi",
    "node:7:7 [0] NCCL INFO NET/IB, NCCL's log",
    "DEV PORT INDEX GID, show_gids",
    "1b:00.0 Infiniband controller: Example, lspci",
    "hello, no format"
  })
  void otherToolsAreNamed(String text, String what) {
    assertThat(outcome(text)).contains("InvalidDump", what, "lstopo");
  }

  @ParameterizedTest
  @CsvSource({
    "NPU0 NPU1 CPU Affinity/NPU0 X PIX 0-7/NPU1 PIX X 8-15, npu-smi",
    "PPU0 NIC0 CPU Affinity/PPU0 X PXB 0-7/NIC0 PXB X, ppu-smi",
    "GPU0 GPU1 CPU Affinity/GPU0 X MX 0-7/GPU1 MX X 0-7/MX = MetaXLink, mx-smi"
  })
  void otherVendorsMatricesAreNotTakenForCutOffOnes(String lines, String tool) {
    assertThat(outcome(lines.replace('/', '\n')))
        .contains("InvalidDump", "is " + tool + " output", "NVIDIA and AMD GPUs only");
  }

  private static Nic first(String companion) {
    return Dumps.read(MATRIX + companion).nics().get(0);
  }
}
