package dev.rankwire.launch;

import dev.rankwire.hardware.Vendor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An engine's container, without Rankwire's own additions. It is read from a pod spec or, in the
 * wrapper, from the running process.
 *
 * @param command empty when the image's entrypoint runs
 * @param env variables that the pod's controller provides come first, then the container's own
 * @param envFrom whether variables also come from a ConfigMap or Secret, which we cannot see
 * @param mountPaths where it mounts volumes
 */
public record EngineContainer(
    String name,
    String image,
    List<String> command,
    List<String> args,
    List<UserVariable> env,
    boolean envFrom,
    Devices devices,
    List<String> mountPaths) {

  /** Stands in when there is no workload to read: an unknown command, with RDMA access. */
  public static final EngineContainer UNKNOWN =
      new EngineContainer(
          "engine",
          "",
          List.of(),
          List.of(),
          List.of(),
          false,
          new Devices(null, false, false, true, false),
          List.of());

  /** A variable as written, before {@code $(VAR)} expansion; null for a {@code valueFrom}. */
  public record UserVariable(String name, @Nullable String value) {}

  /** GPUs asked of a device plugin. */
  public record GpuRequest(Vendor vendor, int count) {}

  /**
   * The devices that a container is given.
   *
   * @param claims whether it uses a resource claim, which may bring GPUs or NICs
   * @param seesAllGpus whether it can open every GPU of the node, whatever it was allotted
   * @param rdmaAccess whether anything could give it an RDMA device
   * @param efa whether its RDMA devices are AWS's EFA
   */
  public record Devices(
      @Nullable GpuRequest gpus,
      boolean claims,
      boolean seesAllGpus,
      boolean rdmaAccess,
      boolean efa) {}

  public boolean isUnknown() {
    return equals(UNKNOWN);
  }
}
