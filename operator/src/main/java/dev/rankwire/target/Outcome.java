package dev.rankwire.target;

import dev.rankwire.Finding;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.inject.RankTable;
import dev.rankwire.inject.WorkloadPlan;
import java.util.List;

/**
 * What a resource does to its workload.
 *
 * @param problems what defeats the injection, and so makes Ready False
 */
public record Outcome(
    WorkloadPlan plan,
    SplitWorkload.Wanted wanted,
    SplitWorkload.Edit edit,
    List<Finding> problems,
    List<Finding> warnings) {

  /** The same, with a new revision that makes Kubernetes replace the pods. */
  public Outcome restartingPods(SplitWorkload workload) {
    workload.live().adapter().checkRollout(workload.live(), wanted.groupSize());
    return new Outcome(plan, wanted, workload.injectWithRestart(wanted), problems, warnings);
  }

  /** The ranks of one group, with their NICs where the template is known to hold just those. */
  public List<InferenceTopologyStatus.RankStatus> ranks() {
    boolean templateDiffers =
        edit.deferred() && edit.changes().stream().anyMatch(change -> !change.startsWith("+"));
    return RankTable.of(
        plan.layout(), plan.plan().filter(unused -> plan.isLiteral() && !templateDiffers));
  }
}
