package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import dev.rankwire.hardware.Nic;
import dev.rankwire.plan.GpuPlan;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Lists of NICs, in the spellings that libraries share. */
public final class Nics {
  private Nics() {}

  /** The GPUs' NICs, each once, in the order of the GPUs. */
  public static List<Nic> of(Collection<GpuPlan> gpus) {
    return gpus.stream().flatMap(gpu -> gpu.nics().stream()).distinct().toList();
  }

  /** {@code mlx5_0,mlx5_3} */
  public static String names(List<Nic> nics) {
    return nics.stream().map(Nic::name).collect(joining(","));
  }

  /** {@code mlx5_0:1,mlx5_3:1} */
  public static String withPorts(List<Nic> nics) {
    return nics.stream().map(nic -> nic.name() + ":" + nic.port()).collect(joining(","));
  }

  /** The verbs port, if all of them use the same one. */
  public static Optional<Integer> commonPort(List<Nic> nics) {
    List<Integer> ports = nics.stream().map(Nic::port).distinct().toList();
    return ports.size() == 1 ? Optional.of(ports.get(0)) : Optional.empty();
  }
}
