package dev.rankwire.hardware;

import org.jspecify.annotations.Nullable;

/**
 * An RDMA device. A null is a fact that the source did not give.
 *
 * @param port the verbs port
 * @param down whether the port is known to be down
 */
public record Nic(
    String name,
    int port,
    @Nullable LinkLayer linkLayer,
    @Nullable Integer speedGbps,
    @Nullable PciAddress pci,
    @Nullable Integer numa,
    boolean down) {

  /** A name that is safe in a shell script, in JSON and in every library's list syntax. */
  public static final String NAME_SYNTAX = "^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$";

  /**
   * A NIC of which only the name is known. Few names give away a link layer: rdmap16s0 can be any
   * device that udev renamed.
   */
  public static Nic named(String name) {
    LinkLayer layer =
        name.matches("efa_\\d+")
            ? LinkLayer.EFA
            : name.matches("cxi\\d+") ? LinkLayer.Slingshot : null;
    return new Nic(name, 1, layer, null, null, null, false);
  }

  /** Whether both are known to be functions of one card, physical or virtual. */
  public boolean sharesCardWith(Nic other) {
    return pci != null
        && other.pci != null
        && pci.domain() == other.pci.domain()
        && pci.bus() == other.pci.bus();
  }
}
