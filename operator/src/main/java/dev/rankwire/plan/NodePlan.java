package dev.rankwire.plan;

import dev.rankwire.Finding;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import java.util.List;

/** Which GPU of a node uses which NICs, and why each other NIC is not used. */
public record NodePlan(
    Machine machine, List<GpuPlan> gpus, List<LeftOut> leftOut, List<Finding> warnings) {

  /** The node's compute NICs: those that some GPU uses, in the order of the GPUs. */
  public List<Nic> nics() {
    return gpus.stream().flatMap(gpu -> gpu.nics().stream()).distinct().toList();
  }

  /** A NIC that no GPU uses; {@code why} is a short phrase such as "port is down". */
  public record LeftOut(Nic nic, String why) {}
}
