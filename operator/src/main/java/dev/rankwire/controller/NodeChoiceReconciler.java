package dev.rankwire.controller;

import dev.rankwire.Finding;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.kube.Caches;
import dev.rankwire.kube.JsonPatch;
import dev.rankwire.kube.SlimPod;
import dev.rankwire.target.PodReports;
import dev.rankwire.topology.NodeFacts;
import dev.rankwire.topology.NodeTypes;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * Tells a scheduled pod's wrapper which of several NodeTopology objects fits its node. It goes by
 * the pod's own settings, so it also serves pods whose resource has been edited or deleted.
 */
record NodeChoiceReconciler(Caches caches, BooleanSupplier cachesFilled)
    implements Reconciler<SlimPod> {

  @Override
  public UpdateControl<SlimPod> reconcile(SlimPod copy, Context<SlimPod> context) {
    // The SDK's copy goes through JSON, which keeps only a cached pod's identity.
    SlimPod pod = context.getPrimaryCache().get(ResourceID.fromResource(copy)).orElse(copy);
    UpdateControl<SlimPod> control = UpdateControl.noUpdate();
    SlimPod.NodeChoice choice = pod.nodeChoice().orElse(null);
    if (choice == null) {
      return control;
    }
    if (!cachesFilled.getAsBoolean()) {
      return control.rescheduleAfter(Result.UNTIL_FILLED);
    }
    String chosen = choose(choice.settings(), pod.state().node(), caches::node);
    if (!chosen.equals(choice.chosen())) {
      // The version keeps it from a pod that has taken this one's name on another node.
      new JsonPatch()
          .add("/metadata/resourceVersion", pod.resourceVersion())
          .add("/metadata/annotations/" + Names.NODE_TOPOLOGY.replace("/", "~1"), chosen)
          .sendTo(context.getClient().resource(pod));
    }
    // The node may be labelled anew while the wrapper waits.
    boolean waits = chosen.contains(":") || pod.state().is(PodReports.State.Refused);
    return waits ? control.rescheduleAfter(Result.POLL) : control;
  }

  /** The NodeTopology's name, or a refusal as "Reason: message". */
  private static String choose(
      String settings, String node, Function<String, Optional<NodeFacts>> nodes) {
    try {
      return NodeTypes.choose(
              StoredSettings.decode(settings).nodeTypes(), NodeFacts.require(node, nodes))
          .name();
    } catch (Refusal refusal) {
      return Finding.bounded(refusal.finding().toString());
    }
  }
}
