package dev.rankwire.kube;

import dev.rankwire.api.InferenceTopology;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.EventSourceRetriever;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes the informer event sources of the InferenceTopology reconciler. */
record Informers(
    Cluster cluster, Set<String> namespaces, EventSourceContext<InferenceTopology> context) {
  /** {@code concerned} gives the resources to reconcile when an object changes. */
  static <R extends HasMetadata> InformerEventSourceConfiguration.Builder<R> of(
      Class<R> type, String name, Function<R, Stream<InferenceTopology>> concerned) {
    return InformerEventSourceConfiguration.from(type, InferenceTopology.class)
        .withName(name)
        .withInformerListLimit(Cluster.PAGE_SIZE)
        .withSecondaryToPrimaryMapper(
            object ->
                concerned.apply(object).map(ResourceID::fromResource).collect(Collectors.toSet()))
        // Objects are looked up by name or index, so the SDK need not index them by resource.
        .withPrimaryToSecondaryMapper(resource -> Set.of());
  }

  <R extends HasMetadata> InformerEventSource<R, InferenceTopology> source(
      InformerEventSourceConfiguration.Builder<R> settings) {
    return new InformerEventSource<>(settings.build(), context);
  }

  /**
   * Adds a source to the running operator, and returns once it is full. One that fails is taken out
   * again.
   */
  static void start(
      InformerEventSource<?, InferenceTopology> source,
      EventSourceRetriever<InferenceTopology> sources) {
    try {
      sources.dynamicallyRegisterEventSource(source);
    } catch (RuntimeException e) {
      sources.dynamicallyDeRegisterEventSource(source.name());
      throw e;
    }
  }

  /** False while the API server is away, or has taken back the right to watch. */
  @SuppressWarnings("deprecation")
  static boolean isWatching(InformerEventSource<?, InferenceTopology> source) {
    return source.isRunning()
        && source.informerHealthIndicators().values().stream()
            .allMatch(informer -> informer.isWatching());
  }
}
