package dev.rankwire.cli;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.cli.pods.FoundPod;
import dev.rankwire.cli.pods.FoundPods;
import dev.rankwire.cli.pods.PlainSettings;
import dev.rankwire.cli.pods.Resource;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Plans each resource of the files for whatever they hold of its pods. */
final class PlanViews {
  private static final WrapperSource WEBHOOK = new WrapperSource.Webhook();

  private final ManifestSet manifestSet;
  private final Manifests manifests;
  private @Nullable List<FoundPod> found;

  PlanViews(ManifestSet manifestSet) {
    this.manifestSet = manifestSet;
    manifests = manifestSet.manifests();
  }

  /**
   * Not searched for until needed, so that an odd object cannot stop a {@code targetRef}'s plan.
   */
  private List<FoundPod> pods() {
    if (found == null) {
      found = manifests.pods();
    }
    return found;
  }

  /** One for each resource or, if there is none, for each NodeTopology. */
  List<PlanView> all() {
    List<Resource> resources = manifests.resources();
    List<PlanView> views = new ArrayList<>();
    for (Resource resource : resources) {
      views.add(Refusal.about(resources.size() > 1 ? resource.name() : "", () -> of(resource)));
    }
    if (views.isEmpty()) {
      manifests.nodeTopologies().forEach((name, spec) -> views.add(of(name, spec)));
    }
    if (views.isEmpty()) {
      throw new Refusal(
          Reason.InvalidInput,
          "the files hold no InferenceTopology or NodeTopology; add one, or try rankwire check -f");
    }
    return views;
  }

  private PlanView of(String name, NodeTopologySpec node) {
    List<FoundPod> withGpus = withGpus(pod -> true);
    return withGpus.isEmpty()
        ? withoutWorkload(Settings.wholeNode(name, node))
        : ofPods(PlainSettings.on(name, node), withGpus, List.of());
  }

  private PlanView of(Resource resource) {
    Optional<Target> target = resource.target();
    Optional<Workload> workload = target.flatMap(manifests::workload);
    if (workload.isPresent()) {
      return ofWorkload(resource, workload.get());
    }
    Settings settings = manifests.settings(resource);
    if (pods().isEmpty()) {
      return withoutWorkload(settings);
    }
    List<FoundPod> covered = withGpus(resource::covers);
    if (!covered.isEmpty()) {
      return ofPods(settings, covered, List.of());
    }
    if (target.isPresent()) {
      throw manifests.notFound(target.get());
    }
    List<FoundPod> possible = withGpus(resource::mayCover);
    if (possible.isEmpty()) {
      throw new Refusal(
          Reason.NoPods,
          "the selector matches no pod or pod template in the files that asks for a GPU; add one, or correct the selector");
    }
    Finding unchecked =
        new Finding(
            Reason.Unverified,
            "the selector's labels are not in the files, so they are taken to come from the pods' controller; kubectl get pods --show-labels shows whether they do");
    return ofPods(settings, possible, List.of(unchecked));
  }

  private List<FoundPod> withGpus(Predicate<FoundPod> covered) {
    return pods().stream().filter(covered).filter(pod -> !pod.gpuEngines().isEmpty()).toList();
  }

  private PlanView ofWorkload(Resource resource, Workload workload) {
    try {
      Outcome outcome = manifestSet.run(resource, WEBHOOK);
      Map<String, Injection> templates = outcome.plan().byTemplate();
      List<EngineView> engines = new ArrayList<>();
      templates.forEach(
          (template, injection) ->
              engines.addAll(EngineView.of(templates.size() > 1 ? template : "", injection)));
      return new PlanView(
          resource.name(), outcome.plan(), engines, outcome.warnings(), outcome.problems());
    } catch (Refusal refusal) {
      if (refusal.reason() != Reason.TargetManaged) {
        throw refusal;
      }
      // A selector would give an owned workload's pods the same values.
      List<FoundPod> own =
          FoundPods.in(workload.json()).stream()
              .filter(pod -> !pod.gpuEngines().isEmpty())
              .toList();
      if (own.isEmpty()) {
        throw refusal;
      }
      return ofPods(manifests.settings(resource), own, List.of(refusal.finding()));
    }
  }

  /** As the webhook plans them: each by itself. One that is refused hides no other. */
  private static PlanView ofPods(Settings settings, List<FoundPod> pods, List<Finding> notes) {
    List<WorkloadPlan> plans = new ArrayList<>();
    List<EngineView> engines = new ArrayList<>();
    Set<Finding> warnings = new LinkedHashSet<>(notes);
    Set<Finding> problems = new LinkedHashSet<>();
    for (FoundPod pod : pods) {
      String label = pods.size() > 1 ? pod.toString() : "";
      try {
        PodTemplate template = pod.template();
        Injection injection =
            Injection.of(
                settings,
                template,
                Containers.engines(template, settings.spec().namedContainers()),
                WEBHOOK,
                Injection.ConfigFiles.UNFILLED);
        WorkloadPlan plan = new WorkloadPlan(settings, Map.of(template.name(), injection));
        plans.add(plan);
        engines.addAll(EngineView.of(pod.toString(), injection));
        plan.warnings()
            .forEach(warning -> warnings.add(pod.inDoubt(warning).orElse(warning).about(label)));
        plan.problems().forEach(problem -> problems.add(problem.about(label)));
      } catch (Refusal refusal) {
        problems.add(pod.inDoubt(refusal.finding()).orElse(refusal.finding()).about(label));
      }
    }
    if (plans.isEmpty()) {
      Finding all = Finding.joined(List.copyOf(problems));
      throw new Refusal(all.reason(), all.message());
    }
    return new PlanView(
        settings.name(), plans.get(0), engines, List.copyOf(warnings), List.copyOf(problems));
  }

  private static PlanView withoutWorkload(Settings settings) {
    WorkloadPlan plan = WorkloadPlan.withoutWorkload(settings);
    List<EngineView> engines = EngineView.of("", plan.byTemplate().values().iterator().next());
    return new PlanView(settings.name(), plan, engines, plan.warnings(), List.of());
  }
}
