package dev.rankwire.launch;

import dev.rankwire.hardware.Vendor;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An engine's container, without Rankwire's own additions. It is read from a pod spec or, in the
 * wrapper, from the running process.
 *
 * @param command empty when the image's entrypoint runs
 * @param env variables that the pod's controller provides come first, then the container's own
 * @param envFrom whether a ConfigMap or Secret, which we cannot see, may give it settings
 * @param mountPaths where it mounts volumes
 * @param observed null unless it is read from the running process
 */
public record EngineContainer(
    String name,
    String image,
    List<String> command,
    List<String> args,
    List<UserVariable> env,
    boolean envFrom,
    Devices devices,
    List<String> mountPaths,
    @Nullable Observed observed) {

  /** As a pod spec shows it. */
  public EngineContainer(
      String name,
      String image,
      List<String> command,
      List<String> args,
      List<UserVariable> env,
      boolean envFrom,
      Devices devices,
      List<String> mountPaths) {
    this(name, image, command, args, env, envFrom, devices, mountPaths, null);
  }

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
   * @param claims whether it uses a resource claim, which may bring GPUs
   * @param seesAllGpus whether it can open every GPU of the node, whatever it was allotted
   * @param rdmaAccess whether something is known to give it an RDMA device
   * @param efa whether its RDMA devices are AWS's EFA
   * @param mayBringNics whether its pod has a resource claim or a Multus network, which may bring
   *     NICs
   */
  public record Devices(
      @Nullable GpuRequest gpus,
      boolean claims,
      boolean seesAllGpus,
      boolean rdmaAccess,
      boolean efa,
      boolean mayBringNics,
      Network network) {

    /** For a container whose pod spec is not at hand. */
    public Devices(
        @Nullable GpuRequest gpus,
        boolean claims,
        boolean seesAllGpus,
        boolean rdmaAccess,
        boolean efa) {
      this(gpus, claims, seesAllGpus, rdmaAccess, efa, false, Network.Unknown);
    }
  }

  /** Where a pod has addresses. RoCE needs one on the fabric. */
  public enum Network {
    /** On the cluster's pod network alone. */
    Pod,
    /** The node's own. */
    Host,
    /** Also on a second network, such as macvlan or SR-IOV. */
    Secondary,
    Unknown
  }

  /**
   * What only the wrapper sees.
   *
   * @param packageVersions of the installed Python packages, by name
   * @param gidIndex of the pod's own RoCE address, where that replaces {@code fabric.gidIndex}
   * @param ownNics whether the NICs that open are this pod's alone, as SR-IOV functions are
   */
  public record Observed(
      Map<String, String> packageVersions, @Nullable Integer gidIndex, boolean ownNics) {}

  /** The same as a process: its words are past the kubelet, and {@code env} is all that it has. */
  public EngineContainer running(Observed seen) {
    return new EngineContainer(name, image, command, args, env, false, devices, mountPaths, seen);
  }

  public boolean isRunning() {
    return observed != null;
  }

  public boolean isUnknown() {
    return equals(UNKNOWN);
  }

  /** The command, then its arguments. */
  public List<String> words() {
    return Stream.concat(command.stream(), args.stream()).toList();
  }

  public boolean hasVariable(String variable) {
    return env.stream().anyMatch(entry -> entry.name().equals(variable));
  }
}
