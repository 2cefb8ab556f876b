package dev.rankwire.controller;

import dev.rankwire.Refusal;
import dev.rankwire.admission.LastApplied;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Workload;
import java.util.Optional;

/**
 * For templates that 0.1.0 injected per pod. It kept the settings in force in status.appliedSpec,
 * and the webhook looks for them on the workload.
 */
final class FirstRelease {
  private FirstRelease() {}

  /**
   * The workload with those settings in its annotation, for when the resource's own spec is not
   * applied. Empty if it needs none, or they cannot be resolved.
   */
  static Optional<Workload> withSettings(
      InferenceTopology resource, SplitWorkload workload, Services services) {
    Workload live = workload.live();
    String name = resource.getMetadata().getName();
    if (!workload.hasProbe()
        || live.annotation(Names.SETTINGS).isPresent()
        || !workload.record().resource().equals(name)) {
      return Optional.empty();
    }
    try {
      InferenceTopologySpec applied = LastApplied.specOf(resource, services.cluster());
      String settings = StoredSettings.encode(services.caches().settings(name, applied));
      Workload annotated = new Workload(live.kind(), live.json().deepCopy());
      annotated.json().withObject("/metadata/annotations").put(Names.SETTINGS, settings);
      return Optional.of(annotated);
    } catch (Refusal refusal) {
      // The status keeps the spec, and the return of a missing NodeTopology starts a reconcile.
      return Optional.empty();
    }
  }
}
