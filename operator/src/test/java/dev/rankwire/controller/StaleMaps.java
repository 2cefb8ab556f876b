package dev.rankwire.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.inject.Names;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.TestCluster;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Sees every pod that is created, and notes those with a whole node's NICs and only some of its
 * GPUs.
 *
 * <p>One kind cannot be prevented. When the user resizes a workload that has literal values,
 * Kubernetes makes pods from that very template until the operator's patch lands. Those are
 * counted, and any other is a fault.
 */
final class StaleMaps implements ResourceEventHandler<Pod>, AutoCloseable {
  /** An annotation that tells one resize of a template from another. */
  static final String RESIZE = "resize";

  private final KubernetesClient client;
  private final AtomicInteger pods = new AtomicInteger();
  private final Map<String, List<String>> originByPod = new ConcurrentHashMap<>();
  private final Set<List<String>> writtenByUser = ConcurrentHashMap.newKeySet();

  StaleMaps(TestCluster cluster) {
    client =
        new KubernetesClientBuilder().withConfig(cluster.api.client().getConfiguration()).build();
    client.pods().inAnyNamespace().inform(this);
  }

  /** A template as the API server stored it at the user's request. */
  void userWrote(JsonNode template) {
    if (isStale(template)) {
      writtenByUser.add(origin(template));
    }
  }

  void assertNoneByRankwire() {
    assertThat(originByPod)
        .allSatisfy((pod, origin) -> assertThat(writtenByUser).as(pod).contains(origin));
  }

  static boolean isStale(JsonNode pod) {
    JsonNode engine = pod.at("/spec/containers/0");
    return engine.at("/resources/limits").path("nvidia.com/gpu").asInt() < 8
        && Fixtures.env(engine).containsKey("RANKWIRE_NICS");
  }

  private static List<String> origin(JsonNode pod) {
    return List.of(
        pod.at("/metadata/annotations").path(RESIZE).asText(),
        pod.at("/metadata/labels").path(Names.REVISION).asText());
  }

  @Override
  public void onAdd(Pod pod) {
    pods.incrementAndGet();
    JsonNode json = Json.mapper().valueToTree(pod);
    if (isStale(json)) {
      originByPod.put(pod.getMetadata().getName() + " " + pod.getMetadata().getUid(), origin(json));
    }
  }

  /** After a gap in the watch, a pod that has taken another's name arrives as an update. */
  @Override
  public void onUpdate(Pod before, Pod after) {
    if (!before.getMetadata().getUid().equals(after.getMetadata().getUid())) {
      onAdd(after);
    }
  }

  @Override
  public void onDelete(Pod pod, boolean finalStateUnknown) {}

  @Override
  public String toString() {
    return "%d pods seen, %d made from a resized template before the patch"
        .formatted(pods.get(), originByPod.size());
  }

  @Override
  public void close() {
    client.close();
  }
}
