package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import dev.rankwire.launch.Evidence;
import dev.rankwire.plan.PodPlan;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** DeepEP: the NIC that it probes, and the map that some builds turn into NVSHMEM's list. */
record DeepEpSetup(EngineFacts facts) implements LibrarySetup {
  static final String MAPPING = "DEEP_EP_DEVICE_TO_HCA_MAPPING";

  @Override
  public List<String> selectors() {
    return NvshmemSetup.SELECTORS;
  }

  @Override
  public List<Variable> variables() {
    return List.of(
        Variables.planned("EP_NIC_NAME", plan -> facts.nearNics(plan).get(0).name()),
        new Variable.Planned(
            MAPPING,
            plan ->
                plan.gpusKnown() && !namesGpusByUuid()
                    ? Optional.of(mapping(plan))
                    : Optional.empty()));
  }

  /** A build that reads the map aborts on a visible device that is not a number. */
  private boolean namesGpusByUuid() {
    return facts
        .launch()
        .variable("CUDA_VISIBLE_DEVICES")
        .filter(devices -> devices.chars().contains("GPU-") || devices.chars().contains("MIG-"))
        .isPresent();
  }

  private String mapping(PodPlan plan) {
    return facts.gpus().byContainerIndex(plan).entrySet().stream()
        .map(gpu -> gpu.getKey() + ":" + Nics.withPorts(gpu.getValue().nics().subList(0, 1)))
        .collect(joining(","));
  }

  @Override
  public Evidence use() {
    return facts.selects("deepep").or(Evidence.of(facts.launch().hasFlag("--enable-deepep-moe")));
  }

  @Override
  public boolean canUse(@Nullable PodPlan plan) {
    return facts.hasVerbs(plan);
  }
}
