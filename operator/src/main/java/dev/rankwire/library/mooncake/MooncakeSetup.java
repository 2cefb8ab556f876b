package dev.rankwire.library.mooncake;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.launch.EngineVersion;
import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.Text;
import dev.rankwire.library.ConfigFile;
import dev.rankwire.library.EngineFacts;
import dev.rankwire.library.JsonText;
import dev.rankwire.library.LibrarySetup;
import dev.rankwire.library.NicScope;
import dev.rankwire.library.Nics;
import dev.rankwire.library.OwnList;
import dev.rankwire.library.PerRankEnv;
import dev.rankwire.library.Placeholders;
import dev.rankwire.library.Rails;
import dev.rankwire.library.Variable;
import dev.rankwire.library.Variables;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.Rank;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Mooncake, as a KV store and as the transfer engine between prefill and decode. */
public final class MooncakeSetup implements LibrarySetup {
  public static final String DEVICE = "MOONCAKE_DEVICE";
  public static final String SAME_NAME_AFFINITY = "MC_ENABLE_DEST_DEVICE_AFFINITY";
  public static final String PEER_AFFINITY = "MC_ENABLE_HCA_PEER_AFFINITY";

  static final List<String> FILTERS =
      List.of("MC_TE_FILTERS", "MC_MS_FILTERS", "MC_CUSTOM_TOPO_JSON");

  private static final String HOSTNAME = "MOONCAKE_LOCAL_HOSTNAME";
  private static final String DEVICE_NAME = "RANKWIRE_DEVICE_NAME";
  private static final String GPU_DEVICES = "RANKWIRE_GPU_DEVICES";

  private final EngineFacts facts;
  private final MooncakeUse use;

  public MooncakeSetup(EngineFacts facts) {
    this.facts = facts;
    this.use = new MooncakeUse(facts);
  }

  @Override
  public List<String> selectors() {
    return facts.runs(Engine.SGLang)
        ? Stream.concat(Stream.of(DEVICE), FILTERS.stream()).toList()
        : FILTERS;
  }

  @Override
  public List<Variable> variables() {
    List<Variable> variables = new ArrayList<>();
    variables.add(Variables.planned(DEVICE_NAME, plan -> JsonText.string(deviceName(plan))));
    if (facts.runs(Engine.SGLang)) {
      variables.add(
          Variables.planned(
              GPU_DEVICES,
              plan -> takesGpuMap() ? JsonText.object(devices(plan).byGpuId()) : plainList(plan)));
      if (!use.storeNeedsNoNic) {
        variables.add(Variables.planned(DEVICE, this::deviceName));
      }
      // SGLang's default is localhost, where no other pod can reach this one's segment.
      if (use.store && facts.launch().setting("LOCAL_HOSTNAME").isEmpty()) {
        variables.add(new Variable.PodField(HOSTNAME, "status.podIP"));
      }
    }
    variables.add(
        new Variable.Planned(
            "MC_IB_PORT",
            plan ->
                Nics.commonPort(facts.neededNics(plan))
                    .filter(port -> port != 1)
                    .map(String::valueOf)));
    variables.addAll(Variables.ifSet("MC_GID_INDEX", facts.gidIndex()));
    variables.addAll(Variables.ifSet("MC_IB_TC", facts.settings().trafficClass()));
    // With both affinities set, Mooncake turns both off.
    if (isIsolated() && facts.launch().setting(PEER_AFFINITY).isEmpty()) {
      variables.add(new Variable.Literal(SAME_NAME_AFFINITY, "1"));
    }
    return variables;
  }

  private boolean isIsolated() {
    return facts.settings().rails() == Rails.Isolated;
  }

  private boolean takesGpuMap() {
    return SglangReleases.takesGpuMap(facts.container(), use.transfers);
  }

  private boolean takesRankMap() {
    return facts.runs(Engine.SGLang)
        && !use.needsPlainList
        && !facts.keepsToOneRail()
        && SglangReleases.takesRankMap(facts.container());
  }

  /** A map by rank where the engine takes one; else a plain list, which suits every rank. */
  private String deviceName(PodPlan plan) {
    if (use.storeNeedsNoNic && use.used == Evidence.No) {
      return "";
    }
    return takesRankMap() && plan.layout().sized()
        ? JsonText.object(devices(plan).byKey())
        : plainList(plan);
  }

  private String plainList(PodPlan plan) {
    return Nics.names(facts.neededNics(plan));
  }

  /** Whether the store is seen to look up a map whose entries differ. */
  public boolean readsMapByRank() {
    boolean read =
        use.storeReadsPlannedName
            || (use.store && use.files.values().stream().anyMatch(MooncakeUse.File::certain));
    return read && takesRankMap() && facts.settings().nicScope() != NicScope.Pod;
  }

