package dev.rankwire.controller;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rankwire.Enums;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.Condition;
import dev.rankwire.api.GpuVendor;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.InferenceTopologyStatus.LastInjection;
import dev.rankwire.api.InferenceTopologyStatus.LastRefusal;
import dev.rankwire.api.InferenceTopologyStatus.NodeTopologyUse;
import dev.rankwire.api.InferenceTopologyStatus.PodCounts;
import dev.rankwire.api.InferenceTopologyStatus.PreviewStatus;
import dev.rankwire.api.InferenceTopologyStatus.RankStatus;
import dev.rankwire.api.InferenceTopologyStatus.Shape;
import dev.rankwire.api.InferenceTopologyStatus.Warning;
import dev.rankwire.api.LibraryUse;
import dev.rankwire.api.PodSelector;
import dev.rankwire.inject.Delivery;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.kube.Caches;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibraryState;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.Target;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The one place that builds an InferenceTopology's status. */
final class StatusBuilder {
  private static final int MAX_CHANGES = 100;
  private static final int MAX_WARNINGS = 32;
  private static final int MAX_TARGET_LENGTH = 200;

  private final InferenceTopology resource;
  private final Conditions conditions;
  private List<Condition> all = List.of();
  private @Nullable String delivery;
  private @Nullable String hardware;
  private @Nullable GpuVendor vendor;
  private @Nullable Integer warpSize;
  private @Nullable List<RankStatus> ranks;
  private @Nullable Map<String, LibraryUse> libraries;
  private List<Warning> warnings = List.of();
  private @Nullable PreviewStatus preview;
  private @Nullable PodCounts pods;
  private @Nullable String podsUpToDate;
  private @Nullable List<Shape> shapes;
  private @Nullable LastInjection lastInjection;
  private @Nullable String appliedSpec;
  private @Nullable LastRefusal lastRefusal;
  private @Nullable List<NodeTopologyUse> nodeTopologies;

  /** Starts with what the status has to remember, since nothing else does. */
  StatusBuilder(InferenceTopology resource) {
    this.resource = resource;
    conditions = Conditions.of(resource);
    InferenceTopologyStatus earlier = resource.getStatus();
    if (earlier != null) {
      lastInjection = earlier.lastInjection();
      appliedSpec = earlier.appliedSpec();
      lastRefusal = earlier.lastRefusal();
      nodeTopologies = earlier.nodeTopologies();
    }
  }

  /** For an error, which leaves all else that was known as it was. */
  static InferenceTopologyStatus failed(
      InferenceTopology resource, @Nullable InferenceTopologyStatus known, Throwable error) {
    StatusBuilder status = new StatusBuilder(resource);
    Condition ready = status.conditions.of(Conditions.READY, Verdict.failed(error));
    status.all = List.of(ready);
    if (known != null) {
      status.all =
          Stream.concat(
                  Stream.of(ready),
                  known.conditions().stream()
                      .filter(other -> !other.type().equals(Conditions.READY)))
              .toList();
      status.delivery = known.delivery();
      status.hardware = known.hardware();
      status.vendor = known.vendor();
      status.warpSize = known.warpSize();
      status.ranks = known.ranks();
      status.libraries = known.libraries();
      status.warnings = requireNonNullElse(known.warnings(), List.of());
      status.preview = known.preview();
      status.pods = known.pods();
      status.podsUpToDate = known.podsUpToDate();
      status.shapes = known.shapes();
      status.lastInjection = known.lastInjection();
      status.appliedSpec = known.appliedSpec();
      status.lastRefusal = known.lastRefusal();
      status.nodeTopologies = known.nodeTopologies();
    }
    return status.build();
  }

  StatusBuilder refused(Finding why) {
    Verdict refused = new Verdict(false, why);
    Verdict untouched =
        Verdict.no(
            why.reason(),
            (resource.hasSelector()
                    ? "new pods get the settings that were last applied, if any"
                    : "the workload is left as it is")
                + "; see the Ready condition");
    return conditions(refused, refused, untouched, untouched);
  }

  /** {@code problems} decide Ready also in Preview, which must show all that Apply would. */
  StatusBuilder planned(String plan, Verdict injected, Verdict rolledOut, List<Finding> problems) {
    boolean blocked = !injected.holds() && injected.why().reason() != Reason.Preview;
    return conditions(
        blocked || problems.isEmpty() ? injected : new Verdict(false, Finding.joined(problems)),
        Verdict.yes(Reason.Planned, plan),
        injected,
        injected.holds()
            ? rolledOut
            : Verdict.no(
                injected.why().reason(), "this plan is not in force; see the Injected condition"));
  }

