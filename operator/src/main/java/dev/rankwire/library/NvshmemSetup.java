package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.Nic;
import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** NVSHMEM. It gets a list and picks by distance, since a PE's number need not be its GPU's. */
record NvshmemSetup(EngineFacts facts) implements LibrarySetup {
  private static final String PREFIX = "NVSHMEM_HCA_PREFIX";
  private static final String BY_NUMBER = "NVSHMEM_ENABLE_NIC_PE_MAPPING";
  private static final String DEFAULT_PREFIX = "mlx5";

  static final List<String> SELECTORS =
      List.of(
          "NVSHMEM_HCA_LIST",
          "NVSHMEM_HCA_PE_MAPPING",
          PREFIX,
          "NVSHMEM_CONF_FILE",
          DeepEpSetup.MAPPING);

  @Override
  public List<String> selectors() {
    return SELECTORS;
  }

  @Override
  public List<Variable> variables() {
    LibrarySettings settings = facts.settings();
    List<Variable> variables = new ArrayList<>();
    variables.add(
        facts.onVerbs("NVSHMEM_HCA_LIST", plan -> Nics.withPorts(facts.listedNics(plan))));
    variables.add(
        new Variable.Planned(
            PREFIX,
            plan -> facts.hasVerbs(plan) ? prefix(facts.listedNics(plan)) : Optional.empty()));
    variables.addAll(Variables.ifSet("NVSHMEM_IB_GID_INDEX", facts.gidIndex()));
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
  public Evidence use() {
    return new DeepEpSetup(facts).use().or(facts.selects("pplx"));
  }

  @Override
  public boolean canUse(@Nullable PodPlan plan) {
    return facts.hasVerbs(plan);
  }

  /** With this variable, the nth PE of a node takes the nth NIC of the list, round and round. */
  @Override
  public List<Finding> warnings(@Nullable PodPlan plan) {
    if (plan == null
        || !plan.gpusKnown()
        || facts.launch().variable(BY_NUMBER).filter(Text::isTrue).isEmpty()) {
      return List.of();
    }
    List<Nic> list = facts.listedNics(plan);
    List<GpuPlan> gpus = facts.gpus().inUse(plan);
    String far =
        IntStream.range(0, gpus.size())
            .filter(pe -> !gpus.get(pe).nics().contains(list.get(pe % list.size())))
            .mapToObj(pe -> "GPU" + gpus.get(pe).index() + " " + list.get(pe % list.size()).name())
            .collect(joining(", "));
    return far.isEmpty()
        ? List.of()
        : List.of(
            new Finding(
                Reason.OwnListSuspect,
                "%s deals out NICs by number, which gives GPUs others than their own: %s. Remove it, so that NVSHMEM picks by distance."
                    .formatted(BY_NUMBER, far)));
  }
}
