package dev.rankwire.library;

import dev.rankwire.launch.Text;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** NCCL and RCCL, which pick each GPU's nearest NIC from the pod's list. */
record NcclSetup(Context context) implements LibrarySetup {
  private static final String DEVICES = "NCCL_IB_HCA";

  @Override
  public List<String> selectors() {
    boolean setByVllm =
        context
            .launch()
            .variable(RankDevices.VLLM_VARIABLES)
            .filter(names -> !names.isKnown() || names.chars().contains(DEVICES))
            .isPresent();
    return setByVllm ? List.of(DEVICES, RankDevices.VLLM_VARIABLES) : List.of(DEVICES);
  }

  @Override
  public List<Variable> variables() {
    LibrarySettings settings = context.settings();
    List<Variable> variables = new ArrayList<>();
    // Without the equals sign, mlx5_1 would also match mlx5_10.
    variables.add(
        context.onVerbs(DEVICES, plan -> "=" + Nics.withPorts(context.podNics(plan)), ""));
    variables.addAll(Variables.ifSet("NCCL_IB_GID_INDEX", settings.gidIndex()));
    variables.addAll(Variables.ifSet("NCCL_IB_TC", settings.trafficClass()));
    variables.addAll(Variables.exactInterface("NCCL_SOCKET_IFNAME", settings.tcpInterface()));
    return variables;
  }

  @Override
  public LibraryState state(@Nullable PodPlan plan) {
    boolean disabled =
        context.launch().variable("NCCL_IB_DISABLE").filter(Text::isTrue).isPresent();
    return LibrarySetup.activeIf(!disabled && context.hasVerbs(plan));
  }
}
