package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Delivers UCX's and UCC's device variables in the way that {@code perRankEnv} asks for. */
final class RankDevices {
  static final String VLLM_MAPPING = "VLLM_GPU_NIC_PCIE_MAPPING";
  static final String VLLM_VARIABLES = "VLLM_NIC_SELECTION_VARS";

  /** A variable that names devices, with a value that the library treats as unset. */
  record Selector(String name, Function<List<Nic>, String> value, String neutral) {}

  private final Context context;
  private final List<Selector> selectors;
  private final PerRankEnv mode;
  private final Optional<PythonHook> hook;

  RankDevices(Context context, List<Selector> selectors) {
    this.context = context;
    this.selectors = selectors;
    PerRankEnv asked = context.settings().perRankEnv();
    if (asked == PerRankEnv.VllmNative) {
      checkVllmNative(context);
    }
    boolean userMaps = context.userSets(VLLM_MAPPING) || context.userSets(VLLM_VARIABLES);
    this.mode = selectors.isEmpty() || userMaps ? PerRankEnv.Pod : asked;
    this.hook =
        mode == PerRankEnv.PythonHook ? Optional.of(PythonHook.place(context)) : Optional.empty();
  }

  private static void checkVllmNative(Context context) {
    if (!context.runs(Engine.vLLM) || context.settings().gpu().vendor() != Vendor.NVIDIA) {
      throw new Refusal(
          Reason.InvalidSpec,
          "perRankEnv: VllmNative needs vLLM on NVIDIA GPUs. Write perRankEnv: PythonHook");
    }
    if (context.gpus().usesRay()) {
      throw unavailable("Ray's workers do not apply vLLM's NIC mapping.");
    }
  }

  Optional<PythonHook> hook() {
    return hook;
  }

  List<Variable> variables() {
    // vLLM puts a worker's NIC before any value that is there, so a pod-wide list would undo it.
    if (mode == PerRankEnv.VllmNative) {
      return List.of(
          context.onVerbs(VLLM_MAPPING, RankDevices::pciMapping, ""),
          context.onVerbs(VLLM_VARIABLES, this::namesWithPort, ""));
    }
    List<Variable> variables = new ArrayList<>();
    for (Selector selector : selectors) {
      variables.add(
          context.onVerbs(
              selector.name(),
              plan -> selector.value().apply(context.podNics(plan)),
              selector.neutral()));
    }
    if (mode == PerRankEnv.PythonHook) {
      variables.add(
          context.onVerbs(
              "RANKWIRE_RANK_ENV",
              plan -> JsonText.object(context.gpus().byContainerIndex(plan), this::rankEnv),
              "{}"));
    }
    return variables;
  }

  private String rankEnv(GpuPlan gpu) {
    Map<String, String> values = new LinkedHashMap<>();
    selectors.forEach(selector -> values.put(selector.name(), selector.value().apply(gpu.nics())));
    return JsonText.object(values);
  }

  private static String pciMapping(PodPlan plan) {
    List<String> pairs = new ArrayList<>();
    for (GpuPlan gpu : plan.visible()) {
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
    List<Finding> warnings = new ArrayList<>();
    PerRankEnv asked = context.settings().perRankEnv();
    if (asked != PerRankEnv.Pod && (mode != asked || !context.hasVerbs(plan))) {
      warnings.add(
          new Finding(
              Reason.PerRankEnvUnavailable,
              "perRankEnv: %s has no effect, because UCX is overridden, is not in libraries or has no InfiniBand or RoCE device here. Remove the field, or the container's own UCX_NET_DEVICES."
                  .formatted(asked)));
    }
    if (mode == PerRankEnv.VllmNative
        && plan != null
        && plan.visible().stream().anyMatch(gpu -> gpu.nics().size() > 1)) {
      warnings.add(
          new Finding(
              Reason.PerRankEnvUnavailable,
              "vLLM's mapping takes one NIC for each GPU, so UCX leaves the others idle. To use them all, write perRankEnv: PythonHook"));
    }
    hook.ifPresent(placed -> warnings.addAll(placed.warnings(context)));
    return warnings;
  }
}
