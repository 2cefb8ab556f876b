package dev.rankwire.library;

import dev.rankwire.launch.Launch;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** MoRI, AMD's library for expert dispatch and KV transfer. */
record MoriSetup(Context context) implements LibrarySetup {
  private static final String DEVICES = "MORI_RDMA_DEVICES";

  /** The index counts within the list, so our list would make it mean another NIC. */
  @Override
  public List<String> selectors() {
    return List.of(DEVICES, "MORI_IO_RDMA_NIC_IDX");
  }

  @Override
  public List<Variable> variables() {
    LibrarySettings settings = context.settings();
    List<Variable> variables = new ArrayList<>();
    variables.add(context.onVerbs(DEVICES, plan -> Nics.names(context.podNics(plan)), ""));
    variables.addAll(Variables.ifSet("MORI_IB_GID_INDEX", settings.gidIndex()));
    variables.addAll(Variables.ifSet("MORI_RDMA_TC", settings.trafficClass()));
    variables.addAll(Variables.ifSet("MORI_SOCKET_IFNAME", settings.tcpInterface()));
    return variables;
  }

  @Override
  public LibraryState state(@Nullable PodPlan plan) {
    Launch launch = context.launch();
    // SGLang's MoRI backend copies this flag over the variable.
    if (launch.flag("--disaggregation-transfer-backend").filter(name -> name.is("mori")).isPresent()
        && launch
            .flag("--disaggregation-ib-device")
            .filter(devices -> devices.isKnown() && !StandIns.occurIn(devices))
            .isPresent()) {
      return LibraryState.Overridden;
    }
    return LibrarySetup.activeIf(context.selectsAllToAll("mori") && context.hasVerbs(plan));
  }
}
