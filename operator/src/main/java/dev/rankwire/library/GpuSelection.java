package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.Launch;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.Parallelism;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.RankLayout;
import dev.rankwire.plan.RankLayouts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Which of a container's GPUs the launch gives to its ranks. */
final class GpuSelection {
  private static final String BASE = "--base-gpu-id";
  private static final String STEP = "--gpu-id-step";

  private final Parallelism sizes;
  private final Launch launch;
  private final List<String> unreadable = new ArrayList<>();
  private final Optional<List<Integer>> visibleDevices;
  private final int base;
  private final int step;

  GpuSelection(LibrarySettings settings, Launch launch) {
    this.sizes = settings.parallelism();
    this.launch = launch;
    this.visibleDevices = readVisibleDevices(settings.gpu().vendor());
    this.base = sglangFlag(BASE, 0);
    this.step = sglangFlag(STEP, 1);
  }

  private Optional<List<Integer>> readVisibleDevices(Vendor vendor) {
    // ROCm's driver narrows first. HIP then picks from those, by its own variable or else CUDA's.
    boolean amd = vendor == Vendor.AMD;
    boolean hip = amd && launch.variable("HIP_VISIBLE_DEVICES").isPresent();
    Optional<List<Integer>> driver = amd ? indices("ROCR_VISIBLE_DEVICES") : Optional.empty();
    Optional<List<Integer>> runtime = indices(hip ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES");
    if (!unreadable.isEmpty()) {
      return Optional.empty();
    }
    if (driver.isEmpty() || runtime.isEmpty()) {
      return driver.or(() -> runtime);
    }
    if (Collections.max(runtime.get()) >= driver.get().size()) {
      throw new Refusal(
          Reason.InvalidLayout,
          "HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES count within the %s GPUs of ROCR_VISIBLE_DEVICES, and name one beyond them. Set only one of these variables."
              .formatted(driver.get().size()));
    }
    return Optional.of(runtime.get().stream().map(driver.get()::get).toList());
  }

  private Optional<List<Integer>> indices(String name) {
    Optional<Text> value = launch.variable(name);
    if (value.isEmpty()) {
      return Optional.empty();
    }
    String[] entries = value.get().chars().split(",");
    List<Integer> indices =
        Stream.of(entries).flatMap(entry -> new Text(entry).integer().stream()).distinct().toList();
    if (indices.isEmpty() || indices.size() < entries.length) {
      unreadable.add(name);
      return Optional.empty();
    }
    return Optional.of(indices);
  }

  private int sglangFlag(String flag, int byDefault) {
    Optional<Text> value = sizes.engine() == Engine.SGLang ? launch.flag(flag) : Optional.empty();
    if (value.isPresent() && value.get().integer().isEmpty()) {
      unreadable.add(flag);
    }
    return value.flatMap(Text::integer).orElse(byDefault);
  }

  Optional<List<Integer>> visibleDevices() {
    return visibleDevices;
  }

  /** The engine's GPUs by the numbers that CUDA_VISIBLE_DEVICES would give them. */
  SortedMap<Integer, GpuPlan> byContainerIndex(PodPlan plan) {
    SortedMap<Integer, GpuPlan> gpus = new TreeMap<>();
    for (int id = 0; id < plan.visible().size(); id++) {
      gpus.put(
          visibleDevices.isPresent() ? visibleDevices.get().get(id) : id, plan.visible().get(id));
    }
    return gpus;
  }

  /** Whether we can tell which GPU each rank has. */
  boolean ranksArePlaced() {
    return unreadable.isEmpty() && !vllmPlacesRanksItself();
  }

  /** Whether we can tell which GPU the engine means by an id. */
  boolean idsAreKnown() {
    return unreadable.stream().allMatch(name -> name.equals(BASE) || name.equals(STEP))
        && launch
            .variable("SGLANG_ONE_VISIBLE_DEVICE_PER_PROCESS")
            .filter(value -> value.isTrue() || !value.isKnown())
            .isEmpty();
  }

  boolean usesRay() {
    return Stream.of("--distributed-executor-backend", "--data-parallel-backend", "-dpb")
            .anyMatch(flag -> launch.flag(flag).filter(value -> value.is("ray")).isPresent())
        || Stream.of("ray start", "--ray_address", "--ray_cluster_size").anyMatch(launch::mentions);
  }

  private boolean vllmPlacesRanksItself() {
    return sizes.engine() == Engine.vLLM
        && (usesRay()
            || launch.flag("--device-ids").isPresent()
            || launch.flag("--prefill-context-parallel-size", "-pcp").isPresent());
  }

  /** The GPUs that ranks use, or all that they could use when we cannot tell. */
  List<GpuPlan> inUse(PodPlan plan) {
    return ranksArePlaced()
        ? plan.layout().ranks().stream().map(plan::gpuOf).distinct().toList()
        : plan.visible();
  }

  RankLayout layout(int gpusPerPod) {
    Optional<Integer> nodes = nodes();
    int gpus = Math.min(gpusPerPod, visibleDevices.map(List::size).orElse(gpusPerPod));
    gpus = Math.min(gpus, statedRanksPerPod(nodes).orElse(gpus));
    int world = sizes.worldSize();
    int spread = nodes.filter(n -> n > 1 && divides(n, world)).map(n -> world / n).orElse(gpus);
    if (base == 0 && step == 1 && spread < gpus) {
      throw new Refusal(
          Reason.ParallelismMismatch,
          "The command has --nnodes %s, which puts %s ranks in a pod that has %s GPUs. To leave the others idle, write gpusPerPod: %2$s; else correct --nnodes or the pod's GPU count."
              .formatted(world / spread, spread, gpus));
    }
    RankLayout layout = RankLayouts.of(sizes, gpus, base, step);
    if (nodes.isPresent() && nodes.get() != layout.pods()) {
      throw new Refusal(
          Reason.ParallelismMismatch,
          "The command has --nnodes %s, but %s ranks with %s usable GPUs in a pod make %s. Write --nnodes %s, or change the pod's GPU count."
              .formatted(
                  nodes.get(),
                  sizes.worldSize(),
                  gpus,
                  layout.pods() == 1 ? "one pod" : layout.pods() + " pods",
                  layout.pods()));
    }
    return layout;
  }

  /** Whether the command shows that it starts every rank in its own pod. */
  boolean staysInOnePod() {
    boolean mayJoinOthers =
        launch.incomplete() || launch.flag("--nnodes", "-n").isPresent() || spansPodsByItself();
    return !mayJoinOthers || nodes().equals(Optional.of(1));
  }

  private Optional<Integer> nodes() {
    // With an outside load balancer, each of vLLM's replicas is a launch with nodes of its own.
    boolean perReplica = launch.flag("--data-parallel-rank", "-dpn").isPresent();
    Optional<Integer> nodes = launch.flag("--nnodes", "-n").flatMap(Text::integer);
    // Ray and vLLM's replicas reach other pods with that flag at its default.
    return nodes.filter(count -> !perReplica && (count != 1 || !spansPodsByItself()));
  }

  private boolean spansPodsByItself() {
    return sizes.engine() == Engine.vLLM && (usesRay() || sizes.data() > 1);
  }

  /** A pod's share of the ranks, where the command tells it better than the GPU count does. */
  private Optional<Integer> statedRanksPerPod(Optional<Integer> nodes) {
    if (!unreadable.isEmpty() && base == 0 && step == 1) {
      return nodes.filter(n -> divides(n, sizes.worldSize())).map(n -> sizes.worldSize() / n);
    }
    return launch
        .flag("--data-parallel-size-local", "-dpl")
        .flatMap(Text::integer)
        .filter(local -> divides(local, sizes.data()))
        .map(local -> local * sizes.tensor() * sizes.pipeline());
  }

  private static boolean divides(int part, int whole) {
    return part > 0 && whole % part == 0;
  }

  List<Finding> warnings() {
    List<Finding> warnings = new ArrayList<>();
    for (String name : unreadable) {
      warnings.add(
          Context.unverified(
              "%s cannot be read as one list of GPU numbers, so each rank gets all of the pod's NICs. For each rank to get its own, write it out, as in %s."
                  .formatted(name, name.startsWith("--") ? name + " 2" : name + "=0,1,2,3")));
    }

    return warnings;
  }
}
