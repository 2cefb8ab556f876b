package dev.rankwire.hardware;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.util.List;
import java.util.Set;

/**
 * What a container sees of its node.
 *
 * @param ownGpus indexes into the machine's GPUs, in the order that the container numbers them
 * @param inaccessible names of the machine's NICs that the container cannot use
 * @param dedicatedNics whether the NICs that it can use are its alone: virtual functions, or whole
 *     NICs that a device plugin or a claim handed to it
 */
public record HostReport(
    Machine machine, List<Integer> ownGpus, Set<String> inaccessible, boolean dedicatedNics) {

  /** A container whose NICs other pods may use too. */
  public HostReport(Machine machine, List<Integer> ownGpus, Set<String> inaccessible) {
    this(machine, ownGpus, inaccessible, false);
  }

  /**
   * The machine with its GPUs as an engine that has them all numbers them, which on AMD is not PCI
   * order.
   */
  public Machine inRuntimeOrder() {
    boolean all = ownGpus.size() == machine.gpus().size();
    if (!all && machine.vendor() == Vendor.AMD) {
      throw new Refusal(
          Reason.NoGpus,
          "only "
              + ownGpus.size()
              + " of the "
              + machine.gpus().size()
              + " AMD GPUs open here, so ROCm's order of them all is unknown: run on the node, or in a container that has every GPU");
    }
    return all
        ? new Machine(
            ownGpus.stream().map(machine.gpus()::get).toList(),
            machine.nics(),
            machine.vendor(),
            machine.architecture())
        : machine;
  }

  /** The only GPUs that load the accessible NICs; empty when any of the node's may. */
  public List<Integer> nicOwners() {
    return dedicatedNics ? ownGpus : List.of();
  }
}
