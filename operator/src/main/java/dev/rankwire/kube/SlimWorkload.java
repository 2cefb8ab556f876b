package dev.rankwire.kube;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.TargetKind;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import dev.rankwire.target.Pause;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A cached workload, kept as JSON text, which takes a tenth of the memory of a tree. One without
 * GPUs or an injection is unlikely ever to be a target, so only its identity is kept and it is
 * fetched if it becomes one. The same goes for a large one.
 */
@SuppressWarnings("serial")
public abstract sealed class SlimWorkload extends Slim implements Namespaced {
  private static final int MAX_SPEC_KIB = 256;
  private static final int MAX_SPEC_VALUES = 10_000;
  private static final int MAX_CACHED_LENGTH = 64 * 1024;

  private final TargetKind kind;
  private final boolean tooLarge;
  private final @Nullable String content;
  private final boolean rolling;

  private SlimWorkload(TargetKind kind, ObjectNode json) {
    super(json);
    this.kind = kind;
    Workload workload = new Workload(kind, json);
    JsonNode status = json.path("status");
    rolling =
        kind == TargetKind.StatefulSet
            && (Pause.isMarked(workload)
                || status.path("updatedReplicas").asInt() < status.path("replicas").asInt());
    JsonNode spec = json.path("spec");
    tooLarge = values(spec) > MAX_SPEC_VALUES || Json.write(spec).length() > MAX_SPEC_KIB * 1024;
    content =
        !tooLarge && (workload.annotation(Names.RECORD).isPresent() || asksForGpus(workload))
            ? ifSmall(Json.write(withoutStatus(json)))
            : null;
  }

  private static int values(JsonNode node) {
    return 1 + node.valueStream().mapToInt(SlimWorkload::values).sum();
  }

  private static @Nullable String ifSmall(String json) {
    return json.length() > MAX_CACHED_LENGTH ? null : json;
  }

  /** Planning copies a workload several times, and all the workers share one heap. */
  SlimWorkload requireWithinLimits() {
    if (tooLarge) {
      throw new Refusal(
          Reason.InputTooLarge,
          "the spec of %s has over %d KiB or %d values; move long scripts and data to a ConfigMap"
              .formatted(target(), MAX_SPEC_KIB, MAX_SPEC_VALUES));
    }
    return this;
  }

  static SlimWorkload of(Workload workload) {
    ObjectNode json = workload.json();
    return switch (workload.kind()) {
      case StatefulSet -> new StatefulSet(json);
      case LeaderWorkerSet -> new LeaderWorkerSet(json);
      case Deployment -> new Deployment(json);
    };
  }

  public static Class<? extends SlimWorkload> classOf(TargetKind kind) {
    return switch (kind) {
      case StatefulSet -> StatefulSet.class;
      case LeaderWorkerSet -> LeaderWorkerSet.class;
      case Deployment -> Deployment.class;
    };
  }

  private static boolean asksForGpus(Workload workload) {
    for (PodTemplate template : workload.templates()) {
      for (JsonNode container : template.json().path("spec").path("containers")) {
        for (Vendor vendor : Vendor.values()) {
          if (container
              .path("resources")
              .path("limits")
              .has(GpuTraits.of(vendor, null).resourceName())) {
            return true;
          }
        }
      }
    }
    return false;
  }

  /** Of the status it keeps only the revision, so that it changes about as often as the spec. */
  private static ObjectNode withoutStatus(ObjectNode json) {
    ObjectNode content = Json.object();
    ObjectNode metadata = content.putObject("metadata");
    for (String field :
        List.of(
            "name",
            "namespace",
            "uid",
            "deletionTimestamp",
            "labels",
            "annotations",
            "ownerReferences")) {
      Optional.ofNullable(json.path("metadata").get(field))
          .ifPresent(value -> metadata.set(field, value));
    }
    for (JsonNode entry : json.path("metadata").path("managedFields")) {
      if (!entry.has("subresource")) {
        metadata
            .withArrayProperty("managedFields")
            .addObject()
            .<ObjectNode>set("manager", entry.get("manager"))
            .<ObjectNode>set("operation", entry.get("operation"))
            .set("fieldsV1", entry.get("fieldsV1"));
      }
    }
    content.putObject("status").put("updateRevision", json.at("/status/updateRevision").asText());
    return content.set("spec", json.get("spec"));
  }

  public Target target() {
    ObjectMeta metadata = getMetadata();
    return new Target(metadata.getNamespace(), kind, metadata.getName());
  }

  /** Empty when only its identity was kept. */
  public Optional<Workload> workload() {
    return Optional.ofNullable(content)
        .flatMap(Json::parse)
        .map(ObjectNode.class::cast)
        .map(
            json -> {
              json.withObjectProperty("metadata").put("resourceVersion", resourceVersion());
              return new Workload(kind, json);
            });
  }

  /** Whether it is a StatefulSet with pods on an old revision. */
  public boolean rolling() {
    return rolling;
  }

  public boolean sameContent(SlimWorkload other) {
    return content != null && content.equals(other.content);
  }

  /** A cached StatefulSet. */
  @Group("apps")
  @Version("v1")
  public static final class StatefulSet extends SlimWorkload {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public StatefulSet(ObjectNode json) {
      super(TargetKind.StatefulSet, json);
    }
  }

  /** A cached LeaderWorkerSet. */
  @Group("leaderworkerset.x-k8s.io")
  @Version("v1")
  public static final class LeaderWorkerSet extends SlimWorkload {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public LeaderWorkerSet(ObjectNode json) {
      super(TargetKind.LeaderWorkerSet, json);
    }
  }

  /** A cached Deployment. */
  @Group("apps")
  @Version("v1")
  public static final class Deployment extends SlimWorkload {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public Deployment(ObjectNode json) {
      super(TargetKind.Deployment, json);
    }
  }
}
