package dev.rankwire.kube;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.inject.Names;
import io.fabric8.kubernetes.api.model.Pod;
import io.javaoperatorsdk.operator.processing.event.EventSourceRetriever;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Watches the pods that no template has injected, which carry no label of Rankwire's. To spare the
 * rest of the cluster, it does so only in namespaces that have a selector resource.
 */
public final class SelectorWatches {
  private final Informers informers;
  private final ClusterCache cache;
  private final Map<String, Runnable> stoppers = new ConcurrentHashMap<>();

  SelectorWatches(Informers informers, ClusterCache cache) {
    this.informers = informers;
    this.cache = cache;
  }

  /** Returns once changes of the namespace's pods are seen. Throws why they cannot be. */
  public void watch(String namespace, EventSourceRetriever<InferenceTopology> running) {
    stoppers.computeIfAbsent(
        namespace,
        unused -> {
          informers.cluster().requireListable(Pod.class, List.of(namespace));
          InformerEventSource<SlimPod, InferenceTopology> source =
              informers.source(
                  Informers.of(
                          SlimPod.class,
                          "pods in " + namespace,
                          pod -> selectorsIn(namespace).filter(pod::mayConcern))
                      .withNamespaces(namespace)
                      .withLabelSelector("!" + Names.REVISION)
                      .withComparableResourceVersion(false)
                      .withOnUpdateFilter((after, before) -> !after.sameContent(before)));
          Informers.start(source, running);
          return () -> running.dynamicallyDeRegisterEventSource(source.name());
        });
  }

  /** Ends the watch of each namespace whose last selector has gone. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void prune() {
    for (String namespace : stoppers.keySet()) {
      if (isUnused(namespace)) {
        // The caller is inside the SDK's event handling, and taking a source out needs its locks.
        CompletableFuture.runAsync(() -> stoppers.computeIfPresent(namespace, this::stopIfUnused));
      }
    }
  }

  private @Nullable Runnable stopIfUnused(String namespace, Runnable stopper) {
    if (!isUnused(namespace)) {
      return stopper;
    }
    stopper.run();
    return null;
  }

  private boolean isUnused(String namespace) {
    return selectorsIn(namespace).findAny().isEmpty();
  }

  private Stream<InferenceTopology> selectorsIn(String namespace) {
    return cache.resourcesIn(namespace).stream().filter(InferenceTopology::hasSelector);
  }
}
