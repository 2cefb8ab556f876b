package dev.rankwire.kube;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Settings;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import dev.rankwire.topology.NodeFacts;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.IndexerResourceCache;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The event sources of the InferenceTopology reconciler: all that the operator knows of the
 * cluster, and which change wakes which resource. The SDK runs them on every replica.
 */
public final class Caches implements ClusterCache {
  private static final String BY_NAMESPACE = "in";
  private static final String BY_TARGET = "target";
  private static final String BY_NODE_TOPOLOGY = "nodeTopology";

  private final IndexerResourceCache<InferenceTopology> resources;
  private final ResourceChanges resourceChanges = new ResourceChanges(this);
  private final InformerEventSource<NodeTopology, InferenceTopology> nodeTopologies;
  private final InformerEventSource<SlimNode, InferenceTopology> nodes;
  private final InformerEventSource<SlimPod, InferenceTopology> injectedPods;
  private final WorkloadCache workloads;
  private final SelectorWatches selectorWatches;

  /** With no {@code namespaces}, it covers the whole cluster. */
  public Caches(
      Cluster cluster, Set<String> namespaces, EventSourceContext<InferenceTopology> context) {
    resources = context.getPrimaryCache();
    resources.addIndexer(BY_NAMESPACE, resource -> List.of(resource.getMetadata().getNamespace()));
    resources.addIndexer(
        BY_TARGET, resource -> targetOf(resource).map(Target::key).stream().toList());
    resources.addIndexer(
        BY_NODE_TOPOLOGY,
        resource -> requireNonNullElse(resource.getSpec().topology().nodeTopologies(), List.of()));

    Informers informers = new Informers(cluster, namespaces, context);
    nodeTopologies =
        informers.source(
            Informers.of(
                    NodeTopology.class,
                    "nodeTopologies",
                    topology ->
                        resources
                            .byIndex(BY_NODE_TOPOLOGY, topology.getMetadata().getName())
                            .stream())
                .withWatchAllNamespaces()
                .withOnUpdateFilter(Caches::needsReconciling));
    nodes =
        informers.source(
            Informers.of(SlimNode.class, "nodes", this::resourcesWithPodsOn)
                .withWatchAllNamespaces()
                .withOnAddFilter(node -> false)
                .withOnDeleteFilter((node, missed) -> false)
                .withOnUpdateFilter((after, before) -> !after.facts().equals(before.facts())));
    injectedPods =
        informers.source(
            Informers.of(SlimPod.class, "injectedPods", this::resourcesOf)
                .withNamespacesInheritedFromController()
                .withLabelSelector(Names.REVISION)
                .withOnUpdateFilter((after, before) -> !after.sameContent(before)));
    injectedPods.addIndexer(
        BY_TARGET, pod -> Stream.ofNullable(pod.state().owner()).map(Target::key).toList());
    workloads = new WorkloadCache(informers, this::resourcesFor);
    selectorWatches = new SelectorWatches(informers, this);
    resourceChanges.addListener(selectorWatches::prune);
  }

  public List<EventSource<?, InferenceTopology>> eventSources() {
    List<EventSource<?, InferenceTopology>> sources = new ArrayList<>(workloads.sources());
    Collections.addAll(sources, resourceChanges, nodeTopologies, nodes, injectedPods);
    return sources;
  }

  public WorkloadCache workloads() {
    return workloads;
  }

  public SelectorWatches selectorWatches() {
    return selectorWatches;
  }

  /** Empty for a selector. */
  public static Optional<Target> targetOf(InferenceTopology resource) {
    return Optional.ofNullable(resource.getSpec().targetRef())
        .map(ref -> Target.of(resource.getMetadata().getNamespace(), ref));
  }

  /** Whether an update is more than the operator's own write of the status or the finalizer. */
  public static boolean needsReconciling(HasMetadata after, HasMetadata before) {
    ObjectMeta now = after.getMetadata();
    ObjectMeta then = before.getMetadata();
    // After a gap in the watch, a re-created object arrives as an update of the same generation.
    return !now.getUid().equals(then.getUid())
        || !now.getGeneration().equals(then.getGeneration())
        || !now.getFinalizers().containsAll(then.getFinalizers());
  }

  /**
   * To be called after writing to a resource. The SDK hides the event of such a write, and with it
   * any edit that was made just before.
   */
  public void wrote(InferenceTopology before) {
    ResourceID id = ResourceID.fromResource(before);
    resources
        .get(id)
        .filter(
            after ->
                !after
                    .getMetadata()
                    .getResourceVersion()
                    .equals(before.getMetadata().getResourceVersion()))
        .ifPresent(
            after -> {
              resourceChanges.onResourceUpdated(after, before);
              if (needsReconciling(after, before)) {
                wake(after);
              }
            });
  }

  /** Has the resource reconciled, if this replica leads. */
  public void wake(InferenceTopology resource) {
    resourceChanges.propagateEvent(ResourceID.fromResource(resource));
  }

  /** False once it is deleted, even if another has taken its name. */
  public boolean exists(InferenceTopology resource) {
    return resources
        .get(ResourceID.fromResource(resource))
        .filter(now -> now.getMetadata().getUid().equals(resource.getMetadata().getUid()))
        .isPresent();
  }

  @Override
  public List<InferenceTopology> resources() {
    return withOwnWrites(resources.list());
  }

  @Override
  public List<InferenceTopology> resourcesIn(String namespace) {
    return withOwnWrites(resources.byIndex(BY_NAMESPACE, namespace).stream());
  }

  @Override
  public List<InferenceTopology> resourcesFor(Target target) {
    return withOwnWrites(resources.byIndex(BY_TARGET, target.key()).stream());
  }

  /** Only the SDK's {@code get} knows of writes that the watch has not brought back yet. */
  private List<InferenceTopology> withOwnWrites(Stream<InferenceTopology> listed) {
    return listed
        .flatMap(resource -> resources.get(ResourceID.fromResource(resource)).stream())
        .toList();
  }

  @Override
  public void onResourceChange(Runnable listener) {
    resourceChanges.addListener(listener);
  }

  @Override
  public Optional<NodeTopology> nodeTopology(String name) {
    return nodeTopologies.get(new ResourceID(name));
  }

  @Override
  public Optional<Workload> workload(Target target) {
    return workloads.get(target);
  }

  /** Refuses a spec whose hardware is missing or cannot be read. */
  public Settings settings(String resource, InferenceTopologySpec spec) {
    return Settings.resolve(resource, spec, name -> nodeTopology(name).map(NodeTopology::getSpec));
  }

  /** Those that carry an injection. */
  public List<PodState> podsOf(Workload workload) {
    return injectedPods.byIndex(BY_TARGET, workload.target().key()).stream()
        .map(SlimPod::state)
        .filter(pod -> pod.belongsTo(workload))
        .toList();
  }

  public Optional<NodeFacts> node(String name) {
    return nodes.get(new ResourceID(name)).map(SlimNode::facts);
  }

  private Stream<InferenceTopology> resourcesOf(SlimPod pod) {
    return Stream.ofNullable(pod.state().owner()).flatMap(owner -> resourcesFor(owner).stream());
  }

  private Stream<InferenceTopology> resourcesWithPodsOn(SlimNode node) {
    return injectedPods.isRunning()
        ? injectedPods
            .list(pod -> pod.state().node().equals(node.facts().name()))
            .flatMap(this::resourcesOf)
        : Stream.empty();
  }
}
