package dev.rankwire.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Informers for one kind, started on first use: an unused kind costs nothing and needs no CRD. */
public final class Mirror<T extends HasMetadata> {
  /** Small pages, so that a big cluster's first list is never in memory whole. */
  public static final long PAGE_SIZE = 250;

  private final KubernetesClient client;
  private final Class<T> type;
  private final Set<String> namespaces;
  private final ResourceEventHandler<? super T> handler;
  private volatile List<SharedIndexInformer<T>> informers = List.of();

  /** With no namespaces, it covers the whole cluster. */
  public Mirror(
      KubernetesClient client,
      Class<T> type,
      Set<String> namespaces,
      ResourceEventHandler<? super T> handler) {
    this.client = client;
    this.type = type;
    this.namespaces = namespaces;
    this.handler = handler;
  }

  public boolean isStarted() {
    return !informers.isEmpty();
  }

  public Optional<T> get(@Nullable String namespace, String name) {
    if (!isStarted()) {
      start();
    }
    String key = Cache.namespaceKeyFunc(namespace, name);
    return informers.stream()
        .map(informer -> informer.getStore().getByKey(key))
        .filter(Objects::nonNull)
        .findFirst();
  }

  /** Returns once the cache is full. After a failure, the next call tries again. */
  public synchronized void start() {
    if (isStarted()) {
      return;
    }
    var resources = client.resources(type);
    List<SharedIndexInformer<T>> starting =
        namespaces.isEmpty()
            ? List.of(resources.inAnyNamespace().withLimit(PAGE_SIZE).runnableInformer(0))
            : namespaces.stream()
                .map(
                    namespace ->
                        resources.inNamespace(namespace).withLimit(PAGE_SIZE).runnableInformer(0))
                .toList();
    try {
      for (SharedIndexInformer<T> informer : starting) {
        informer
            .removeNamespaceIndex()
            .exceptionHandler((started, failure) -> started)
            .addEventHandler(handler)
            .run();
      }
    } catch (RuntimeException e) {
      starting.forEach(SharedIndexInformer::stop);
      throw e;
    }
    informers = starting;
  }

  public void stop() {
    informers.forEach(SharedIndexInformer::stop);
  }
}
