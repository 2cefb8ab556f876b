package dev.rankwire.hardware;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A GPU, and how it reaches the node's NICs. A null is a fact that the source did not give. */
public record Gpu(@Nullable PciAddress pci, @Nullable Integer numa, Wiring wiring) {

  public static final String ONE_WIRING = "give every GPU either nics or links, the same for all";

  /** Null if the GPU is pinned, or has no link to that NIC. */
  public @Nullable Distance distanceTo(String nic) {
    return wiring instanceof Links links ? links.distances().get(nic) : null;
  }

  /** Whether that NIC is known to be within PXB. */
  public boolean isBeside(String nic) {
    Distance distance = distanceTo(nic);
    return distance != null && distance.withinPxb();
  }

  /** Either the user's choice or the distances to choose from. */
  public sealed interface Wiring {}

  /** NIC names, used as given. */
  public record Pinned(List<String> nics) implements Wiring {}

  /** The distance to each NIC, by name. A NIC that is not listed is never chosen for this GPU. */
  public record Links(Map<String, Distance> distances) implements Wiring {}
}
