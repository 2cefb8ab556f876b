package dev.rankwire.controller;

import dev.rankwire.Enums;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.Condition;
import dev.rankwire.api.LinkDistance;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.api.NodeTopologyStatus;
import dev.rankwire.kube.Caches;
import dev.rankwire.kube.Cluster;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.topology.NodeTypes;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ErrorStatusUpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Shows in a NodeTopology's status whether it can be planned, and how. */
record NodeTopologyReconciler(Events events) implements Reconciler<NodeTopology> {
  @Override
  public UpdateControl<NodeTopology> reconcile(
      NodeTopology topology, Context<NodeTopology> context) {
    long generation = topology.getMetadata().getGeneration();
    NodeTopologyStatus status;
    Finding verdict;
    try {
      NodePlan plan = NodeTypes.ofNodeTopology("", topology.getSpec()).plan();
      verdict =
          new Finding(
              Reason.Planned,
              plan.gpus().size()
                  + " GPUs use "
                  + (plan.machine().nics().size() - plan.leftOut().size())
                  + " of "
                  + plan.machine().nics().size()
                  + " NICs");
      List<NodeTopologyStatus.GpuStatus> gpus =
          plan.gpus().stream()
              .map(
                  gpu ->
                      new NodeTopologyStatus.GpuStatus(
                          gpu.index(),
                          gpu.nicNames(),
                          Enums.asOrNull(LinkDistance.class, gpu.distance())))
              .toList();
      status =
          new NodeTopologyStatus(
              generation,
              List.of(ready(topology, new Verdict(true, verdict))),
              gpus.size(),
              gpus,
              plan.warnings().isEmpty() ? null : Conditions.warnings(plan.warnings()));
    } catch (Refusal refusal) {
      verdict = refusal.finding();
      status = unplanned(topology, verdict);
    }
    UpdateControl<NodeTopology> control = UpdateControl.noUpdate();
    if (status.equals(topology.getStatus())) {
      return control;
    }
    Optional<NodeTopology> written = StatusWriter.replace(topology, status, context);
    events.log(topology, verdict);
    // The SDK hides the event of this write, and with it an edit that was made just before.
    return written.filter(now -> Caches.needsReconciling(now, topology)).isPresent()
        ? control.rescheduleAfter(Duration.ZERO)
        : control;
  }

  @Override
  public ErrorStatusUpdateControl<NodeTopology> updateErrorStatus(
      NodeTopology topology, Context<NodeTopology> context, Exception error) {
    NodeTopologyStatus status = unplanned(topology, Verdict.failed(error).why());
    if (!Cluster.isStale(error) && !status.equals(topology.getStatus())) {
      StatusWriter.replace(topology, status, context);
    }
    return ErrorStatusUpdateControl.noStatusUpdate();
  }

  private static NodeTopologyStatus unplanned(NodeTopology topology, Finding why) {
    return new NodeTopologyStatus(
        topology.getMetadata().getGeneration(),
        List.of(ready(topology, new Verdict(false, why))),
        null,
        null,
        null);
  }

  private static Condition ready(NodeTopology topology, Verdict verdict) {
    return new Conditions(
            topology, topology.getStatus() == null ? null : topology.getStatus().conditions())
        .of(Conditions.READY, verdict);
  }
}
