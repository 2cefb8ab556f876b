package dev.rankwire.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopologyStatus.Shape;
import dev.rankwire.inject.Additions;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.EnginePlan;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.RankTable;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.SplitPod;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.EngineLayout;
import dev.rankwire.manifest.Json;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import dev.rankwire.topology.NodeFacts;
import dev.rankwire.topology.NodeTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Judges the pods of a selector, one at a time, against one set of settings. It keeps little of
 * each.
 */
final class SelectedPods {
  private static final int MAX_REMEMBERED_PLANS = 64;

  private final Settings settings;
  private final String storedSettings;
  private final WrapperSource wrapper;
  private final Function<String, Optional<NodeFacts>> nodes;

  /** Most pods have the same containers as many others, and planning is the costly part. */
  private final Map<List<EngineContainer>, Injection> plans = new HashMap<>();

  private final List<PodState> pods = new ArrayList<>();
  private final List<PodState> upToDate = new ArrayList<>();
  private final Map<String, Finding> unplanned = new LinkedHashMap<>();
  private final Set<String> outdatedOwners = new TreeSet<>();
  private final Set<String> changes = new LinkedHashSet<>();
  private final Set<Finding> mismatches = new LinkedHashSet<>();
  private final Set<Finding> problems = new LinkedHashSet<>();
  private final Set<Finding> warnings = new LinkedHashSet<>();
  private final Set<Finding> nodeContradictions = new LinkedHashSet<>();

  /** By the shape with no count and no example. */
  private final Map<Shape, List<String>> shapes = new LinkedHashMap<>();

  SelectedPods(
      Settings settings, WrapperSource wrapper, Function<String, Optional<NodeFacts>> nodes) {
    this.settings = settings;
    this.nodes = nodes;
    this.wrapper = wrapper;
    storedSettings = StoredSettings.encode(settings);
    warnings.addAll(NodeTypes.warnings(settings.nodeTypes()));
  }

  /** Takes live pods with GPUs, in order of name. */
  void add(ObjectNode json) {
    PodState state = PodState.of(json);
    SplitPod pod = new SplitPod(json);
    Injection injection;
    try {
      injection = plan(pod);
    } catch (Refusal refusal) {
      unplanned.put(state.name(), refusal.finding());
      pods.add(state.with(PodReports.NOT_WRAPPED));
      return;
    }
    mismatches.addAll(injection.mismatches());
    problems.addAll(injection.problems());
    warnings.addAll(injection.warnings());
    compareWithNode(injection, state.node());
    injection
        .engines()
        .forEach(
            engine ->
                shapes
                    .computeIfAbsent(shapeOf(injection, engine), unused -> new ArrayList<>())
                    .add(state.name()));

    List<String> differences = differences(json, pod, injection);
    changes.addAll(differences);
    boolean missed =
        !differences.isEmpty()
            && !PodTemplate.ofPod(json).annotations().containsKey(Names.SELECTED_BY);
    pods.add(missed ? state.with(PodReports.of(PodReports.State.WrapperMissing)) : state);
    if (differences.isEmpty()) {
      upToDate.add(state);
    } else {
      outdatedOwners.add(PodState.describeOwner(json.path("metadata")));
    }
  }

  /** Nothing else checks values that are written in a pod against its node. */
  private void compareWithNode(Injection injection, String node) {
    for (EnginePlan engine : injection.engines()) {
      if (engine.values() == EnginePlan.Values.IN_POD_SPEC
          && !node.isEmpty()
          && nodeContradictions.size() < PodSummary.MAX_FINDINGS) {
        nodes
            .apply(node)
            .flatMap(
                facts -> facts.contradiction(settings.nodeTypes().get(0), engine.engine().gpu()))
            .ifPresent(nodeContradictions::add);
      }
    }
  }

  private Injection plan(SplitPod pod) {
    if (plans.size() > MAX_REMEMBERED_PLANS) {
      plans.clear();
    }
    return plans.computeIfAbsent(
        Containers.all(pod.own()), unused -> pod.injection(settings, wrapper));
  }

  /**
   * How the values of a new pod would differ. Rankwire's own image and annotations are no values.
   */
  private List<String> differences(ObjectNode json, SplitPod pod, Injection injection) {
    List<String> differences = valuesOf(pod.present()).changesTo(valuesOf(injection.additions()));
    boolean wrapperChooses = injection.engines().stream().anyMatch(engine -> !engine.literal());
    return differences.isEmpty()
            && wrapperChooses
            && !storedSettings.equals(pod.present().annotations().get(Names.SETTINGS))
            && WrappedPods.wouldChange(json, settings)
        ? List.of(WrappedPods.SETTINGS_CHANGE)
        : differences;
  }

  private static Additions valuesOf(Additions all) {
    Map<String, List<ObjectNode>> env = new LinkedHashMap<>(all.env());
    env.replaceAll(
        (container, variables) ->
            variables.stream()
                .filter(variable -> !Json.name(variable).equals(WrappedContainer.VARIABLE))
                .toList());
    return new Additions(env, Map.of(), all.wrapped(), List.of(), List.of(), Map.of(), Map.of());
  }

  private static Shape shapeOf(Injection injection, EnginePlan engine) {
    EngineLayout layout = engine.engine();
    return new Shape(
        engine.container().name(),
        0,
        "",
        layout.setup().sizes().engineName().orElse(null),
        layout.setup().sizes().toString(),
        layout.allotted(),
        injection.delivery().name(),
        StatusBuilder.libraries(engine.libraries()),
        RankTable.of(layout.layout(), Optional.ofNullable(engine.exactPlan())).stream()
            .limit(Shape.MAX_RANKS)
            .toList());
  }

  Settings settings() {
    return settings;
  }

  String storedSettings() {
    return storedSettings;
  }

  List<PodState> pods() {
    return pods;
  }

  List<PodState> upToDate() {
    return upToDate;
  }

  /** Why there is no plan, by the name of the pod. */
  Map<String, Finding> unplanned() {
    return unplanned;
  }

  List<String> outdatedOwners() {
    return List.copyOf(outdatedOwners);
  }

  /** One line for each entry in which some pod differs from its replacement. */
  List<String> changes() {
    return List.copyOf(changes);
  }

  Optional<Finding> mismatch() {
    return Optional.of(List.copyOf(mismatches))
        .filter(found -> !found.isEmpty())
        .map(Finding::joined);
  }

  List<Finding> problems() {
    return List.copyOf(problems);
  }

  List<Finding> warnings() {
    return Stream.concat(nodeContradictions.stream(), warnings.stream()).toList();
  }

  List<Shape> shapes() {
    return shapes.entrySet().stream()
        .map(
            entry -> {
              Shape shape = entry.getKey();
              return new Shape(
                  shape.container(),
                  entry.getValue().size(),
                  entry.getValue().get(0),
                  shape.engine(),
                  shape.sizes(),
                  shape.gpus(),
                  shape.delivery(),
                  shape.libraries(),
                  shape.ranks());
            })
        .toList();
  }
}
