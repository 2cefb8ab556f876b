package dev.rankwire.cli.check;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.cli.pods.EngineSummary;
import dev.rankwire.inject.Additions;
import dev.rankwire.inject.Delivery;
import dev.rankwire.inject.EnginePlan;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.EngineLayout;
import dev.rankwire.library.EngineSetup;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibraryState;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is found of one engine container.
 *
 * @param gpus null when they come by claim
 * @param delivery Template, PerPod, or None if nothing would be injected; null when it is refused,
 *     or depends on hardware that is not known
 * @param groupSize the pods of one engine instance, if the command shows it
 */
record Verdict(
    String container,
    EngineSummary summary,
    @Nullable Integer gpus,
    OptionalInt groupSize,
    @Nullable String delivery,
    Map<Library, LibraryState> libraries,
    List<Finding> faults,
    List<Finding> warnings) {

  /** A refusal becomes a fault, so that it hides no other engine. */
  static Verdict of(
      Basis basis, PodTemplate pod, EngineContainer container, WrapperSource wrapper) {
    Settings settings = basis.settings();
    EngineContainer.GpuRequest request = container.devices().gpus();
    Integer gpus = request == null ? null : request.count();
    EngineSummary summary = EngineSummary.UNKNOWN;
    try {
      summary = EngineSummary.of(settings, container);
      Injection injection =
          basis.settlesDelivery()
              ? inject(settings, pod, container, wrapper)
              : withoutHardware(settings, pod, container);
      WorkloadPlan plan = new WorkloadPlan(settings, Map.of(pod.name(), injection));
      return new Verdict(
          container.name(),
          summary,
          gpus,
          plan.groupSize(),
          deliveryOf(basis, injection),
          plan.libraries(),
          plan.problems(),
          plan.warnings().stream().filter(warning -> applies(warning, basis)).toList());
    } catch (Refusal refusal) {
      return new Verdict(
          container.name(),
          summary,
          gpus,
          OptionalInt.empty(),
          null,
          Map.of(),
          List.of(refusal.finding()),
          List.of());
    }
  }

  /** These two are about a resource's choices, and mislead where nobody has made them. */
  private static boolean applies(Finding warning, Basis basis) {
    if (warning.reason() == Reason.NothingToInject) {
      return !basis.resource().isEmpty();
    }
    return basis.settlesDelivery() || !warning.equals(EngineSetup.RAY_COPIES_NAMES);
  }

  private static @Nullable String deliveryOf(Basis basis, Injection injection) {
    if (!basis.settlesDelivery()) {
      return null;
    }
    return injection.additions().isEmpty()
        ? "None"
        : requireNonNullElse(basis.delivery(), injection.delivery()).name();
  }

  private static Injection inject(
      Settings settings, PodTemplate pod, EngineContainer container, WrapperSource wrapper) {
    return Injection.of(settings, pod, List.of(container), wrapper, Injection.ConfigFiles.UNFILLED);
  }

  /** It is not known then whether the wrapper is needed, so to lack a command is no fault. */
  private static Injection withoutHardware(
      Settings settings, PodTemplate pod, EngineContainer container) {
    if (!container.command().isEmpty()) {
      return inject(settings, pod, container, new WrapperSource.Webhook());
    }
    EngineLayout engine = settings.layOut(container, List.of());
    return new Injection(
        Delivery.PerPod,
        List.of(new EnginePlan(engine, null, false)),
        Additions.NONE,
        Map.of(),
        engine.setup().problems(null),
        Stream.concat(engine.warnings(List.of()).stream(), engine.setup().warnings(null).stream())
            .toList());
  }

  Verdict withFindings(List<Finding> otherFaults, List<Finding> otherWarnings) {
    return new Verdict(
        container, summary, gpus, groupSize, delivery, libraries, otherFaults, otherWarnings);
  }

  Verdict plus(List<Finding> moreFaults, List<Finding> moreWarnings) {
    return withFindings(
        Stream.concat(faults.stream(), moreFaults.stream()).toList(),
        Stream.concat(warnings.stream(), moreWarnings.stream()).toList());
  }
}
