package dev.rankwire.library;

import dev.rankwire.hardware.Nic;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** NVSHMEM. It gets a list and picks by distance, since a PE's number need not be its GPU's. */
record NvshmemSetup(Context context) implements LibrarySetup {
  private static final String PREFIX = "NVSHMEM_HCA_PREFIX";
  private static final String DEFAULT_PREFIX = "mlx5";

  static final List<String> SELECTORS =
      List.of("NVSHMEM_HCA_LIST", "NVSHMEM_HCA_PE_MAPPING", PREFIX, DeepEpSetup.MAPPING);

  /** Excludes a device that does not exist. */
  private static final String ANY_DEVICE = "^rankwire_none";

  @Override
  public List<String> selectors() {
    return SELECTORS;
  }

  @Override
  public List<Variable> variables() {
    LibrarySettings settings = context.settings();
    List<Variable> variables = new ArrayList<>();
    variables.add(
        context.onVerbs(
            "NVSHMEM_HCA_LIST", plan -> Nics.withPorts(context.podNics(plan)), ANY_DEVICE));
    variables.add(
        new Variable.Planned(
            PREFIX,
            plan -> context.hasVerbs(plan) ? prefix(context.podNics(plan)) : Optional.empty(),
            DEFAULT_PREFIX));
    variables.addAll(Variables.ifSet("NVSHMEM_IB_GID_INDEX", settings.gidIndex()));
    variables.addAll(Variables.ifSet("NVSHMEM_IB_TRAFFIC_CLASS", settings.trafficClass()));
    variables.addAll(
        Variables.exactInterface("NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME", settings.tcpInterface()));
    return variables;
  }

  /** IBGDA skips a device whose name lacks the prefix, even one that is in the list. */
  static Optional<String> prefix(List<Nic> nics) {
    return nics.stream().allMatch(nic -> nic.name().contains(DEFAULT_PREFIX))
        ? Optional.empty()
        : nics.stream().map(Nic::name).reduce(NvshmemSetup::commonStart);
  }

  private static String commonStart(String one, String other) {
    int length = Arrays.mismatch(one.toCharArray(), other.toCharArray());
    return length < 0 ? one : one.substring(0, length);
  }

  @Override
  public LibraryState state(@Nullable PodPlan plan) {
    boolean called = context.selectsAllToAll("deepep") || context.selectsAllToAll("pplx");
    return LibrarySetup.activeIf(called && context.hasVerbs(plan));
  }
}
