package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.Setting.Origin;
import dev.rankwire.launch.Sizes;
import dev.rankwire.library.mooncake.MooncakeSetup;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Everything that Rankwire adds to one engine container, and whether it will take effect. A {@code
 * plan} is null until the hardware is known.
 */
public final class EngineSetup {
  /** A warning that is given only while the kind of node is not known. */
  public static final Finding RAY_COPIES_NAMES =
      new Finding(
          Reason.Unverified,
          "Ray copies the head pod's NCCL_* and UCX_* variables to pods whose NICs may have other names, so those lists are left out. To get them, declare the one kind of node that the group runs on.");

  private static final Set<Library> ALWAYS =
      Set.of(Library.Mooncake, Library.UCC, Library.UCX, Library.NCCL);

  private final EngineFacts facts;
  private final Map<Library, LibrarySetup> libraries = new EnumMap<>(Library.class);
  private final Set<Library> overridden = EnumSet.noneOf(Library.class);
  private final MooncakeSetup mooncake;
  private final RankDevices rankDevices;

  /**
   * Reads the container's launch.
   *
   * @throws Refusal when nothing should be injected
   */
  public static EngineSetup of(LibrarySettings settings, EngineContainer container) {
    return new EngineSetup(EngineFacts.read(settings, container));
  }

  private EngineSetup(EngineFacts facts) {
    this.facts = facts;
    mooncake = new MooncakeSetup(facts);
    Set<Library> named = facts.settings().namedLibraries();
    List<RankDevices.Selector> selectors = new ArrayList<>();
    for (Library library : Library.values()) {
      if (named != null ? !named.contains(library) : !isOnByDefault(library)) {
        continue;
      }
      LibrarySetup setup = setupOf(library);
      libraries.put(library, setup);
      if (setup.selectors().stream().anyMatch(facts::userSets) || hasOwnConfigFile(setup)) {
        overridden.add(library);
      } else {
        selectors.addAll(setup.rankSelectors());
      }
    }
    rankDevices =
        new RankDevices(
            facts, selectors, isInForce(Library.Mooncake) ? mooncake.byGpu() : Optional.empty());
  }

  private boolean isOnByDefault(Library library) {
    return ALWAYS.contains(library)
        || (library != Library.FBGEMM
            && facts.hasVerbs(null)
            && setupOf(library).use() == Evidence.Yes);
  }

  private LibrarySetup setupOf(Library library) {
    return switch (library) {
      case Mooncake -> mooncake;
      case UCC -> new UccSetup(facts);
      case UCX -> new UcxSetup(facts);
      case NCCL -> new NcclSetup(facts);
      case NVSHMEM -> new NvshmemSetup(facts);
      case DeepEP -> new DeepEpSetup(facts);
      case MoRI -> new MoriSetup(facts);
      case FBGEMM -> new FbgemmSetup(facts);
    };
  }

  private boolean hasOwnConfigFile(LibrarySetup setup) {
    return Stream.concat(
            facts.container().mountPaths().stream(), facts.launch().filesWritten().stream())
        .anyMatch(
            path ->
                setup.configFileNames().stream().anyMatch(path.replaceFirst("/$", "")::endsWith));
  }

  private boolean isInForce(Library library) {
    return libraries.containsKey(library) && !overridden.contains(library);
  }

  EngineFacts facts() {
    return facts;
  }

  /** Whether the resource declares one topology for all its pods. */
  public boolean oneKindOfNode() {
    return facts.settings().oneKindOfNode();
  }

  /** The engine's sizes, as the command and the resource give them. */
  public Sizes sizes() {
    return facts.sizes();
  }

  /** The container's GPUs that the engine is narrowed to, in the order in which it numbers them. */
  public Optional<List<Integer>> visibleDevices() {
    return facts.gpus().visibleDevices();
  }

