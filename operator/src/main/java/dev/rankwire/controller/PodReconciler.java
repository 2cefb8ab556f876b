package dev.rankwire.controller;

import dev.rankwire.kube.SlimPod;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.List;

/** Fills the cache of pods. */
record PodReconciler(Caches caches) implements Reconciler<SlimPod> {
  @Override
  public List<EventSource<?, SlimPod>> prepareEventSources(EventSourceContext<SlimPod> context) {
    return caches.pods.attach(context);
  }

  @Override
  public UpdateControl<SlimPod> reconcile(SlimPod pod, Context<SlimPod> context) {
    return UpdateControl.noUpdate();
  }
}
