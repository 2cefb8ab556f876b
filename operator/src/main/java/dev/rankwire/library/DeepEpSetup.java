package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import dev.rankwire.plan.PodPlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** DeepEP: the NIC that it probes, and the map that some builds turn into NVSHMEM's list. */
record DeepEpSetup(Context context) implements LibrarySetup {
  static final String MAPPING = "DEEP_EP_DEVICE_TO_HCA_MAPPING";

  @Override
  public List<String> selectors() {
    return NvshmemSetup.SELECTORS;
  }

  /** DeepEP takes neither variable empty, so both have a value on any hardware. */
  @Override
  public List<Variable> variables() {
    Variable probed = Variables.planned("EP_NIC_NAME", plan -> context.podNics(plan).get(0).name());
    return namesGpusByUuid()
        ? List.of(probed)
        : List.of(probed, Variables.planned(MAPPING, this::mapping));
  }

  /** A build that reads the map aborts on a visible device that is not a number. */
  private boolean namesGpusByUuid() {
    return context
        .launch()
        .variable("CUDA_VISIBLE_DEVICES")
        .filter(devices -> devices.chars().contains("GPU-") || devices.chars().contains("MIG-"))
        .isPresent();
  }

  private String mapping(PodPlan plan) {
    return context.gpus().byContainerIndex(plan).entrySet().stream()
        .map(gpu -> gpu.getKey() + ":" + Nics.withPorts(gpu.getValue().nics().subList(0, 1)))
        .collect(joining(","));
  }

  @Override
  public LibraryState state(@Nullable PodPlan plan) {
    return LibrarySetup.activeIf(context.selectsAllToAll("deepep") && context.hasVerbs(plan));
  }
}