  private StatusBuilder conditions(
      Verdict ready, Verdict planned, Verdict injected, Verdict rolledOut) {
    all =
        List.of(
            conditions.of(Conditions.READY, ready),
            conditions.of(Conditions.PLANNED, planned),
            conditions.of(Conditions.INJECTED, injected),
            conditions.of(Conditions.ROLLED_OUT, rolledOut));
    return this;
  }

  StatusBuilder workload(Outcome outcome) {
    WorkloadPlan plan = outcome.plan();
    vendor = Enums.as(GpuVendor.class, plan.gpu().vendor());
    warpSize = plan.warpSize().stream().boxed().findFirst().orElse(null);
    ranks = outcome.ranks().stream().limit(InferenceTopologyStatus.MAX_RANKS).toList();
    libraries = libraries(plan.libraries());
    delivery = plan.delivery().name();
    return this;
  }

  StatusBuilder shapes(List<Shape> found) {
    shapes =
        found.isEmpty() ? null : found.stream().limit(InferenceTopologyStatus.MAX_SHAPES).toList();
    delivery =
        found.stream()
            .map(Shape::delivery)
            .reduce((one, other) -> one.equals(other) ? one : Delivery.PerPod.name())
            .orElse(null);
    return this;
  }

  static Map<String, LibraryUse> libraries(Map<Library, LibraryState> states) {
    return states.entrySet().stream()
        .collect(
            Collectors.toMap(
                library -> library.getKey().name(),
                library -> Enums.as(LibraryUse.class, library.getValue())));
  }

  /** {@code expected} is how many pods there should be. */
  StatusBuilder pods(PodSummary summary, PodCounts counts, int expected) {
    pods = counts;
    podsUpToDate = counts.upToDate() + "/" + expected;
    lastRefusal = summary.lastRefusal();
    hardware =
        summary.verified()
            ? "Verified"
            : resource.getSpec().topology().discover() == null ? "Declared" : null;
    return this;
  }

  StatusBuilder warnings(List<Finding> findings) {
    warnings = Conditions.warnings(findings.stream().distinct().limit(MAX_WARNINGS).toList());
    return this;
  }

  StatusBuilder preview(List<String> changes, int podsToRestart) {
    preview =
        new PreviewStatus(
            changes.stream().limit(MAX_CHANGES).map(Finding::bounded).toList(), podsToRestart);
    return this;
  }

  StatusBuilder lastInjection(@Nullable LastInjection last) {
    lastInjection = last;
    return this;
  }

  StatusBuilder nodeTopologies(List<NodeTopologyUse> uses) {
    nodeTopologies = uses.isEmpty() ? null : uses;
    return this;
  }

  StatusBuilder appliedSpec(@Nullable String settings) {
    appliedSpec = settings;
    return this;
  }

  InferenceTopologyStatus build() {
    return new InferenceTopologyStatus(
        resource.getMetadata().getGeneration(),
        all,
        delivery,
        hardware,
        vendor,
        warpSize,
        ranks,
        libraries,
        warnings.isEmpty() ? null : warnings,
        preview,
        lastInjection,
        appliedSpec,
        target(),
        pods,
        podsUpToDate,
        warnings.size(),
        shapes,
        lastRefusal,
        nodeTopologies);
  }

  private String target() {
    PodSelector selector = resource.getSpec().selector();
    if (selector == null) {
      Target target = Caches.targetOf(resource).orElseThrow();
      return target.kind() + "/" + target.name();
    }
    String text =
        selector.requirements().stream().map(StatusBuilder::asKubectlWrites).collect(joining(","));
    return text.isEmpty()
        ? "all pods"
        : text.length() > MAX_TARGET_LENGTH ? text.substring(0, MAX_TARGET_LENGTH) + "..." : text;
  }

  private static String asKubectlWrites(PodSelector.Requirement requirement) {
    List<String> values = requireNonNullElse(requirement.values(), List.of());
    String key = requirement.key();
    return switch (requirement.operator()) {
      case In ->
          values.size() == 1
              ? key + "=" + values.get(0)
              : key + " in (" + String.join(",", values) + ")";
      case NotIn -> key + " notin (" + String.join(",", values) + ")";
      case Exists -> key;
      case DoesNotExist -> "!" + key;
    };
  }
}
