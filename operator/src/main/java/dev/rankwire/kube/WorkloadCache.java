package dev.rankwire.kube;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import dev.rankwire.target.Pause;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.processing.event.EventSourceRetriever;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Reads and patches the workloads of every kind. A kind that cannot be watched at the start, for
 * want of its CRD or of a right, holds up only the resources that target it.
 */
public final class WorkloadCache {
  private final Cluster cluster;
  private final Informers informers;
  private final Function<Target, List<InferenceTopology>> resourcesFor;
  private final Map<TargetKind, InformerEventSource<SlimWorkload, InferenceTopology>> sources =
      new ConcurrentHashMap<>();

  WorkloadCache(Informers informers, Function<Target, List<InferenceTopology>> resourcesFor) {
    this.cluster = informers.cluster();
    this.informers = informers;
    this.resourcesFor = resourcesFor;
    Stream.of(TargetKind.values())
        .filter(this::isListable)
        .forEach(kind -> sources.put(kind, source(kind)));
  }

  Collection<InformerEventSource<SlimWorkload, InferenceTopology>> sources() {
    return sources.values();
  }

  private boolean isListable(TargetKind kind) {
    try {
      cluster.requireListable(SlimWorkload.classOf(kind), informers.namespaces());
      return true;
    } catch (KubernetesClientException e) {
      // Each resource that targets the kind asks again, and shows the error in its status.
      return false;
    }
  }

  @SuppressWarnings("unchecked")
  private InformerEventSource<SlimWorkload, InferenceTopology> source(TargetKind kind) {
    return informers.source(
        Informers.of(
                (Class<SlimWorkload>) SlimWorkload.classOf(kind),
                kind.name(),
                workload -> resourcesFor.apply(workload.target()).stream())
            .withNamespacesInheritedFromController()
            .withOnUpdateFilter(
                (after, before) ->
                    before.rolling() || after.rolling() || !after.sameContent(before)));
  }

  /** Makes sure that changes of this kind of workload are seen. Throws why they cannot be. */
  public void watch(TargetKind kind, EventSourceRetriever<InferenceTopology> running) {
    if (watched(kind).isPresent()) {
      return;
    }
    if (kind == TargetKind.LeaderWorkerSet && !cluster.serves(SlimWorkload.classOf(kind))) {
      throw new Refusal(
          Reason.TargetNotFound,
          "the cluster has no " + kind + " CRD; install it, and create the workload");
    }
    cluster.requireListable(SlimWorkload.classOf(kind), informers.namespaces());
    sources.computeIfAbsent(
        kind,
        unused -> {
          InformerEventSource<SlimWorkload, InferenceTopology> source = source(kind);
          Informers.start(source, running);
          return source;
        });
  }

  private Optional<InformerEventSource<SlimWorkload, InferenceTopology>> watched(TargetKind kind) {
    return Optional.ofNullable(sources.get(kind)).filter(Informers::isWatching);
  }

  private Optional<SlimWorkload> cached(Target target) {
    return watched(target.kind())
        .flatMap(source -> source.get(new ResourceID(target.name(), target.namespace())));
  }

  /**
   * From the cache where it can be. A miss is asked of the API server, since the watch may lag.
   * Refuses a workload that is too large to plan.
   */
  public Optional<Workload> get(Target target) {
    return cached(target)
        .or(() -> fetch(target))
        .map(SlimWorkload::requireWithinLimits)
        .flatMap(found -> found.workload().or(() -> cluster.workload(target)));
  }

  /**
   * False while the watch lags or is down. If the workload goes meanwhile, no event will say so.
   */
  public boolean isCached(Target target) {
    return cached(target).isPresent();
  }

  /** One at a time, since its size is known only once it has been read. */
  private synchronized Optional<SlimWorkload> fetch(Target target) {
    return Optional.ofNullable(
        cluster
            .client()
            .resources(SlimWorkload.classOf(target.kind()))
            .inNamespace(target.namespace())
            .withName(target.name())
            .get());
  }

  /** Whether it may be a StatefulSet with pods on an old revision. */
  public boolean isRolling(Target target) {
    return target.kind() == TargetKind.StatefulSet
        && cached(target).map(SlimWorkload::rolling).orElse(true);
  }

  /**
   * One JSON Patch, which the API server refuses with a conflict if the workload has changed. The
   * SDK caches the result, and starts no reconcile for it.
   *
   * @return false if an admission webhook made something else of it
   */
  public boolean patch(Workload from, Workload to, Context<InferenceTopology> context) {
    JsonPatch operations =
        guardedBy(from)
            .add(
                "/metadata/annotations",
                requireNonNullElse(to.metadata().get("annotations"), Json.object()));
    List<PodTemplate> before = from.templates();
    for (PodTemplate template : to.templates()) {
      if (!before.contains(template)) {
        operations.add("/" + String.join("/", template.path()), template.json());
      }
    }
    JsonNode strategy = to.json().at("/spec/updateStrategy");
    if (!strategy.equals(from.json().at("/spec/updateStrategy"))) {
      operations.add("/spec/updateStrategy", strategy);
    }
    SlimWorkload current = SlimWorkload.of(from);
    UnaryOperator<SlimWorkload> send =
        workload -> operations.sendTo(cluster.client().resource(workload));
    SlimWorkload written =
        watched(from.kind())
            .map(source -> context.resourceOperations().resourcePatch(current, send, source))
            .orElseGet(() -> send.apply(current));
    return written
        .workload()
        .map(result -> result.json().path("spec").equals(to.json().path("spec")))
        .orElse(true);
  }

  /**
   * After a pause. While Rankwire owns the strategy, a server-side apply that changes it is a
   * conflict.
   */
  public void disownStrategy(Target target) {
    cluster
        .workload(target)
        .ifPresent(
            now ->
                Pause.strategyOwnership(now)
                    .ifPresent(
                        entry ->
                            guardedBy(now)
                                .remove(entry)
                                .sendTo(cluster.client().resource(SlimWorkload.of(now)))));
  }

  private static JsonPatch guardedBy(Workload version) {
    return new JsonPatch()
        .add("/metadata/resourceVersion", version.metadata().path("resourceVersion"));
  }
}
