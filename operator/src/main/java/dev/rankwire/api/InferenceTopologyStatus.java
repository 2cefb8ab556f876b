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
            "With a selector, the settings that were last applied, as JSON. New pods get them, also in Preview mode and while an edit is refused.")
        @Nullable String appliedSpec,
    @JsonPropertyDescription("The workload or the selector, in one line.") @Nullable String target,
    @JsonPropertyDescription("How the pods stand against the settings.") @Nullable PodCounts pods,
    @JsonPropertyDescription("Pods up to date out of all, such as 3/4.")
        @Nullable String podsUpToDate,
    @JsonPropertyDescription("The number of warnings.") @Nullable Integer warningCount,
    @JsonPropertyDescription("With a selector, what each distinct shape of pod gets; the first 8.")
        @Nullable List<Shape> shapes,
    @JsonPropertyDescription(
            "Why the wrapper last refused to start an engine. It is kept after the pod has gone, until its replacement has started.")
        @Nullable LastRefusal lastRefusal,
    @JsonPropertyDescription(
            "The revision of each NodeTopology that the workload has, by which their edits are paced.")
        @Nullable List<NodeTopologyUse> nodeTopologies) {

  public static final int MAX_RANKS = 64;
  public static final int MAX_SHAPES = 8;

  /** The pods that are neither terminating nor finished. */
  public record PodCounts(
      @JsonPropertyDescription(
              "The workload's injected pods, or the selected pods that ask for a GPU.")
          int matched,
      @JsonPropertyDescription("Those that have the values that a new pod would get.") int upToDate,
      @JsonPropertyDescription("Those that would get other values if they were replaced.")
          int outdated,
      @JsonPropertyDescription(
              "Those that Rankwire cannot plan for, or whose engine the wrapper does not start.")
          int refused,
      @JsonPropertyDescription("Those whose wrapper has sent no report.") int unreported) {}

  /** The selected engine containers that have the same launch and GPUs. */
  public record Shape(
      @JsonPropertyDescription("The engine's container.") String container,
      @JsonPropertyDescription("How many pods have this shape.") int pods,
      @JsonPropertyDescription("The name of one of them.") String example,
      @JsonPropertyDescription("The inference server; unset when it is not known.")
          @Nullable String engine,
      @JsonPropertyDescription("The parallel sizes, in words.") String sizes,
      @JsonPropertyDescription("The GPUs of one pod.") int gpus,
      @JsonPropertyDescription("Template when the values are in the pod spec, else PerPod.")
          String delivery,
      @JsonPropertyDescription("Whether each library's settings take effect.")
          Map<String, LibraryUse> libraries,
      @JsonPropertyDescription("The first 16 ranks of a group.") List<RankStatus> ranks) {
    public static final int MAX_RANKS = 16;
  }

  /** What a workload has of one NodeTopology. */
  public record NodeTopologyUse(
      @JsonPropertyDescription("The NodeTopology.") String name,
      @JsonPropertyDescription("A hash of its hardware.") String revision,
      @JsonPropertyDescription(
              "This resource's generation. An edit of the resource waits for no turn.")
          long generation,
      @JsonPropertyDescription(
              "Restarting until the pods that this revision replaced are Ready, then Restarted; NoRestart if it replaced none that served.")
          State state) {
    /** What the revision did to the pods. */
    public enum State {
      NoRestart,
      Restarting,
      Restarted
    }
  }

  /** A refusal of the wrapper's. */
  public record LastRefusal(
      @JsonPropertyDescription("The pod that was refused.") String pod,
      @JsonPropertyDescription("Its node.") String node,
      @JsonPropertyDescription("The reason and message that the wrapper gave.") String cause,
      @JsonPropertyDescription("How many pods there were, and so how many must start to clear it.")
          int pods,
      @JsonPropertyDescription("When no refused pod was left.") @Nullable String goneTime) {}

  /** One rank's NICs. */
  public record RankStatus(
      @JsonPropertyDescription("The pod's offset in its group.") int pod,
      @JsonPropertyDescription("The GPU's id in the container.") int gpu,
      @JsonPropertyDescription("The tensor-parallel rank; unset when the sizes are hidden.")
          @Nullable Integer tpRank,
      @JsonPropertyDescription("The pipeline stage; unset when the sizes are hidden.")
          @Nullable Integer ppRank,
      @JsonPropertyDescription("The data-parallel rank; unset when the sizes are hidden.")
          @Nullable Integer dpRank,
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
