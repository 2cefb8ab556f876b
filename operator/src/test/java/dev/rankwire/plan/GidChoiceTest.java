package dev.rankwire.plan;

import static dev.rankwire.hardware.sysfs.SysfsTree.ip;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.Reason;
import dev.rankwire.hardware.Gid;
import dev.rankwire.hardware.RocePort;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GidChoiceTest {
  /** The pod's IPv4, IPv6 and link-local addresses; another's, and another's link-local one. */
  private static final Map<Character, InetAddress> ADDRESSES =
      Map.of(
          'p', ip("10.0.0.7"),
          's', ip("fd00::7"),
          'l', ip("fe80::7"),
          'o', ip("10.0.0.1"),
          'k', ip("fe80::1"));

  /** A word for each NIC and a letter for each slot: a capital is RoCE v2, and a dot is empty. */
  private static List<RocePort> ports(String tables) {
    List<RocePort> ports = new ArrayList<>();
    for (String table : tables.split(" ")) {
      List<Gid> gids = new ArrayList<>();
      for (int slot = 0; slot < table.length(); slot++) {
        char letter = table.charAt(slot);
        if (letter != '.') {
          InetAddress address = ADDRESSES.get(Character.toLowerCase(letter));
          gids.add(new Gid(slot, address, Character.isUpperCase(letter)));
        }
      }
      ports.add(new RocePort("nic" + ports.size(), gids, null));
    }
    return ports;
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          host network              | lLpP lL..pP       |   |   | []     |
          IPv6 is off               | kKpP kK..pP       |   |   | []     |
          macvlan                   | kKoO..pP kKoOoOpP |   | 7 | []     |
          the host's index declared | kKoO..pP kKoOoOpP | 3 | 7 | []     |
          an empty slot declared    | ....pP ....pP     | 3 | 5 | []     |
          its own index declared    | kKoOpPsS kKoOpPsS | 7 | 7 | []     |
          link-local declared       | lL lL             | 1 | 1 | []     |
          IPv4 before IPv6          | oOsSpP oOsSpP     |   | 5 | []     |
          IPv6 alone                | oOsS oOsS         |   | 3 | []     |
          IPv6 alone, host network  | LS LS             |   | 1 | []     |
          two families at one index | oOsS oOpP         |   |   | []     | nic0 [3], nic1 [3]
          no index fits             | oOpP oOoOpP       |   |   | []     | nic0 [3], nic1 [5]
          declared fits only one    | lLpP lL..pP       | 3 |   | []     | gidIndex 3 is not
          a port with no address    | lLpP lL           |   |   | [nic1] | of nic1, so the other
          one rail not attached     | kKoO kKoOpP       |   | 5 | [nic0] | of nic0, so the other
          the pod network           | kKoO kKoO         | 3 | 3 | []     | nic0, nic1, so RDMA
          """)
  void chooses(
      String name, String tables, Integer declared, Integer index, String dropped, String warning) {
    Set<InetAddress> pod = Set.of(ADDRESSES.get('p'), ADDRESSES.get('s'), ADDRESSES.get('l'));
    GidChoice choice = GidChoice.of(ports(tables), pod, declared);
    assertThat(choice.index()).isEqualTo(index);
    assertThat(choice.dropped()).hasToString(dropped);
    assertThat(choice.warnings())
        .hasSize(warning == null ? 0 : 1)
        .allMatch(w -> w.reason() == Reason.NoOwnGid && w.message().contains(warning));
  }
}
