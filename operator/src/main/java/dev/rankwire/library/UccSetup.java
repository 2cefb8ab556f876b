package dev.rankwire.library;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Nic;
import dev.rankwire.launch.Evidence;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** UCC's collectives, which only the UCC fork of vLLM calls. */
record UccSetup(EngineFacts facts) implements LibrarySetup {
  private static final String MLX5_DEVICES = "UCC_TL_MLX5_NET_DEVICES";
  private static final String SHARP_DEVICES = "UCC_TL_SHARP_DEVICES";

  UccSetup {
    LibrarySettings settings = facts.settings();
    if (settings.vllmAllReduce() && !mayRunVllm(facts)) {
      throw new Refusal(
          Reason.InvalidSpec,
          "ucc.vllmAllReduce is for vLLM, and the engine is another. Remove it.");
    }
    List<String> transports = transports(settings);
    for (String transport : transports) {
      if (!settings.gpu().uccTransports().contains(transport)
          && !Set.of("sharp", "mlx5").contains(transport)) {
        throw new Refusal(
            Reason.InvalidSpec,
            "The UCC transport %s cannot carry the memory of %s GPUs. Write ucc.transports: %s"
                .formatted(transport, settings.gpu().vendor(), settings.gpu().uccTransports()));
      }
    }
    new TreeMap<>(settings.uccTune())
        .forEach((transport, tuning) -> UccTuning.check(transport, tuning, transports));
  }

  private static List<String> transports(LibrarySettings settings) {
    Set<String> transports = new LinkedHashSet<>(settings.uccTransports());
    if (transports.isEmpty()) {
      transports.addAll(settings.gpu().uccTransports());
    }
    if (settings.uccSharp()) {
      transports.add("sharp");
    }
    return List.copyOf(transports);
  }

  private static boolean mayRunVllm(EngineFacts facts) {
    return facts.runs(Engine.vLLM) || facts.launch().engineName().isEmpty();
  }

  static boolean isUsed(EngineFacts facts) {
    return mayRunVllm(facts)
        && facts
            .launch()
            .variable("VLLM_USE_UCC")
            .map(value -> !value.is("0"))
            .orElse(facts.settings().vllmAllReduce());
  }

  @Override
  public List<String> selectors() {
    // PyTorch reads each with a prefix first. A config file would lose to our variables.
    return Stream.of("UCC_NET_DEVICES", MLX5_DEVICES, SHARP_DEVICES, "UCC_CONFIG_FILE")
        .flatMap(name -> Stream.of(name, "TORCH_" + name))
        .toList();
  }

  @Override
  public List<Variable> variables() {
    List<Variable> variables = new ArrayList<>();
    variables.add(new Variable.Literal("UCC_CLS", "basic"));
    variables.add(new Variable.Literal("UCC_TLS", String.join(",", transports(facts.settings()))));
    // UCC's stock ucc.conf sets this one, which then beats UCC_TLS.
    if (isAskedFor() && Stream.of("UCC_TLS", "TORCH_UCC_TLS").noneMatch(facts::userSets)) {
      variables.add(
          new Variable.Literal("UCC_CL_BASIC_TLS", String.join(",", transports(facts.settings()))));
    }
    new TreeMap<>(facts.settings().uccTune())
        .forEach(
            (transport, tuning) ->
                variables.add(
                    new Variable.Literal(
                        "UCC_TL_" + transport.toUpperCase(Locale.ROOT) + "_TUNE", tuning)));
    variables.addAll(keptWhenOverridden());
    return variables;
  }

  @Override
  public List<Variable> keptWhenOverridden() {
    return Variables.ifSet("VLLM_USE_UCC", facts.settings().vllmAllReduce() ? "1" : null);
  }

  @Override
  public List<RankDevices.Selector> rankSelectors() {
    List<String> transports = transports(facts.settings());
    List<RankDevices.Selector> selectors = new ArrayList<>();
    if (transports.contains("mlx5")) {
      selectors.add(new RankDevices.Selector(MLX5_DEVICES, Nics::withPorts));
    }
    if (transports.contains("sharp")) {
      selectors.add(new RankDevices.Selector(SHARP_DEVICES, UccSetup::sharpDevices));
    }
    return selectors;
  }

  private static String sharpDevices(List<Nic> nics) {
    if (nics.stream().anyMatch(nic -> nic.linkLayer() == LinkLayer.Ethernet)) {
      throw new Refusal(
          Reason.InvalidSpec,
          "SHARP needs InfiniBand, and these NICs are RoCE. Remove ucc.sharp, and sharp from ucc.transports.");
    }
    return Nics.withPorts(nics);
  }

  @Override
  public List<String> configFileNames() {
    return List.of("/ucc.conf");
  }

  private boolean isAskedFor() {
    LibrarySettings settings = facts.settings();
    return settings.vllmAllReduce()
        || settings.uccSharp()
        || !settings.uccTransports().isEmpty()
        || !settings.uccTune().isEmpty();
  }

  /** The image may turn UCC on, which a resource with UCC settings suggests. */
  @Override
  public Evidence use() {
    return Evidence.of(isUsed(facts))
        .or(isAskedFor() && mayRunVllm(facts) ? Evidence.Maybe : Evidence.No);
  }

  @Override
  public boolean canUse(@Nullable PodPlan plan) {
    return true;
  }
}