  /** A GPU's own MOONCAKE_DEVICE, where a store would take it in place of a key that GPUs share. */
  public Optional<BiFunction<PodPlan, GpuPlan, String>> byGpu() {
    return use.storeReadsVariable && takesRankMap()
        ? Optional.of((plan, gpu) -> devices(plan).of(gpu))
        : Optional.empty();
  }

  @Override
  public List<Variable> keptWhenOverridden() {
    return variables().stream().filter(variable -> isKeptWhenOverridden(variable.name())).toList();
  }

  /** The user's own list keeps to one rail only with the affinity. */
  private boolean isKeptWhenOverridden(String name) {
    return name.equals(SAME_NAME_AFFINITY)
        ? use.used != Evidence.No && !facts.userSets(name)
        : List.of(DEVICE_NAME, GPU_DEVICES, HOSTNAME).contains(name)
            && facts.launch().refersTo(name);
  }

  @Override
  public Evidence use() {
    return use.used;
  }

  @Override
  public boolean canUse(@Nullable PodPlan plan) {
    return use.readsPlannedNics || (facts.hasRdmaAccess() && !facts.container().devices().efa());
  }

  @Override
  public boolean isOverriddenByFlag() {
    return !use.ownDevices.isEmpty() || !use.problems.isEmpty();
  }

  @Override
  public boolean takesValues(@Nullable PodPlan plan) {
    boolean fabric =
        isIsolated()
            || facts.settings().gidIndex() != null
            || facts.settings().trafficClass() != null;
    return (use.readsPlannedNics || fabric) && facts.isWorthConfiguring(use.used);
  }

  @Override
  public Optional<String> forcedToTcp() {
    return Optional.ofNullable(use.forcedTcp)
        .filter(setting -> facts.hasRdmaAccess() && use.used == Evidence.No);
  }

  public List<OwnList> ownLists() {
    return use.ownDevices.stream().map(OwnDevices::asList).toList();
  }

  public List<Finding> problems(@Nullable PodPlan plan) {
    List<Finding> problems = new ArrayList<>(use.problems);
    for (OwnDevices own : use.ownDevices) {
      mapThatIsNotParsed(own).or(() -> own.problem(plan, facts)).ifPresent(problems::add);
    }
    return problems;
  }

  /** A map of the user's, where Mooncake would get it as the name of one NIC. */
  private Optional<Finding> mapThatIsNotParsed(OwnDevices own) {
    if (!own.value().startsWith("{")) {
      return Optional.empty();
    }
    if (!own.byRank()) {
      return takesGpuMap()
          ? Optional.empty()
          : Optional.of(
              tooOldForGpuMap("The ib-device flag has one. Write $(RANKWIRE_NICS) there"));
    }
    if (!facts.runs(Engine.SGLang) || (use.needsPlainList && own.source().equals(DEVICE))) {
      return Optional.of(
          new Finding(
              Reason.DeviceNameShadowed,
              "%s is a map, and this launch takes only a list there. %s"
                  .formatted(own.source(), own.fix())));
    }
    return SglangReleases.takesRankMap(facts.container())
        ? Optional.empty()
        : Optional.of(
            new Finding(
                Reason.EngineVersion,
                "%s is a map, which SGLang takes only from v0.5.6. %s"
                    .formatted(own.source(), own.fix())));
  }

  private Finding tooOldForGpuMap(String rest) {
    return new Finding(
        Reason.EngineVersion,
        "SGLang %s takes no map of NICs by GPU here. %s, or use v0.5.13 or later."
            .formatted(EngineVersion.of(facts.container()).orElseThrow(), rest));
  }

  public List<ConfigFile> configFiles() {
    return use.files.values().stream().map(this::configFile).toList();
  }

  private ConfigFile configFile(MooncakeUse.File file) {
    Finding unfilled =
        new Finding(
            file.certain() ? Reason.DeviceNameShadowed : Reason.Unverified,
            "Mooncake %s its NICs from %s (%s). Give the container a command and write that path out in full, so that the wrapper can fill in a copy; or run rankwire render with the file's ConfigMap among its files; or have the command write the file with %s"
                .formatted(
                    file.certain() ? "takes" : "may take",
                    file.path(),
                    file.source(),
                    file.format().line("device_name", "$RANKWIRE_DEVICE_NAME")));
    return new ConfigFile(
        file.path(),
        file.format(),
        facts.runs(Engine.SGLang),
        file.redirectable(),
        this::deviceName,
        plan -> secondEngine(plan).isPresent(),
        unfilled);
  }

