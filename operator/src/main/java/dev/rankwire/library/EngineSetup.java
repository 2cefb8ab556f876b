package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Setting.Origin;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.RankLayout;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Everything that Rankwire adds to one engine container, and whether it will take effect. */
public final class EngineSetup {
  private final Context context;
  private final Map<Library, LibrarySetup> libraries = new EnumMap<>(Library.class);
  private final Set<Library> overridden = EnumSet.noneOf(Library.class);
  private final List<Finding> warnings = new ArrayList<>();
  private final MooncakeUse mooncake;
  private final RankDevices rankDevices;

  /**
   * Reads the container's launch.
   *
   * @throws Refusal when nothing should be injected
   */
  public static EngineSetup of(LibrarySettings settings, EngineContainer container) {
    return new EngineSetup(Context.read(settings, container));
  }

  private EngineSetup(Context context) {
    this.context = context;
    warnings.addAll(LaunchCheck.check(context));
    mooncake = MooncakeUse.of(context);
    List<RankDevices.Selector> selectors = new ArrayList<>();
    for (Library library : Library.values()) {
      if (context.settings().libraries().contains(library)) {
        LibrarySetup setup = setupOf(library);
        libraries.put(library, setup);
        if (setup.selectors().stream().anyMatch(context::userSets)) {
          overridden.add(library);
        } else {
          selectors.addAll(setup.rankSelectors());
          warnings.addAll(conditionalOverrides(setup));
        }
      }
    }
    rankDevices = new RankDevices(context, selectors);
  }

  private LibrarySetup setupOf(Library library) {
    return switch (library) {
      case Mooncake -> new MooncakeSetup(context, mooncake);
      case UCC -> new UccSetup(context);
      case UCX -> new UcxSetup(context);
      case NCCL -> new NcclSetup(context);
      case NVSHMEM -> new NvshmemSetup(context);
      case DeepEP -> new DeepEpSetup(context);
      case MoRI -> new MoriSetup(context);
      case FBGEMM -> new FbgemmSetup(context);
    };
  }

  private List<Finding> conditionalOverrides(LibrarySetup setup) {
    return setup.selectors().stream()
        .filter(name -> context.isSetBy(name, Origin.MAYBE))
        .map(
            name ->
                Context.unverified(
                    "The command may set %s, which would replace the planned NICs. Remove that assignment, or write: export %s=\"${%s:-your value}\""
                        .formatted(name, name, name)))
        .toList();
  }

  /**
   * The ranks of a group whose pods each have this many GPUs.
   *
   * @throws Refusal when the engine cannot run so, or its {@code --nnodes} says otherwise
   */
  public RankLayout layout(int gpusPerPod) {
    return context.gpus().layout(gpusPerPod);
  }

  /** Whether the command shows that it starts every rank in its own pod. */
  public boolean staysInOnePod() {
    return context.gpus().staysInOnePod();
  }

  /** The container's GPUs that the engine is narrowed to, in the order in which it numbers them. */
  public Optional<List<Integer>> visibleDevices() {
    return context.gpus().visibleDevices();
  }

  /** What to put before the container's own variables, in order. The names suit any hardware. */
  public List<Variable> variables() {
    List<Variable> variables = new ArrayList<>();
    variables.add(Variables.planned("RANKWIRE_NICS", plan -> Nics.names(context.podNics(plan))));
    if (context.settings().gpu().vendor() == Vendor.NVIDIA) {
      variables.add(new Variable.Literal("CUDA_DEVICE_ORDER", "PCI_BUS_ID"));
    }
    libraries.forEach(
        (library, setup) ->
            variables.addAll(
                overridden.contains(library) ? setup.keptWhenOverridden() : setup.variables()));
    variables.addAll(rankDevices.variables());
    variables.removeIf(variable -> context.userSets(variable.name()));
    // Not filtered as the others are: a script's own PYTHONPATH can be built on this one.
    rankDevices.hook().flatMap(hook -> hook.pathVariable(context)).ifPresent(variables::add);
    return List.copyOf(variables);
  }

  /** Whether each library's settings take effect; {@code plan} is null until hardware is known. */
  public Map<Library, LibraryState> libraries(@Nullable PodPlan plan) {
    Map<Library, LibraryState> states = new EnumMap<>(Library.class);
    libraries.forEach(
        (library, setup) ->
            states.put(
                library,
                overridden.contains(library) ? LibraryState.Overridden : setup.state(plan)));
    return states;
  }

  /** What works but deserves a look; {@code plan} is null until the hardware is known. */
  public List<Finding> warnings(@Nullable PodPlan plan) {
    List<Finding> all = new ArrayList<>(warnings);
    all.addAll(mooncake.warnings());
    libraries.forEach(
        (library, setup) -> {
          if (!overridden.contains(library)) {
            all.addAll(setup.warnings(plan));
          }
        });
    all.addAll(rankDevices.warnings(plan));
    return all.stream().distinct().toList();
  }

  /** What defeats the Mooncake map. The rest is still injected, but the resource is not Ready. */
  public List<Finding> problems() {
    return mooncake.problems().stream().distinct().toList();
  }

  /** The Mooncake config files that would win over our variable. */
  public List<ConfigFile> configFiles() {
    return List.copyOf(mooncake.configFiles().values());
  }

  /** Where to mount {@link PythonHook#source()}, if anywhere. */
  public Optional<PythonHook> hook() {
    return rankDevices.hook();
  }
}
