package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.Launch;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** MoRI, AMD's library for expert dispatch and KV transfer. */
record MoriSetup(EngineFacts facts) implements LibrarySetup {
  static final String FLAG = "--disaggregation-ib-device";

  private static final String DEVICES = "MORI_RDMA_DEVICES";

  /** The index counts within the list, so our list would make it mean another NIC. */
  @Override
  public List<String> selectors() {
    return List.of(DEVICES, "MORI_IO_RDMA_NIC_IDX");
  }

  @Override
  public List<Variable> variables() {
    LibrarySettings settings = facts.settings();
    List<Variable> variables = new ArrayList<>();
    variables.add(facts.onVerbs(DEVICES, plan -> Nics.names(facts.listedNics(plan))));
    variables.addAll(Variables.ifSet("MORI_IB_GID_INDEX", facts.gidIndex()));
    variables.addAll(Variables.ifSet("MORI_RDMA_TC", settings.trafficClass()));
    variables.addAll(Variables.ifSet("MORI_SOCKET_IFNAME", settings.tcpInterface()));
    return variables;
  }

  @Override
  public Evidence use() {
    return facts.selects("mori");
  }

  @Override
  public boolean canUse(@Nullable PodPlan plan) {
    return facts.hasVerbs(plan);
  }

  /** SGLang's MoRI backend copies its ib-device flag over the variable, as it is. */
  static Optional<Text> flag(Launch launch) {
    return launch
        .flag("--disaggregation-transfer-backend")
        .filter(name -> name.is("mori"))
        .flatMap(name -> launch.flag(FLAG))
        .filter(Text::isKnown);
  }

  @Override
  public boolean isOverriddenByFlag() {
    return flag(facts.launch()).filter(devices -> !devices.is(Placeholders.NICS)).isPresent();
  }

  Optional<Finding> problem() {
    Optional<Text> flag = flag(facts.launch());
    String source = flag.isPresent() ? FLAG : DEVICES;
    return flag.or(() -> facts.launch().variable(DEVICES))
        .filter(
            devices -> use() == Evidence.Yes && devices.chars().matches("(?s)[{\"].*|.*\\.json"))
        .map(
            devices ->
                new Finding(
                    Reason.DeviceNameShadowed,
                    "MoRI takes a list, and matches a map to no NIC. Remove %1$s, or write %1$s=$(RANKWIRE_NICS)"
                        .formatted(source)));
  }
}
