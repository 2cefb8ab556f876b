package dev.rankwire.inject;

import dev.rankwire.Digest;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.ConfigFile;
import dev.rankwire.library.EngineLayout;
import dev.rankwire.library.EngineSetup;
import dev.rankwire.library.Variable;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.topology.HostCheck;
import dev.rankwire.topology.NodeType;
import dev.rankwire.topology.NodeTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What Rankwire adds to one pod or pod template, and what it has to say about it. {@link #of} is
 * the one function behind the reconciler, the webhook, {@code render}, {@code plan} and {@code
 * check}.
 *
 * @param filledFiles a digest of the {@code device_name} in each Mooncake config file, by its path
 * @param problems what defeats the injection, and so makes Ready False
 */
public record Injection(
    Delivery delivery,
    List<EnginePlan> engines,
    Additions additions,
    Map<String, String> filledFiles,
    List<Finding> problems,
    List<Finding> warnings) {

  /** Tells whether a mounted Mooncake config file has the plan's {@code device_name}. */
  public interface ConfigFiles {
    ConfigFiles UNFILLED = (pod, container, file, plan) -> false;

    boolean isFilled(PodTemplate pod, EngineContainer container, ConfigFile file, PodPlan plan);
  }

  /**
   * Refuses by throwing {@link Refusal}.
   *
   * @param pod without any earlier injection
   * @param containers its engines, as {@link Containers#engines} finds them
   */
  public static Injection of(
      Settings settings,
      PodTemplate pod,
      List<EngineContainer> containers,
      WrapperSource wrapper,
      ConfigFiles files) {
    List<NodeType> types = settings.nodeTypes();
    // All are planned, since a kind of node that cannot be would stop every pod that lands on it.
    List<NodePlan> nodes = types.stream().map(NodeType::plan).toList();
    Map<String, String> filled = new HashMap<>();
    Set<Finding> problems = new LinkedHashSet<>();
    Set<Finding> warnings = new LinkedHashSet<>(NodeTypes.warnings(types));

    List<EngineLayout> layouts =
        containers.stream().map(container -> settings.layOut(container, types)).toList();
    NodePlan onlyNode = nodes.size() == 1 ? nodes.get(0) : null;
    if (!settings.spec().verify()
        && layouts.stream().noneMatch(engine -> hasEffect(engine, onlyNode))) {
      return nothing(layouts, types, onlyNode, warnings);
    }

    List<EnginePlan> engines = new ArrayList<>();
    for (EngineLayout layout : layouts) {
      EnginePlan engine = plan(settings, layout, nodes, warnings);
      boolean literal = engine.literal();
      for (ConfigFile file : unfilledFiles(pod, engine, files, filled)) {
        if (file.redirectable() && Wrapping.canWrap(engine.container())) {
          // The wrapper fills a copy.
          literal = false;
        } else {
          (file.unfilled().reason() == Reason.DeviceNameShadowed ? problems : warnings)
              .add(file.unfilled());
        }
      }
      engines.add(new EnginePlan(layout, engine.plan(), literal));
    }
    // The webhook does not plan, so it wraps all the engines of a pod that it can, or none.
    boolean wrapperRequired = engines.stream().anyMatch(engine -> !engine.literal());
    if (wrapperRequired) {
      engines.replaceAll(
          engine ->
              new EnginePlan(
                  engine.engine(), engine.plan(), !Wrapping.canWrap(engine.container())));
    }

    AdditionsBuilder additions = new AdditionsBuilder();
    for (EnginePlan engine : engines) {
      EngineSetup setup = engine.engine().setup();
      // The wrapper's values are worked out too, so that a refusal comes before any restart.
      List<Variable> variables = engine.variables();
      if (engine.literal()) {
        variables.forEach(variable -> additions.addVariable(engine.container().name(), variable));
        setup.hook().ifPresent(hook -> additions.addHook(engine.container().name(), hook));
        warnings.addAll(setup.podSpecWarnings());
      }
      if (engine.plan() != null) {
        warnings.addAll(engine.plan().node().warnings());
      }
      addFindings(engine, types, problems, warnings);
    }
    List<EngineContainer> wrapped =
        wrapperRequired || settings.spec().verify()
            ? containers.stream().filter(Wrapping::canWrap).toList()
            : List.of();
    if (!wrapped.isEmpty()) {
      addWrapper(additions, settings, pod, wrapped, wrapper, !wrapperRequired);
    } else if (settings.spec().verify() && !containers.get(0).isUnknown()) {
      warnings.add(noCommand(containers.get(0), "verify cannot check its node"));
    }
    return new Injection(
        wrapperRequired || !wrapped.isEmpty() ? Delivery.PerPod : Delivery.Template,
        engines,
        additions.build(),
        filled,
        List.copyOf(problems),
        List.copyOf(warnings));
  }

  /** Where the resource's declared engine and sizes differ from the commands'. */
  public List<Finding> mismatches() {
    return engines.stream().flatMap(engine -> engine.engine().mismatch().stream()).toList();
  }

  private static void addFindings(
      EnginePlan engine, List<NodeType> types, Set<Finding> problems, Set<Finding> warnings) {
    EngineLayout layout = engine.engine();
    problems.addAll(layout.setup().problems(engine.planForEveryPod()));
    warnings.addAll(layout.warnings(types.stream().map(NodeType::machine).toList()));
    warnings.addAll(layout.setup().warnings(engine.planForEveryPod()));
  }

  private static boolean hasEffect(EngineLayout engine, @Nullable NodePlan node) {
    return engine.setup().hasEffect(forEveryPod(engine, node));
  }

  private static @Nullable PodPlan forEveryPod(EngineLayout engine, @Nullable NodePlan node) {
    return node == null ? null : engine.forEveryPod(node);
  }

  /**
   * Where no library would use what we add. The user's own lists are still compared with the plan.
   */
  private static Injection nothing(
      List<EngineLayout> layouts,
      List<NodeType> types,
      @Nullable NodePlan node,
      Set<Finding> warnings) {
    List<EnginePlan> engines = new ArrayList<>();
    Set<Finding> problems = new LinkedHashSet<>();
    for (EngineLayout layout : layouts) {
      EnginePlan engine = new EnginePlan(layout, forEveryPod(layout, node), EnginePlan.Values.NONE);
      engines.add(engine);
      addFindings(engine, types, problems, warnings);
    }
    warnings.add(
        new Finding(
            Reason.NothingToInject,
            "each library is unused or has your own settings, so the pods are left as they are"));
    return new Injection(
        Delivery.Template,
        engines,
        Additions.NONE,
        Map.of(),
        List.copyOf(problems),
        List.copyOf(warnings));
  }

  private static EnginePlan plan(
      Settings settings, EngineLayout engine, List<NodePlan> nodes, Set<Finding> warnings) {
    EngineContainer container = engine.container();
    Optional<Finding> missingSize = engine.missingSize();
    if (missingSize.isPresent()
        && !(Wrapping.canWrap(container) && engine.setup().sizes().areKnownAtStart())) {
      throw new Refusal(Reason.SizeUnknown, missingSize.get().message());
    }
    if (nodes.size() == 1 && engine.isSettledOn(nodes.get(0).machine())) {
      return new EnginePlan(engine, engine.onFirstGpus(nodes.get(0)), missingSize.isEmpty());
    }
    if (!Wrapping.canWrap(container) && !container.isUnknown()) {
      if (nodes.size() != 1) {
        Finding why = noCommand(container, "its NICs cannot be worked out as it starts");
        throw new Refusal(why.reason(), why.message());
      }
      warnings.add(
          noCommand(
              container,
              engine.hasAllGpusOf(nodes.get(0).machine())
                  ? "the NICs of its claim or network, or its own GID index, cannot be found as it starts"
                  : "each rank gets all of the node's compute NICs, and not just its GPU's"));
      return new EnginePlan(engine, forEveryPod(engine, nodes.get(0)), true);
    }
    for (NodeType type : settings.nodeTypes()) {
      if (!container.isUnknown() && !engine.hasAllGpusOf(type.machine())) {
        HostCheck.requireKnownOrder(type, engine.gpu().vendor());
      }
    }
    Optional<NodePlan> example =
        nodes.stream().filter(node -> engine.allotted() <= node.gpus().size()).findFirst();
    return new EnginePlan(engine, example.map(engine::onFirstGpus).orElse(null), false);
  }

  private static Finding noCommand(EngineContainer container, String consequence) {
    return new Finding(
        Reason.NoCommand,
        "container "
            + container.name()
            + " has no command for the wrapper to start, so "
            + consequence
            + "; write its image's entrypoint in the pod spec, as in command: [vllm, serve] or command: [python3, -m, sglang.launch_server]");
  }

  private static List<ConfigFile> unfilledFiles(
      PodTemplate pod, EnginePlan engine, ConfigFiles files, Map<String, String> filled) {
    List<ConfigFile> unfilled = new ArrayList<>();
    PodPlan plan = engine.exactPlan();
    for (ConfigFile file : engine.engine().setup().configFiles()) {
      if (plan != null
          && !file.needsPodAddress().test(plan)
          && files.isFilled(pod, engine.container(), file, plan)) {
        filled.put(file.path(), Digest.of(file.deviceName().apply(plan)));
      } else {
        unfilled.add(file);
      }
    }
    return unfilled;
  }

  private static void addWrapper(
      AdditionsBuilder additions,
      Settings settings,
      PodTemplate pod,
      List<EngineContainer> engines,
      WrapperSource source,
      boolean verifyOnly) {
    Wrapping.requireRoom(pod, engines);
    if (source instanceof WrapperSource.None none) {
      throw new Refusal(
          Reason.AdmissionUnavailable,
          (verifyOnly ? "verify needs" : "these pods get their NICs as they start, which needs")
              + " Rankwire's wrapper, and "
              + none.why());
    } else if (source instanceof WrapperSource.Template template) {
      additions.label(Names.WRAP, Names.WRAP_RENDERED);
      Wrapping.add(additions, pod, engines, settings, template.image(), verifyOnly);
    } else if (source instanceof WrapperSource.Pod admitted) {
      Wrapping.add(additions, pod, engines, settings, admitted.image(), verifyOnly);
    } else {
      additions.label(Names.WRAP, verifyOnly ? Names.WRAP_TO_VERIFY : Names.WRAP_REQUIRED);
    }
  }
}
