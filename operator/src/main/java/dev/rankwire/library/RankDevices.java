package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.Evidence;
import dev.rankwire.library.mooncake.MooncakeSetup;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Delivers the variables that can differ by rank, in the way that {@code perRankEnv} asks for. */
public final class RankDevices {
  static final String VLLM_MAPPING = "VLLM_GPU_NIC_PCIE_MAPPING";
  static final String VLLM_VARIABLES = "VLLM_NIC_SELECTION_VARS";

  /** A variable of UCX or UCC that names devices. */
  public record Selector(String name, Function<List<Nic>, String> value) {}

  private final EngineFacts facts;
  private final List<Selector> selectors;
  private final Optional<BiFunction<PodPlan, GpuPlan, String>> mooncakeDevice;
  private final PerRankEnv mode;

  /** {@code mooncakeDevice} gives a GPU's own MOONCAKE_DEVICE, where a store reads that. */
  RankDevices(
      EngineFacts facts,
      List<Selector> selectors,
      Optional<BiFunction<PodPlan, GpuPlan, String>> mooncakeDevice) {
    this.facts = facts;
    this.selectors = selectors;
    PerRankEnv asked = facts.settings().perRankEnv();
    if (asked == PerRankEnv.VllmNative) {
      checkVllmNative(facts);
    }
    this.mooncakeDevice = asked == PerRankEnv.PythonHook ? mooncakeDevice : Optional.empty();
    boolean userMaps = facts.userSets(VLLM_MAPPING) || facts.userSets(VLLM_VARIABLES);
    boolean nothingToSet = selectors.isEmpty() && this.mooncakeDevice.isEmpty();
    this.mode = nothingToSet || userMaps || isIsolated() ? PerRankEnv.Pod : asked;
  }

  private static void checkVllmNative(EngineFacts facts) {
    if (facts.launch().usesRay()) {
      throw unavailable("Ray's workers do not apply vLLM's NIC mapping.");
    }
    boolean otherEngine = facts.launch().engineName().isPresent() && !facts.runs(Engine.vLLM);
    if (otherEngine || facts.settings().gpu().vendor() != Vendor.NVIDIA) {
      throw new Refusal(
          Reason.InvalidSpec,
          "perRankEnv: VllmNative needs vLLM on NVIDIA GPUs. Write perRankEnv: PythonHook");
    }
  }

  private boolean isIsolated() {
    return facts.settings().rails() == Rails.Isolated;
  }

  boolean usesHook() {
    return mode == PerRankEnv.PythonHook;
  }

  boolean setsMooncakeDevice() {
    return usesHook() && mooncakeDevice.isPresent();
  }

  List<Variable> variables() {
    // vLLM puts a worker's NIC before any value that is there, so a pod-wide list would undo it.
    if (mode == PerRankEnv.VllmNative) {
      return List.of(
          ifUsable(VLLM_MAPPING, RankDevices::pciMapping),
          ifUsable(VLLM_VARIABLES, this::namesWithPort));
    }
    List<Variable> variables = new ArrayList<>();
    for (Selector selector : selectors) {
      variables.add(
          ifUsable(selector.name(), plan -> selector.value().apply(facts.listedNics(plan))));
    }
    if (usesHook()) {
      variables.add(
          ifUsable(
              "RANKWIRE_RANK_ENV",
              plan ->
                  JsonText.object(facts.gpus().byContainerIndex(plan), gpu -> rankEnv(plan, gpu))));
    }
    return variables;
  }

  private Variable ifUsable(String name, Function<PodPlan, String> value) {
    return new Variable.Planned(
        name,
        plan ->
            UcxSetup.mayBeNamedNics(facts, plan)
                ? Optional.of(value.apply(plan))
                : Optional.empty());
  }

  private String rankEnv(PodPlan plan, GpuPlan gpu) {
    Map<String, String> values = new LinkedHashMap<>();
    selectors.forEach(selector -> values.put(selector.name(), selector.value().apply(gpu.nics())));
    mooncakeDevice.ifPresent(device -> values.put(MooncakeSetup.DEVICE, device.apply(plan, gpu)));
    return JsonText.object(values);
  }

  /** Its keys are PCI addresses, so a map of the whole node suits a pod on any GPUs. */
  private static String pciMapping(PodPlan plan) {
    List<String> pairs = new ArrayList<>();
    for (GpuPlan gpu : plan.gpusKnown() ? plan.visible() : plan.node().gpus()) {
      Nic nic = gpu.nics().get(0);
      if (gpu.gpu().pci() == null || nic.pci() == null) {
        throw unavailable(
            "vLLM's mapping needs the PCI addresses of GPU%s and %s. Give them as pci in topology.gpus and nicDetails, or use topology.discover."
                .formatted(gpu.index(), nic.name()));
      }
      pairs.add(gpu.gpu().pci() + "=" + nic.pci());
    }
    return String.join(",", pairs);
  }

  private String namesWithPort(PodPlan plan) {
    int port =
        Nics.commonPort(Nics.of(plan.visible()))
            .orElseThrow(() -> unavailable("vLLM's mapping needs the same port on every NIC."));
    return selectors.stream().map(selector -> selector.name() + ":" + port).collect(joining(","));
  }

  private static Refusal unavailable(String why) {
    return new Refusal(
        Reason.PerRankEnvUnavailable, why + " Otherwise, write perRankEnv: PythonHook");
  }

  List<Finding> warnings(@Nullable PodPlan plan) {
    PerRankEnv asked = facts.settings().perRankEnv();
    if (asked == PerRankEnv.Pod) {
      return List.of();
    }
    if (mode != asked || !facts.hasVerbs(plan)) {
      String why =
          isIsolated()
              ? "on isolated rails, ranks with one NIC each could not reach each other. Remove the field."
              : "UCX is overridden, is not in libraries or has no InfiniBand or RoCE device here. Remove the field, or the container's own UCX_NET_DEVICES.";
      return List.of(
          new Finding(
              Reason.PerRankEnvUnavailable,
              "perRankEnv: %s has no effect: %s".formatted(asked, why)));
    }
    List<Finding> warnings = new ArrayList<>();
    if (facts.settings().rails() == null
        && !selectors.isEmpty()
        && new UcxSetup(facts).use() != Evidence.No) {
      warnings.add(
          new Finding(
              Reason.RailsUnknown,
              "perRankEnv: %s gives each rank only its own NICs, so two ranks can talk only if the rails are routed. If they are, write fabric.rails: Routed; else remove perRankEnv."
                  .formatted(asked)));
    }
    if (mode == PerRankEnv.VllmNative
        && plan != null
        && plan.node().gpus().stream().anyMatch(gpu -> gpu.nics().size() > 1)) {
      warnings.add(
          new Finding(
              Reason.PerRankEnvUnavailable,
              "vLLM's mapping takes one NIC for each GPU, so UCX leaves the others idle. To use them all, write perRankEnv: PythonHook"));
    }
    if (usesHook() && PythonHook.mayBeDroppedBy(facts)) {
      warnings.add(
          LaunchWarnings.unverified(
              "The command may replace PYTHONPATH, and the hook with it. Extend it instead, as in PYTHONPATH=/your/folder:$PYTHONPATH"));
    }
    return warnings;
  }
}
