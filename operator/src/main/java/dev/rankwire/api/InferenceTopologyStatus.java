package dev.rankwire.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the operator found and did. */
public record InferenceTopologyStatus(
    @JsonPropertyDescription("The generation that this status is about.") long observedGeneration,
    @JsonPropertyDescription("Ready, Planned, Injected and RolledOut.") @KeyedBy("type")
        List<Condition> conditions,
    @JsonPropertyDescription("Template when one value is right for every pod, else PerPod.")
        @Nullable String delivery,
    @JsonPropertyDescription("Verified when every pod has read its node's hardware, else Declared.")
        @Nullable String hardware,
    @JsonPropertyDescription("The GPU vendor.") @Nullable GpuVendor vendor,
    @JsonPropertyDescription("The GPU's warp size.") @Nullable Integer warpSize,
    @JsonPropertyDescription(
            "The first 64 ranks of a group. Under per-pod delivery, rankwire explain shows each pod's.")
        @Nullable List<RankStatus> ranks,
    @JsonPropertyDescription(
            "Whether each library's settings take effect: Active (seen in use), Unused, Overridden or Unknown.")
        @Nullable Map<String, LibraryUse> libraries,
    @JsonPropertyDescription("What works but deserves a look.") @Nullable List<Warning> warnings,
    @JsonPropertyDescription("In Preview mode, what Apply would do.")
        @Nullable PreviewStatus preview,
    @JsonPropertyDescription(
            "The last edit of the workload, kept to notice when something undoes it.")
        @Nullable LastInjection lastInjection,
    @JsonPropertyDescription(
            "Under per-pod delivery, the spec that was last applied, as JSON. New pods are answered from it in Preview mode and while Injected is False.")
        @Nullable String appliedSpec) {

  public static final int MAX_RANKS = 64;

  /** One rank's NICs. */
  public record RankStatus(
      @JsonPropertyDescription("The pod's offset in its group.") int pod,
      @JsonPropertyDescription("The GPU's id in the container.") int gpu,
      @JsonPropertyDescription("The tensor-parallel rank.") int tpRank,
      @JsonPropertyDescription("The pipeline stage.") int ppRank,
      @JsonPropertyDescription("The data-parallel rank.") int dpRank,
      @JsonPropertyDescription("The GPU's NICs.") List<String> nics,
      @JsonPropertyDescription("The distance to them; unset when pinned.")
          @Nullable LinkDistance distance) {}

  /** A reason and its message. */
  public record Warning(
      @JsonPropertyDescription("A stable name for the cause.") String reason,
      @JsonPropertyDescription("What to change.") String message) {}

  /** What Apply would do. */
  public record PreviewStatus(
      @JsonPropertyDescription(
              "One line for each variable or other entry that would be added, changed or removed.")
          List<String> changes,
      @JsonPropertyDescription("How many pods would restart.") int podsToRestart) {}

  /** The last edit of the workload. */
  public record LastInjection(
      @JsonPropertyDescription(
              "A hash of the workload's UID, this resource's generation and the edit's inputs.")
          String digest,
      @JsonPropertyDescription(
              "How often the edit was undone and made again, each within an hour of the last.")
          int repairs,
      @JsonPropertyDescription("When it was last made again.") @Nullable String lastRepairTime) {}
}