  /** What to put before the container's own variables, in order. The names suit any hardware. */
  public List<Variable> variables() {
    List<Variable> variables = new ArrayList<>();
    variables.add(Variables.planned("RANKWIRE_NICS", plan -> Nics.names(facts.neededNics(plan))));
    if (facts.settings().gpu().vendor() == Vendor.NVIDIA) {
      variables.add(new Variable.Literal("CUDA_DEVICE_ORDER", "PCI_BUS_ID"));
    }
    libraries.forEach(
        (library, setup) ->
            variables.addAll(isInForce(library) ? setup.variables() : setup.keptWhenOverridden()));
    variables.addAll(rankDevices.variables());
    variables.removeIf(variable -> facts.userSets(variable.name()));
    return List.copyOf(variables);
  }

  /** For a container in which no NIC opens: an empty list in each variable meant for commands. */
  public Map<String, String> valuesWithoutNics() {
    Map<String, String> values = new LinkedHashMap<>();
    variables().stream()
        .map(Variable::name)
        .filter(Placeholders.BY_VARIABLE::containsKey)
        .forEach(
            name ->
                values.put(name, name.equals("RANKWIRE_DEVICE_NAME") ? JsonText.string("") : ""));
    return values;
  }

  /** Whether any library or the command itself may read what we would add. */
  public boolean hasEffect(@Nullable PodPlan plan) {
    return variables().stream().map(Variable::name).anyMatch(facts.launch()::refersTo)
        || libraries.entrySet().stream()
            .anyMatch(
                entry ->
                    isInForce(entry.getKey())
                        ? entry.getValue().takesValues(plan)
                        : !entry.getValue().keptWhenOverridden().isEmpty());
  }

  /** Whether the launch reads a map by rank, which is the one value that needs the sizes. */
  boolean readsMapByRank() {
    return isInForce(Library.Mooncake)
        && mooncake.readsMapByRank()
        && !rankDevices.setsMooncakeDevice();
  }

  /** Whether each library's settings take effect. */
  public Map<Library, LibraryState> libraries(@Nullable PodPlan plan) {
    Map<Library, LibraryState> states = new EnumMap<>(Library.class);
    libraries.forEach((library, setup) -> states.put(library, state(library, setup, plan)));
    return states;
  }

  private LibraryState state(Library library, LibrarySetup setup, @Nullable PodPlan plan) {
    if (overridden.contains(library) || setup.isOverriddenByFlag()) {
      return LibraryState.Overridden;
    }
    return switch (setup.use().and(Evidence.of(setup.canUse(plan)))) {
      case Yes -> LibraryState.Active;
      case Maybe -> LibraryState.Unknown;
      case No -> LibraryState.Unused;
    };
  }

  /** What works but deserves a look. Nothing is said of a library that the launch does not use. */
  public List<Finding> warnings(@Nullable PodPlan plan) {
    List<Finding> all = new ArrayList<>(new LaunchWarnings(facts).of(plan, needsNetwork()));
    libraries.forEach((library, setup) -> all.addAll(warnings(library, setup, plan)));
    if (libraries.containsKey(Library.Mooncake)) {
      all.addAll(mooncake.ownDeviceWarnings(plan));
    }
    all.addAll(new LaunchWarnings(facts).ofDanglingReferences(variables()));
    all.addAll(rankDevices.warnings(plan));
    return all.stream().distinct().toList();
  }

  /**
   * Whether traffic may leave the pod. In a launch that keeps to one pod, only a transfer that is
   * seen counts.
   */
  private boolean needsNetwork() {
    boolean onePod = facts.gpus().staysInOnePod() && !facts.ncclLeavesPod();
    return libraries.entrySet().stream()
        .filter(
            entry ->
                entry.getKey() != Library.FBGEMM && !(onePod && entry.getKey() == Library.NCCL))
        .map(entry -> entry.getValue().use())
        .anyMatch(use -> onePod ? use == Evidence.Yes : use != Evidence.No);
  }

