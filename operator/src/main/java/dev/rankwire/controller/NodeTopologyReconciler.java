package dev.rankwire.controller;

import dev.rankwire.Count;
import dev.rankwire.Enums;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.LinkDistance;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.api.NodeTopologyStatus;
import dev.rankwire.kube.Caches;
import dev.rankwire.kube.Cluster;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.rollout.Pace;
import dev.rankwire.topology.NodeTypes;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ErrorStatusUpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Shows in a NodeTopology's status whether it can be planned, and how far its last edit has reached
 * its workloads.
 */
record NodeTopologyReconciler(Services services, BooleanSupplier cachesFilled)
    implements Reconciler<NodeTopology> {
  @Override
  public List<EventSource<?, NodeTopology>> prepareEventSources(
      EventSourceContext<NodeTopology> context) {
    SimpleInboundEventSource<NodeTopology> users = new SimpleInboundEventSource<>("users");
    services
        .caches()
        .onResourceChange(
            () -> {
              if (users.isRunning()) {
                context.getPrimaryCache().keys().forEach(users::propagateEvent);
              }
            });
    return List.of(users);
  }

  @Override
  public UpdateControl<NodeTopology> reconcile(
      NodeTopology topology, Context<NodeTopology> context) {
    UpdateControl<NodeTopology> control = UpdateControl.noUpdate();
    if (!cachesFilled.getAsBoolean()) {
      return control.rescheduleAfter(Result.UNTIL_FILLED);
    }
    Pace pace = services.turns().pace(topology);
    wakeNext(pace);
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
              List.of(
                  conditions(topology).of(Conditions.READY, new Verdict(true, verdict)),
                  conditions(topology).of(Conditions.ROLLED_OUT, rolledOut(pace))),
              gpus.size(),
              gpus,
              plan.warnings().isEmpty() ? null : Conditions.warnings(plan.warnings()));
    } catch (Refusal refusal) {
      verdict = refusal.finding();
      status = unplanned(topology, verdict);
    }
    if (status.equals(topology.getStatus())) {
      return control;
    }
    Optional<NodeTopology> written = StatusWriter.replace(topology, status, context);
    if (topology.getStatus() == null || topology.getStatus().observedGeneration() != generation) {
      services.events().log(topology, verdict);
    }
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
        List.of(conditions(topology).of(Conditions.READY, new Verdict(false, why))),
        null,
        null,
        null);
  }

  /** Has as many waiting workloads ask again as there are free turns. */
  private void wakeNext(Pace pace) {
    Set<String> behind = Set.copyOf(pace.behind());
    services.caches().resources().stream()
        .filter(
            resource ->
                behind.contains(Turns.keyOf(resource))
                    && Conditions.of(resource)
                        .previous(Conditions.INJECTED)
                        .filter(injected -> injected.reason().equals(Reason.RollingOut.name()))
                        .isPresent())
        .limit(pace.freeTurns())
        .forEach(services.caches()::wake);
  }

  private static Verdict rolledOut(Pace pace) {
    String progress =
        pace.updated() + " of " + Count.of(pace.users().size(), "workload") + " updated";
    if (pace.updated() == pace.users().size()) {
      return Verdict.yes(Reason.RolledOut, progress);
    }
    return Verdict.no(
        Reason.RollingOut,
        progress
            + (pace.restarting().isEmpty()
                ? "; not yet " + PodSummary.list(pace.behind())
                : "; waiting until the pods of "
                    + PodSummary.list(pace.restarting())
                    + " are Ready"));
  }

  private static Conditions conditions(NodeTopology topology) {
    return new Conditions(
        topology, topology.getStatus() == null ? null : topology.getStatus().conditions());
  }
}
