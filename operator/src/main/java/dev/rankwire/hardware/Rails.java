package dev.rankwire.hardware;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * Numbers a node's rails, so that two pods can be compared. Rails are cabled by position: the NIC
 * of GPU n goes to the same switch on every node. Names are no guide, since each virtual function
 * has its own, and neither are subnets, which may be as small as one link.
 */
public final class Rails {
  private Rails() {}

  /**
   * The rail of one of the machine's NICs, as the index of the GPU that it is cabled for. Where
   * several cards are nearest to the same GPUs, they pair up in PCI order. Ports that cannot be
   * told apart get one number, so an error can only hide a mismatch.
   *
   * @param machine as read from the host, with distances
   */
  public static int of(Machine machine, String name) {
    Nic nic = machine.nics().stream().filter(n -> n.name().equals(name)).findFirst().orElseThrow();
    List<Integer> gpus = nearestGpus(machine, nic);
    List<Nic> cards = new ArrayList<>(List.of(nic));
    for (Nic other : machine.nics()) {
      if (nic.pci() != null
          && other.pci() != null
          && other.linkLayer() == nic.linkLayer()
          && cards.stream().noneMatch(other::sharesCardWith)
          && nearestGpus(machine, other).equals(gpus)) {
        cards.add(other);
      }
    }
    cards.sort(Comparator.comparing(Nic::pci, Comparator.nullsFirst(Comparator.naturalOrder())));
    return gpus.get(cards.indexOf(nic) * gpus.size() / cards.size());
  }

  private static List<Integer> nearestGpus(Machine machine, Nic nic) {
    List<Gpu> gpus = machine.gpus();
    Distance least =
        gpus.stream()
            .map(gpu -> gpu.distanceTo(nic.name()))
            .filter(Objects::nonNull)
            .min(Comparator.naturalOrder())
            .orElse(null);
    return IntStream.range(0, gpus.size())
        .filter(index -> gpus.get(index).distanceTo(nic.name()) == least)
        .boxed()
        .toList();
  }
}
