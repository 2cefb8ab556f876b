package dev.rankwire.kube;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import dev.rankwire.target.Pause;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads and patches the workloads of every kind. */
public final class Workloads {
  private static final String IN_FLIGHT = "";

  private final Cluster cluster;
  private final Map<TargetKind, Watched> kinds = new EnumMap<>(TargetKind.class);

  private final Consumer<Target> onChange;

  /** The version that our last patch of each workload made, until a later event. */
  private final Map<Target, String> echoes = new ConcurrentHashMap<>();

  private record Watched(
      Mirror<? extends SlimWorkload> mirror, RecentWrites<SlimWorkload> writes) {}

  /**
   * {@code onChange} hears of every change but our own, and those to a status that no rollout
   * depends on.
   */
  public Workloads(Cluster cluster, Set<String> namespaces, Consumer<Target> onChange) {
    this.cluster = cluster;
    this.onChange = onChange;
    Changes<SlimWorkload> handler = this::changed;
    for (TargetKind kind : TargetKind.values()) {
      Mirror<? extends SlimWorkload> mirror =
          new Mirror<>(cluster.client(), SlimWorkload.classOf(kind), namespaces, handler);
      kinds.put(
          kind,
          new Watched(
              mirror,
              new RecentWrites<>(id -> mirror.get(id.getNamespace().orElse(null), id.getName()))));
    }
  }

  private void changed(@Nullable SlimWorkload before, @Nullable SlimWorkload after) {
    Target target = requireNonNullElse(after, before).target();
    watched(target.kind()).writes.dropIfCached(idOf(target));
    String own = echoes.get(target);
    if (own != null && !own.equals(IN_FLIGHT)) {
      echoes.remove(target, own);
    }
    boolean echo = after != null && (IN_FLIGHT.equals(own) || after.resourceVersion().equals(own));
    if (before == null
        || after == null
        || before.rolling()
        || after.rolling()
        || !(echo || after.sameContent(before))) {
      onChange.accept(target);
    }
  }

  private static ResourceID idOf(Target target) {
    return new ResourceID(target.name(), target.namespace());
  }

  public void start(TargetKind kind) {
    watched(kind).mirror.start();
  }

  public void stop() {
    kinds.values().forEach(watched -> watched.mirror.stop());
  }

  /** From the cache where it can be. A miss is asked of the API server, since the watch may lag. */
  public Workload require(Target target) {
    return cached(target)
        .flatMap(SlimWorkload::workload)
        .or(() -> cluster.workload(target))
        .orElseThrow(
            () ->
                new Refusal(
                    Reason.TargetNotFound,
                    "there is no "
                        + target
                        + " in namespace "
                        + target.namespace()
                        + "; create it, or re-create this resource with the right targetRef"));
  }

  /** Whether the target is a Parallel StatefulSet with pods on an old revision. */
  public boolean isRolling(Target target) {
    return target.kind() == TargetKind.StatefulSet
        && cached(target).filter(SlimWorkload::rolling).isPresent();
  }

  private Optional<SlimWorkload> cached(Target target) {
    Watched watched = watched(target.kind());
    // Asked first, because an informer that fails to start logs an error at every attempt.
    if (target.kind() == TargetKind.LeaderWorkerSet
        && !watched.mirror.isStarted()
        && cluster
            .get("apis/" + HasMetadata.getApiVersion(SlimWorkload.LeaderWorkerSet.class))
            .isEmpty()) {
      throw new Refusal(
          Reason.TargetNotFound,
          "the cluster has no " + target.kind() + " CRD; install it, and create " + target);
    }
    return watched.writes.latest(idOf(target));
  }

  /** One JSON Patch, which the API server refuses with a conflict if the workload has changed. */
  public void patch(Workload from, Workload to) {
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
    // An admission webhook may have changed it, and then its event is news.
    if (!send(from.target(), operations).path("spec").equals(to.json().path("spec"))) {
      onChange.accept(from.target());
    }
  }

  /**
   * After a pause. While we own the strategy, a server-side apply that changes it is a conflict.
   */
  public void disownStrategy(Target target) {
    cluster
        .workload(target)
        .ifPresent(
            now ->
                Pause.strategyOwnership(now)
                    .ifPresent(
                        entry ->
                            cluster.jsonPatch(Cluster.path(target), guardedBy(now).remove(entry))));
  }

  private static JsonPatch guardedBy(Workload version) {
    return new JsonPatch()
        .add("/metadata/resourceVersion", version.metadata().path("resourceVersion"));
  }

  private ObjectNode send(Target target, JsonPatch operations) {
    ObjectNode result;
    echoes.put(target, IN_FLIGHT);
    try {
      result = cluster.jsonPatch(Cluster.path(target), operations);
    } catch (RuntimeException e) {
      // The retry reads whatever came meanwhile.
      echoes.remove(target);
      throw e;
    }
    SlimWorkload written = SlimWorkload.of(target.kind(), result);
    echoes.put(target, written.resourceVersion());
    watched(target.kind()).writes.add(written);
    if (cached(target).filter(latest -> !latest.sameContent(written)).isPresent()) {
      onChange.accept(target);
    }
    return result;
  }

  private Watched watched(TargetKind kind) {
    return requireNonNull(kinds.get(kind));
  }
}
