package dev.rankwire.library;

import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.Launch;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.Parallelism;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** NCCL and RCCL, which pick each GPU's nearest NIC from the pod's list. */
record NcclSetup(EngineFacts facts) implements LibrarySetup {
  static final String CROSS_NIC = "NCCL_CROSS_NIC";

  private static final String DEVICES = "NCCL_IB_HCA";
  private static final String CONFIG_FILE = "NCCL_CONF_FILE";

  @Override
  public List<String> selectors() {
    boolean setByVllm =
        facts
            .launch()
            .variable(RankDevices.VLLM_VARIABLES)
            .filter(names -> !names.isKnown() || names.chars().contains(DEVICES))
            .isPresent();
    return setByVllm
        ? List.of(DEVICES, CONFIG_FILE, RankDevices.VLLM_VARIABLES)
        : List.of(DEVICES, CONFIG_FILE);
  }

  @Override
  public List<String> configFileNames() {
    return List.of("nccl.conf");
  }

  @Override
  public List<Variable> variables() {
    LibrarySettings settings = facts.settings();
    List<Variable> variables = new ArrayList<>();
    // Without the equals sign, mlx5_1 would also match mlx5_10.
    variables.add(
        new Variable.Planned(
            DEVICES,
            plan ->
                canUse(plan)
                    ? Optional.of("=" + Nics.withPorts(facts.listedNics(plan)))
                    : Optional.empty()));
    variables.addAll(Variables.ifSet("NCCL_IB_GID_INDEX", facts.groupGidIndex()));
    variables.addAll(Variables.ifSet("NCCL_IB_TC", settings.trafficClass()));
    variables.addAll(Variables.exactInterface("NCCL_SOCKET_IFNAME", settings.tcpInterface()));
    // 0 breaks the GPU-initiated networking that DeepEP asks of NCCL.
    if (settings.rails() == Rails.Isolated && new DeepEpSetup(facts).use() == Evidence.No) {
      variables.add(facts.onVerbs(CROSS_NIC, plan -> "0"));
    }
    return variables;
  }

  @Override
  public Evidence use() {
    // Within one NVLink domain, pods need no NIC to reach each other.
    boolean nvlinkOnly =
        !facts.hasRdmaAccess()
            && facts.launch().variable("NCCL_MNNVL_ENABLE").filter(Text::isTrue).isPresent();
    if (disabledBy().isPresent() || nvlinkOnly) {
      return Evidence.No;
    }
    if (!facts.launch().engineFound()) {
      return Evidence.Maybe;
    }
    if (facts.ncclLeavesPod()) {
      return Evidence.Yes;
    }
    Optional<Parallelism> sizes = facts.sizes().parallelism();
    if (sizes.isEmpty()) {
      return Evidence.Maybe;
    }
    if (sizes.get().worldSize() == 1) {
      return facts.launch().incomplete() ? Evidence.Maybe : Evidence.No;
    }
    return Evidence.of(facts.hasRdmaAccess());
  }

  private Optional<String> disabledBy() {
    Launch launch = facts.launch();
    return launch
        .variable("NCCL_IB_DISABLE")
        .filter(Text::isTrue)
        .map(value -> "NCCL_IB_DISABLE=" + value.chars())
        .or(
            () ->
                launch
                    .variable("NCCL_NET")
                    .filter(net -> net.chars().equalsIgnoreCase("Socket"))
                    .map(net -> "NCCL_NET=" + net.chars()));
  }

  /** A network plugin, as on EFA, works with NCCL's own InfiniBand transport off. */
  @Override
  public Optional<String> forcedToTcp() {
    return disabledBy()
        .filter(setting -> facts.ncclLeavesPod() && facts.hasRdmaAccess() && facts.hasVerbs(null))
        .filter(setting -> facts.launch().variable("NCCL_NET_PLUGIN").isEmpty());
  }

  @Override
  public boolean canUse(@Nullable PodPlan plan) {
    return facts.hasVerbs(plan) && !facts.rayWouldCopyWrongNames(plan);
  }

  @Override
  public boolean takesValues(@Nullable PodPlan plan) {
    return (facts.isWorthConfiguring(use()) && canUse(plan))
        || facts.settings().tcpInterface() != null;
  }
}