  /** About the user's own devices, which stand whether or not we configure the rest. */
  public List<Finding> ownDeviceWarnings(@Nullable PodPlan plan) {
    return use.ownDevices.stream().flatMap(own -> own.warning(plan, facts).stream()).toList();
  }

  @Override
  public List<Finding> podSpecWarnings() {
    return Stream.concat(use.podSpecWarnings.stream(), assumedSizes().stream()).toList();
  }

  private Optional<Finding> assumedSizes() {
    if (!readsMapByRank()
        || !facts.sizes().assumesDefaults()
        || facts.sizes().parallelism().isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Reason.Unverified,
            "Some of the engine's flags cannot be read, and may hold a size that changes the map by rank. To settle it, write in the resource "
                + facts.sizes().linesToWrite()));
  }

  @Override
  public List<Finding> warnings(@Nullable PodPlan plan) {
    List<Finding> warnings = new ArrayList<>(use.warnings);
    if (!takesGpuMap() && facts.launch().refersTo(GPU_DEVICES)) {
      warnings.add(
          tooOldForGpuMap(
              "So RANKWIRE_GPU_DEVICES is a plain list, which all ranks share. Write $(RANKWIRE_NICS) in its place"));
    }
    if (readsMapByRank()) {
      for (String name : facts.gpus().unreadable()) {
        warnings.add(
            new Finding(
                Reason.Unverified,
                "%s cannot be read as one list of GPU numbers, so each rank gets all of the pod's NICs. For each rank to get its own, start one engine in the container and write the value out, as in %s."
                    .formatted(name, name.startsWith("--") ? name + " 2" : name + "=0,1,2,3")));
      }
      if (!facts.sizes().areKnownAtStart()) {
        assumedSizes().ifPresent(warnings::add);
      }
    }
    if (plan != null && Nics.commonPort(facts.neededNics(plan)).isEmpty()) {
      warnings.add(
          new Finding(
              Reason.UnusableNic,
              "Mooncake opens the same port on every NIC, and these differ: %s. Put those that are not on port 1 in excludeNics, or leave Mooncake out of libraries."
                  .formatted(Nics.withPorts(facts.neededNics(plan)))));
    }
    if (plan != null) {
      secondEngine(plan).ifPresent(warnings::add);
    }
    return warnings;
  }

  /** SGLang shares an engine only between equal device strings. */
  private Optional<Finding> secondEngine(PodPlan plan) {
    return use.sharedEngineDevices.stream()
        .filter(flag -> !isSharedByEveryRank(flag, plan))
        .findFirst()
        .map(
            flag ->
                new Finding(
                    Reason.TransferEngineNotShared,
                    "The store and the transfer engine get different NICs, so each rank opens a second Mooncake engine. To share one, "
                        + toShare(flag)));
  }

  private String toShare(Text flag) {
    if (!Placeholders.occurIn(flag)) {
      return takesGpuMap()
          ? "give $(RANKWIRE_GPU_DEVICES) to the command's ib-device flag."
          : "give $(RANKWIRE_NICS) to the command's ib-device flag, and write mooncake: {nicScope: Pod}";
    }
    boolean hookHelps = flag.is(Placeholders.GPU_MAP) && takesGpuMap() && byGpu().isPresent();
    return "write "
        + (hookHelps ? "perRankEnv: PythonHook, or " : "")
        + "mooncake: {nicScope: Pod}";
  }

  private boolean isSharedByEveryRank(Text flag, PodPlan plan) {
    String list = plainList(plan);
    Map<Integer, String> byGpu = devices(plan).byGpuId();
    Map<Integer, String> byKey =
        takesRankMap() && plan.layout().sized() ? devices(plan).byKey() : Map.of();
    boolean hooked = byGpu().isPresent() && facts.settings().perRankEnv() == PerRankEnv.PythonHook;
    OwnDevices own = new OwnDevices("", flag.chars(), false, "");
    Function<Rank, String> engine =
        flag.is(Placeholders.GPU_MAP) && takesGpuMap()
            ? rank -> byGpu.getOrDefault(rank.gpu(), "")
            : Placeholders.occurIn(flag) ? rank -> list : own::of;
    return plan.layout().ranks().stream()
        .allMatch(
            rank ->
                engine
                    .apply(rank)
                    .equals(
                        hooked
                            ? byGpu.get(rank.gpu())
                            : byKey.getOrDefault(rank.deviceKey(), list)));
  }

  private MooncakeDevices devices(PodPlan plan) {
    return new MooncakeDevices(facts, plan);
  }
}
