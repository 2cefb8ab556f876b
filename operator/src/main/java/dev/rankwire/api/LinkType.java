package dev.rankwire.api;

/** What a NIC speaks. Ethernet means RoCE. */
public enum LinkType {
  InfiniBand,
  Ethernet,
  EFA,
  Slingshot
}
