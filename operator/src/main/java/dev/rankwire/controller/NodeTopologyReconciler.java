package dev.rankwire.controller;

import dev.rankwire.Enums;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.LinkDistance;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.api.NodeTopologyStatus;
import dev.rankwire.kube.Cluster;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.topology.NodeTypes;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.List;

/** Shows in a NodeTopology's status whether it can be planned, and how. */
final class NodeTopologyReconciler implements Reconciler<NodeTopology> {
  private final Cluster cluster;
  private final Caches caches;
  private final Events events;

  NodeTopologyReconciler(Cluster cluster, Caches caches, Events events) {
    this.cluster = cluster;
    this.caches = caches;
    this.events = events;
  }

  @Override
  public List<EventSource<?, NodeTopology>> prepareEventSources(
      EventSourceContext<NodeTopology> context) {
    return caches.nodeTopologies.attach(context);
  }

  @Override
  public UpdateControl<NodeTopology> reconcile(
      NodeTopology topology, Context<NodeTopology> context) {
    long generation = topology.getMetadata().getGeneration();
    Conditions conditions =
        new Conditions(
            topology, topology.getStatus() == null ? null : topology.getStatus().conditions());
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
              List.of(conditions.of(Conditions.READY, true, verdict)),
              gpus.size(),
              gpus,
              plan.warnings().isEmpty() ? null : Conditions.warnings(plan.warnings()));
    } catch (Refusal refusal) {
      verdict = refusal.finding();
      status =
          new NodeTopologyStatus(
              generation,
              List.of(conditions.of(Conditions.READY, false, verdict)),
              null,
              null,
              null);
    }
    if (!status.equals(topology.getStatus())) {
      cluster.writeStatus(topology, status).await();
      events.log(topology, verdict);
    }
    return UpdateControl.noUpdate();
  }
}
