package dev.rankwire.controller;

import static java.util.Objects.requireNonNull;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.admission.Admission;
import dev.rankwire.admission.Selection;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.PodSelector;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.kube.Caches;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.LargeTopologies;
import dev.rankwire.target.PodState;
import dev.rankwire.topology.NodeType;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One reconcile of a resource with a selector. All that it writes is the status. */
final class SelectorSync {
  private final Services services;
  private final Caches caches;
  private final Context<InferenceTopology> context;
  private final InferenceTopology resource;
  private final String namespace;
  private final String name;
  private final PodSelector selector;

  SelectorSync(Services services, Context<InferenceTopology> context) {
    this.services = services;
    this.context = context;
    caches = services.caches();
    resource = context.getPrimaryResource();
    namespace = resource.getMetadata().getNamespace();
    name = resource.getMetadata().getName();
    selector = requireNonNull(resource.getSpec().selector());
  }

  Result run() {
    Optional<Duration> delay = services.throttle().delay(resource, Instant.now());
    if (delay.isPresent() && resource.getStatus() != null) {
      return new Result(resource.getStatus(), delay.get());
    }
    try {
      return new Result(observe().build(), null);
    } catch (Refusal refusal) {
      return new Result(new StatusBuilder(resource).refused(refusal.finding()).build(), null);
    }
  }

  private StatusBuilder observe() {
    Admission admission = services.webhook().requireAdmission();
    WrapperSource wrapper = services.webhook().forPods();
    Settings settings = caches.settings(name, LargeTopologies.specOf(resource, services.cluster()));
    requireUsable(settings, wrapper);
    SelectedPods next = new SelectedPods(settings, wrapper, caches::node);
    SelectedPods applied = applied(next.storedSettings(), wrapper);
    List<Selection> selections = selections(next.storedSettings());
    Map<String, Integer> taken = new TreeMap<>();

    // The watch only says when to look. Planning needs a pod's whole spec, which is not cached.
    caches.selectorWatches().watch(namespace, context.eventSourceRetriever());
    services
        .cluster()
        .forEachPod(
            namespace,
            Cluster.labelSelector(selector),
            json -> {
              PodTemplate pod = PodTemplate.ofPod(json);
              PodState state = PodState.of(json);
              if (!state.live() || Containers.withGpus(pod).isEmpty()) {
                return;
              }
              Optional<String> winner =
                  Selection.winner(selections, pod.labels()).map(Selection::name);
              if (winner.filter(name::equals).isPresent()) {
                next.add(json);
                if (applied != null) {
                  applied.add(json);
                }
              } else {
                winner
                    .map(older -> "the older selector of InferenceTopology " + older)
                    .or(
                        () ->
                            Optional.ofNullable(state.revision())
                                .map(unused -> "a targetRef, or a rendered template,"))
                    .ifPresent(rival -> taken.merge(rival, 1, Integer::sum));
              }
            });
    services.throttle().listed(resource, next.pods().size(), Instant.now());
    return SelectorStatus.of(
        resource,
        next,
        applied,
        taken,
        admission.forSelector(namespace, name, selector),
        Instant.now());
  }

  /** Refuses settings that could serve no pod, also while there is none to try them on. */
  private static void requireUsable(Settings settings, WrapperSource wrapper) {
    settings.nodeTypes().forEach(NodeType::plan);
    if (wrapper instanceof WrapperSource.None none
        && (settings.nodeTypes().size() != 1 || settings.spec().verify())) {
      throw new Refusal(
          Reason.AdmissionUnavailable, "these settings need Rankwire's wrapper, and " + none.why());
    }
  }

  /** Null unless other settings than {@code next} are in force. */
  private @Nullable SelectedPods applied(String next, WrapperSource wrapper) {
    String stored = resource.appliedSpec();
    try {
      return stored == null || stored.equals(next)
          ? null
          : new SelectedPods(StoredSettings.decode(stored), wrapper, caches::node);
    } catch (Refusal damaged) {
      return null;
    }
  }

  /** The namespace's selectors as they would stand with this one's settings applied. */
  private List<Selection> selections(String settings) {
    return Stream.concat(
            Stream.of(
                new Selection(
                    namespace,
                    name,
                    resource.getMetadata().getCreationTimestamp(),
                    selector,
                    settings)),
            caches.resourcesIn(namespace).stream()
                .flatMap(other -> Selection.of(other).stream())
                .filter(other -> !other.name().equals(name)))
        .toList();
  }
}