  private List<Finding> warnings(Library library, LibrarySetup setup, @Nullable PodPlan plan) {
    Optional<String> tcp = setup.forcedToTcp();
    if (tcp.isPresent()) {
      return List.of(
          new Finding(
              Reason.OwnListSuspect,
              "%s keeps %s off RDMA, so its traffic between pods moves over TCP. Remove it to use the NICs."
                  .formatted(tcp.get(), library)));
    }
    List<Finding> warnings = new ArrayList<>();
    if (setup.use() == Evidence.No) {
      return warnings;
    }
    if (library == Library.Mooncake || facts.hasVerbs(plan)) {
      OwnList.of(library, facts)
          .forEach(list -> list.warning(plan, facts).ifPresent(warnings::add));
    }
    if (isInForce(library)) {
      warnings.addAll(setup.warnings(plan));
      setup.selectors().stream()
          .filter(name -> facts.isSetBy(name, Origin.MAYBE))
          .map(
              name ->
                  LaunchWarnings.unverified(
                      "The command may set %1$s, which would replace the planned NICs. Remove that assignment, or write: export %1$s=\"${%1$s:-your value}\""
                          .formatted(name)))
          .forEach(warnings::add);
    }
    return warnings;
  }

  /**
   * More warnings, for values that are written in the pod spec: the wrapper would see past these.
   */
  public List<Finding> podSpecWarnings() {
    List<Finding> warnings =
        new ArrayList<>(needsNetwork() ? new LaunchWarnings(facts).ofPodSpec() : List.of());
    libraries.forEach(
        (library, setup) -> {
          if (isInForce(library) && setup.use() != Evidence.No) {
            warnings.addAll(setup.podSpecWarnings());
          }
        });
    hook().ifPresent(hook -> warnings.addAll(hook.warnings(facts)));
    return warnings;
  }

  /** What keeps a transfer off the planned NICs. The rest is still injected, but is not Ready. */
  public List<Finding> problems(@Nullable PodPlan plan) {
    List<Finding> problems = new ArrayList<>();
    if (libraries.containsKey(Library.Mooncake)) {
      problems.addAll(mooncake.problems(plan));
    }
    new MoriSetup(facts).problem().ifPresent(problems::add);
    return problems.stream().distinct().toList();
  }

  /** Refuses kinds of node whose NICs are named in another way than all that the user lists. */
  void requireNamesOfOneOf(List<Machine> machines) {
    List<OwnList> lists =
        Stream.concat(
                Stream.of(Library.values()).flatMap(library -> OwnList.of(library, facts).stream()),
                mooncake.ownLists().stream())
            .filter(OwnList::namesRdmaDevices)
            .toList();
    if (!lists.isEmpty()
        && lists.stream().noneMatch(list -> machines.stream().anyMatch(list::fitsNamesOf))) {
      throw new Refusal(
          Reason.TopologyMismatch,
          "%s names %s, and the topology's NICs are %s; describe the pods' own machines, use discover: {}, or remove that list if it is out of date"
              .formatted(
                  lists.get(0).source(),
                  String.join(",", lists.get(0).names()),
                  Nics.names(machines.get(0).nics())));
    }
  }

  /** The Mooncake config files that would win over our variable. */
  public List<ConfigFile> configFiles() {
    return libraries.containsKey(Library.Mooncake) ? mooncake.configFiles() : List.of();
  }

  /**
   * Where to mount {@link PythonHook#source()}, if anywhere.
   *
   * @throws Refusal when a pod spec has no place for it
   */
  public Optional<PythonHook> hook() {
    return rankDevices.usesHook() ? Optional.of(PythonHook.place(facts)) : Optional.empty();
  }

  /** The PYTHONPATH that a mounted hook needs. A script's own can be built on it. */
  public Optional<Variable> hookPath() {
    return hook().flatMap(hook -> hook.pathVariable(facts));
  }
}
