package dev.rankwire.inject;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibraryState;
import dev.rankwire.manifest.Json;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.RankLayout;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The injections of one engine instance's pod templates, summed up for the status and for {@code
 * plan}.
 */
public record WorkloadPlan(Settings settings, Map<String, Injection> byTemplate) {

  public WorkloadPlan {
    List<EnginePlan> sized =
        enginesOf(byTemplate).filter(engine -> engine.engine().showsItsPods()).toList();
    for (EnginePlan engine : sized) {
      if (!engine.engine().groupSize().equals(sized.get(0).engine().groupSize())) {
        throw new Refusal(
            Reason.InvalidLayout,
            "containers "
                + sized.get(0).container().name()
                + " and "
                + engine.container().name()
                + " make groups of different numbers of pods; give every pod of a group the same GPUs and sizes");
      }
    }
  }

  /** For a resource whose workload is not at hand. */
  public static WorkloadPlan withoutWorkload(Settings settings) {
    PodTemplate pod = PodTemplate.ofPod(Json.object());
    return new WorkloadPlan(
        settings,
        Map.of(
            pod.name(),
            Injection.of(
                settings,
                pod,
                List.of(EngineContainer.UNKNOWN),
                new WrapperSource.Webhook(),
                Injection.ConfigFiles.UNFILLED)));
  }

  private static Stream<EnginePlan> enginesOf(Map<String, Injection> byTemplate) {
    return byTemplate.values().stream().flatMap(injection -> injection.engines().stream());
  }

  public List<EnginePlan> engines() {
    return enginesOf(byTemplate).toList();
  }

  /** The first whose sizes are known, since a Ray worker shows none. */
  private EnginePlan first() {
    return engines().stream()
        .filter(engine -> engine.engine().layout().sized())
        .findFirst()
        .orElse(engines().get(0));
  }

  public Delivery delivery() {
    return byTemplate.values().stream()
            .anyMatch(injection -> injection.delivery() == Delivery.PerPod)
        ? Delivery.PerPod
        : Delivery.Template;
  }

  /** Whether every value is in the templates, as it also is where the wrapper only verifies. */
  public boolean isLiteral() {
    return engines().stream().allMatch(EnginePlan::literal);
  }

  public GpuTraits gpu() {
    return first().engine().gpu();
  }

  /** Empty where it depends on the node that a pod lands on. */
  public OptionalInt warpSize() {
    Vendor vendor = gpu().vendor();
    Set<Integer> sizes =
        settings.nodeTypes().stream()
            .map(type -> GpuTraits.of(vendor, type.machine().architecture()).warpSize())
            .collect(Collectors.toSet());
    boolean undiscovered =
        sizes.isEmpty()
            && vendor == Vendor.AMD
            && settings.spec().topology().architecture() == null;
    return undiscovered || sizes.size() > 1
        ? OptionalInt.empty()
        : OptionalInt.of(gpu().warpSize());
  }

  public RankLayout layout() {
    return first().engine().layout();
  }

  /** The pods of one engine instance; empty when no command shows it. */
  public OptionalInt groupSize() {
    return Stream.concat(Stream.of(first()), engines().stream())
        .flatMapToInt(engine -> engine.engine().groupSize().stream())
        .findFirst();
  }

  /** The first engine's: exact if {@link #isLiteral}, else an example. */
  public Optional<PodPlan> plan() {
    return Optional.ofNullable(first().plan());
  }

  /** The variables of the first engine, with the values of {@link #plan}. */
  public Map<String, String> env() {
    return first().env();
  }

  /** Of several engines' states, the one that says most. */
  public Map<Library, LibraryState> libraries() {
    List<LibraryState> rising =
        List.of(
            LibraryState.Unused,
            LibraryState.Unknown,
            LibraryState.Active,
            LibraryState.Overridden);
    Map<Library, LibraryState> states = new EnumMap<>(Library.class);
    for (EnginePlan engine : engines()) {
      engine
          .libraries()
          .forEach(
              (library, state) ->
                  states.merge(
                      library,
                      state,
                      (one, other) -> rising.indexOf(one) > rising.indexOf(other) ? one : other));
    }
    boolean unfilledFile =
        engines().stream()
            .flatMap(engine -> engine.engine().setup().configFiles().stream())
            .anyMatch(file -> problems().contains(file.unfilled()));
    if (unfilledFile) {
      states.replace(Library.Mooncake, LibraryState.Overridden);
    }
    return states;
  }

  /** One finding for all that the resource declares and a command contradicts. */
  public Optional<Finding> mismatch() {
    return Optional.of(all(Injection::mismatches))
        .filter(found -> !found.isEmpty())
        .map(Finding::joined);
  }

  /** What makes Ready False, the {@link #mismatch} first. */
  public List<Finding> problems() {
    return Stream.concat(mismatch().stream(), all(Injection::problems).stream()).toList();
  }

  public List<Finding> warnings() {
    return all(Injection::warnings);
  }

  private List<Finding> all(Function<Injection, List<Finding>> findings) {
    return byTemplate.values().stream().map(findings).flatMap(List::stream).distinct().toList();
  }
}
