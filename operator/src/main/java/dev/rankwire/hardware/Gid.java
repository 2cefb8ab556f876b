package dev.rankwire.hardware;

import java.net.Inet6Address;
import java.net.InetAddress;

/**
 * An entry of a RoCE port's GID table: an IP address that RDMA traffic may be sent from.
 *
 * @param v2 whether it is for RoCE v2; most NICs list each address once for each version
 */
public record Gid(int index, InetAddress address, boolean v2) {

  /** Every port has an fe80:: entry, even one that was given no address. */
  public boolean routable() {
    return !(address instanceof Inet6Address && address.isLinkLocalAddress());
  }
}
