package dev.rankwire.hardware.sysfs;

import static dev.rankwire.hardware.sysfs.SysfsTree.ip;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.Gid;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.RocePort;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RocePortsTest {
  private static final String DEVICE = "sys/class/infiniband/mlx5_0/";

  @TempDir Path root;
  private SysfsTree tree;

  @BeforeEach
  void hostWithOneAddress() {
    tree = new SysfsTree(root);
    tree.nic("mlx5_0", "virtual", 0, "Ethernet", 400);
    tree.gid("mlx5_0", 0, "fe80::1", 1, "eth2").gid("mlx5_0", 1, "10.0.0.1", 2, "eth2");
  }

  private List<RocePort> read(Integer declared) {
    return RocePorts.read(root, List.of(Nic.named("mlx5_0")), Set.of(ip("10.0.0.7")), declared);
  }

  @Test
  void findsThePodsEntryPastAnyNumberOfEmptySlots() {
    for (int slot = 2; slot < 1023; slot++) {
      tree.write(
          DEVICE + "ports/1/gids/" + slot, (slot == 2 ? "fe80" : "0000") + ":0000".repeat(7));
    }
    tree.write(DEVICE + "ports/1/gids/3", "").gid("mlx5_0", 1023, "10.0.0.7", 2, "net1");
    assertThat(read(null).get(0).gids())
        .containsExactly(
            new Gid(0, ip("fe80::1"), false),
            new Gid(1, ip("10.0.0.1"), true),
            new Gid(1023, ip("10.0.0.7"), true));
  }

  @Test
  void stopsAtALongGapAfterThePodsEntryButReadsTheDeclaredSlot() {
    tree.gid("mlx5_0", 3, "10.0.0.7", 2, "net1").gid("mlx5_0", 9, "10.0.0.8", 2, "net1");
    tree.gid("mlx5_0", 200, "10.0.0.9", 2, "net1");
    assertThat(read(null).get(0).gids()).extracting(Gid::index).containsExactly(0, 1, 3, 9);
    assertThat(read(200).get(0).gids()).extracting(Gid::index).endsWith(200);
  }

  @ParameterizedTest
  @CsvSource({"1500, 1024", "4191, 2048", "4192, 4096", "9000, 4096"})
  void mtuIsWhatFitsInAFrameOfThePodsInterface(String frame, int mtu) {
    tree.gid("mlx5_0", 3, "10.0.0.7", 2, "net1").write("sys/class/net/net1/mtu", frame);
    assertThat(read(null).get(0).mtu()).isEqualTo(mtu);
  }

  @Test
  void anotherPodsInterfaceOfTheSameNameGivesNoMtu() {
    tree.gid("mlx5_0", 3, "10.0.0.8", 2, "net1").write("sys/class/net/net1/mtu", "9000");
    assertThat(read(null).get(0).mtu()).isNull();
  }

  @ParameterizedTest
  @CsvSource({"ports/1/link_layer, InfiniBand", "node_type, 4: RNIC"})
  void otherTransportsHaveNoRocePort(String file, String value) {
    tree.write(DEVICE + file, value);
    assertThat(read(null)).isEmpty();
  }
}
