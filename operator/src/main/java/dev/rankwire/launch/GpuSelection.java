package dev.rankwire.launch;

import dev.rankwire.Count;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Vendor;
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
public final class GpuSelection {
  private static final String BASE = "--base-gpu-id";
  private static final String STEP = "--gpu-id-step";

  private final Sizes sizes;
  private final Launch launch;
  private final List<String> unreadable = new ArrayList<>();
  private final Optional<List<Integer>> visibleDevices;
  private final int base;
  private final int step;

  public GpuSelection(Launch launch, Sizes sizes, Vendor vendor) {
    this.sizes = sizes;
    this.launch = launch;
    this.visibleDevices = readVisibleDevices(vendor);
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
    Optional<Text> value = launch.engine() == Engine.SGLang ? launch.flag(flag) : Optional.empty();
    if (value.isPresent() && value.get().integer().isEmpty()) {
      unreadable.add(flag);
    }
    return value.flatMap(Text::integer).orElse(byDefault);
  }

  /** The GPUs that the engine is narrowed to, in the order in which it numbers them. */
  public Optional<List<Integer>> visibleDevices() {
    return visibleDevices;
  }

  /** The engine's GPUs by the numbers that CUDA_VISIBLE_DEVICES would give them. */
  public SortedMap<Integer, GpuPlan> byContainerIndex(PodPlan plan) {
    SortedMap<Integer, GpuPlan> gpus = new TreeMap<>();
    for (int id = 0; id < plan.visible().size(); id++) {
      gpus.put(
          visibleDevices.isPresent() ? visibleDevices.get().get(id) : id, plan.visible().get(id));
    }
    return gpus;
  }

  /** Whether we can tell which GPU each rank has. */
  public boolean ranksArePlaced(RankLayout layout) {
    return layout.sized()
        && unreadable.isEmpty()
        && launch.engine() != Engine.Other
        && !launch.usesRay()
        && launch.flag("--device-ids").isEmpty()
        && (launch.engine() == Engine.SGLang || sizes.context().orElse(0) == 1);
  }

  /** Whether we can tell which GPU the engine means by an id. */
  public boolean idsAreKnown() {
    return unreadable.stream().allMatch(name -> name.equals(BASE) || name.equals(STEP))
        && launch
            .variable("SGLANG_ONE_VISIBLE_DEVICE_PER_PROCESS")
            .filter(value -> value.isTrue() || !value.isKnown())
            .isEmpty();
  }

  /** The GPUs that ranks use, or all that they could use when we cannot tell. */
  public List<GpuPlan> inUse(PodPlan plan) {
    return ranksArePlaced(plan.layout())
        ? plan.layout().ranks().stream().map(plan::gpuOf).distinct().toList()
        : plan.visible();
  }

  /**
   * The ranks of a group whose pods each have this many GPUs.
   *
   * @throws Refusal when the engine cannot run so
   */
  public RankLayout layout(int gpusPerPod) {
    int gpus = Math.min(gpusPerPod, visibleDevices.map(List::size).orElse(gpusPerPod));
    Parallelism known = sizes.parallelism().orElse(null);
    if (known == null || (sizes.assumesDefaults() && leavesRoomForHiddenSizes(known, gpus))) {
      return RankLayouts.unsized(gpus);
    }
    RankLayouts.checkSizes(known);
    Optional<Integer> nodes = nodes();
    int share = statedRanksPerPod(known).orElse(gpus);
    int spanned = (int) Math.min(gpus, base + (share - 1L) * Math.max(1, step) + 1);
    RankLayout layout = RankLayouts.of(known, spanned, base, step);
    if (nodes.isPresent() && nodes.get() != layout.pods()) {
      throw new Refusal(
          Reason.ParallelismMismatch,
          "The command has --nnodes %s, but %s ranks with %s usable GPUs in a pod make %s. Write --nnodes %s, or change the pod's GPU count."
              .formatted(
                  nodes.get(),
                  known.worldSize(),
                  gpus,
                  Count.of(layout.pods(), "pod"),
                  layout.pods()));
    }
    return layout;
  }

  /** Whether the sizes that we can see would leave GPUs without a rank. */
  private boolean leavesRoomForHiddenSizes(Parallelism known, int gpus) {
    return known.worldSize() < (long) gpus * statedPods().orElse(1);
  }

  /** Whether the command shows that it starts every rank in its own pod. */
  public boolean staysInOnePod() {
    boolean mayJoinOthers =
        launch.incomplete() || launch.flag("--nnodes", "-n").isPresent() || spansPodsByItself();
    return !mayJoinOthers || nodes().equals(Optional.of(1));
  }

  /** The pods of a group by {@code --nnodes}, else by the size of a LeaderWorkerSet. */
  public Optional<Integer> statedPods() {
    return nodes()
        .or(() -> launch.variable("LWS_GROUP_SIZE").flatMap(Text::integer))
        .filter(pods -> pods > 0);
  }

  /** This pod's place in its group, if the command tells it. */
  public Optional<Integer> podOffset(RankLayout layout) {
    int replicasInPod = Math.max(1, sizes.data().orElse(1) / layout.pods());
    return integer("--node-rank", "-r")
        .or(() -> integer("--data-parallel-start-rank", "-dpr").map(rank -> rank / replicasInPod))
        .or(() -> layout.pods() == 1 ? Optional.of(0) : Optional.empty())
        .filter(offset -> offset < layout.pods());
  }

  private Optional<Integer> nodes() {
    // With an outside load balancer, each of vLLM's replicas is a launch with nodes of its own.
    boolean perReplica = launch.flag("--data-parallel-rank", "-dpn").isPresent();
    // Ray and vLLM's replicas reach other pods with that flag at its default.
    return integer("--nnodes", "-n")
        .filter(count -> !perReplica && (count != 1 || !spansPodsByItself()));
  }

  private boolean spansPodsByItself() {
    return launch.usesRay()
        || launch.engine() == Engine.Other
        || (launch.engine() == Engine.vLLM && sizes.data().orElse(2) > 1);
  }

  /** A pod's share of the ranks, where the command tells it. */
  public Optional<Integer> statedRanksPerPod(Parallelism known) {
    return integer("--data-parallel-size-local", "-dpl")
        .filter(local -> divides(local, known.data()))
        .map(local -> local * (known.worldSize() / known.data()))
        .or(
            () ->
                nodes().filter(n -> divides(n, known.worldSize())).map(n -> known.worldSize() / n));
  }

  private Optional<Integer> integer(String... spellings) {
    return launch.flag(spellings).flatMap(Text::integer);
  }

  private static boolean divides(int part, int whole) {
    return part > 0 && whole % part == 0;
  }

  /** The variables and flags that select GPUs in a way that cannot be read. */
  public List<String> unreadable() {
    return List.copyOf(unreadable);
  }
}
