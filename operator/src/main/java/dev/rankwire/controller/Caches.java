package dev.rankwire.controller;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.inject.Settings;
import dev.rankwire.kube.Changes;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.Mirror;
import dev.rankwire.kube.SlimNode;
import dev.rankwire.kube.SlimPod;
import dev.rankwire.kube.Workloads;
import dev.rankwire.target.Claims;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Target;
import dev.rankwire.topology.NodeFacts;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that the operator knows of the cluster, and which change wakes which reconciler. */
final class Caches {
  /** A rollout changes every pod several times, and status need not follow each step. */
  private static final Executor AFTER_PODS_SETTLE =
      CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, Runnable::run);

  final Primary<InferenceTopology> resources = new Primary<>(Caches::keysOf, this::resourceChanged);
  final Primary<NodeTopology> nodeTopologies =
      new Primary<>(unused -> List.of(), this::nodeTopologyChanged);
  final Primary<SlimPod> pods =
      new Primary<>(
          pod -> Stream.ofNullable(pod.state().owner()).map(Target::key).toList(),
          this::podChanged);
  final Workloads workloads;

  private final Mirror<SlimNode> nodes;
  private final Set<Target> withChangedPods = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Boolean> filled = new CompletableFuture<>();

  Caches(Cluster cluster, Set<String> namespaces) {
    workloads = new Workloads(cluster, namespaces, this::wakeResourcesOf);
    Changes<SlimNode> onNode = this::nodeChanged;
    nodes = new Mirror<>(cluster.client(), SlimNode.class, Set.of(), onNode);
  }

  /** Until then changes are ignored, since every object is still to be reconciled. */
  void markFilled() {
    filled.complete(true);
  }

  boolean isFilled() {
    return filled.isDone();
  }

  /** The SDK starts each reconciler on its own, when the others' caches may still be empty. */
  void awaitFilled() {
    filled.join();
  }

  void stop() {
    workloads.stop();
    nodes.stop();
  }

  static Target targetOf(InferenceTopology resource) {
    return Target.of(resource.getMetadata().getNamespace(), resource.getSpec().targetRef());
  }

  Settings settingsOf(InferenceTopology resource) {
    return settingsOf(resource, resource.getSpec());
  }

  Settings settingsOf(InferenceTopology resource, InferenceTopologySpec spec) {
    return Settings.resolve(
        resource.getMetadata().getName(),
        spec,
        name -> nodeTopologies.get(new ResourceID(name)).map(NodeTopology::getSpec));
  }

  /**
   * The resources that compete for a workload. One that is being deleted has given up its claim.
   */
  List<Claims.Claimant> claimants(Target target) {
    return resources.relatedTo(target.key()).stream()
        .filter(resource -> !resource.isMarkedForDeletion())
        .map(
            resource ->
                new Claims.Claimant(
                    resource.getMetadata().getName(),
                    resource.getMetadata().getCreationTimestamp()))
        .toList();
  }

  Optional<InferenceTopology> winner(Target target, String holder) {
    return Claims.winner(claimants(target), holder)
        .flatMap(name -> resources.get(new ResourceID(name, target.namespace())));
  }

  List<PodState> podsOf(Target target) {
    return pods.relatedTo(target.key()).stream().map(SlimPod::state).toList();
  }

  Optional<NodeFacts> node(String name) {
    return nodes.get(null, name).map(SlimNode::facts);
  }

  /** Whether an update is more than our own write of the status or the finalizer. */
  static boolean needsReconciling(HasMetadata after, HasMetadata before) {
    ObjectMeta now = after.getMetadata();
    ObjectMeta then = before.getMetadata();
    // After a gap in the watch, a re-created object arrives as an update of the same generation.
    return !now.getUid().equals(then.getUid())
        || !now.getGeneration().equals(then.getGeneration())
        || !now.getFinalizers().containsAll(then.getFinalizers());
  }

  private static List<String> keysOf(InferenceTopology resource) {
    List<String> keys =
        new ArrayList<>(
            requireNonNullElse(resource.getSpec().topology().nodeTopologies(), List.of()));
    keys.add(targetOf(resource).key());
    return keys;
  }

  private void resourceChanged(
      @Nullable InferenceTopology before, @Nullable InferenceTopology after) {
    if (!isFilled()) {
      return;
    }
    if (before != null && after != null && !needsReconciling(after, before)) {
      return;
    }
    Stream.of(before, after)
        .filter(Objects::nonNull)
        .map(Caches::targetOf)
        .distinct()
        .forEach(
            target -> {
              String changed = requireNonNullElse(after, before).getMetadata().getName();
              resources.relatedTo(target.key()).stream()
                  .filter(rival -> !rival.getMetadata().getName().equals(changed))
                  .forEach(resources::wake);
            });
  }

  private void nodeTopologyChanged(@Nullable NodeTopology before, @Nullable NodeTopology after) {
    if (!isFilled() || (before != null && after != null && !needsReconciling(after, before))) {
      return;
    }
    for (InferenceTopology user :
        resources.relatedTo(requireNonNullElse(after, before).getMetadata().getName())) {
      resources.wake(user);
    }
  }

  private void podChanged(@Nullable SlimPod before, @Nullable SlimPod after) {
    if (before == null || after == null || !before.state().equals(after.state())) {
      wakeLater(requireNonNullElse(after, before).state().owner());
    }
  }

  private void nodeChanged(@Nullable SlimNode before, @Nullable SlimNode after) {
    if (before != null && after != null && !before.facts().equals(after.facts())) {
      List<SlimPod> there =
          pods.all().filter(pod -> pod.state().node().equals(after.facts().name())).toList();
      there.forEach(pod -> wakeLater(pod.state().owner()));
    }
  }

  private void wakeLater(@Nullable Target target) {
    if (target != null && isFilled() && withChangedPods.add(target)) {
      AFTER_PODS_SETTLE.execute(
          () -> {
            withChangedPods.remove(target);
            wakeResourcesOf(target);
          });
    }
  }

  private void wakeResourcesOf(Target target) {
    if (isFilled()) {
      resources.relatedTo(target.key()).forEach(resources::wake);
    }
  }
}
