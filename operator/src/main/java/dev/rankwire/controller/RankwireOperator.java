package dev.rankwire.controller;

import static java.util.stream.Collectors.joining;

import dev.rankwire.admission.Admission;
import dev.rankwire.admission.AdmissionOptions;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.Caches;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.kube.LargeTopologies;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.OperatorException;
import io.javaoperatorsdk.operator.api.config.ControllerConfigurationOverrider;
import io.javaoperatorsdk.operator.health.InformerWrappingEventSourceHealthIndicator;
import io.javaoperatorsdk.operator.processing.event.rate.LinearRateLimiter;
import io.javaoperatorsdk.operator.processing.event.source.informer.TransformingItemStore;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Puts the operator together, starts it and stops it. */
public final class RankwireOperator {
  private static final String RESOURCES = "inferencetopology";
  private static final String NODE_TOPOLOGIES = "nodetopology";
  private static final String PODS = "pod";
  private static final int WORKERS = 8;
  private static final Duration DRAIN_LIMIT = Duration.ofSeconds(5);

  /** Also the next attempt once the retries are spent. It writes nothing when all is settled. */
  private static final Duration RESYNC = Duration.ofMinutes(10);

  private final Cluster cluster;
  private final Options options;
  private final @Nullable Leadership leadership;
  private final Operator operator;
  private final TopologyReconciler resources;
  private final Services services;
  private volatile boolean cachesFilled;

  /**
   * How it runs.
   *
   * @param namespaces empty for the whole cluster
   * @param image what the install container runs; empty when there is none
   * @param lease null without leader election
   * @param http null to serve no health and metrics
   * @param admission null to serve no webhook
   */
  public record Options(
      Set<String> namespaces,
      String image,
      @Nullable Lease lease,
      @Nullable InetSocketAddress http,
      @Nullable AdmissionOptions admission) {}

  /** Where leader election takes place. */
  public record Lease(String namespace, String name) {}

  public RankwireOperator(Cluster cluster, Options options) {
    this.cluster = cluster;
    this.options = options;
    Leadership election =
        options.lease == null ? null : new Leadership(options.lease.namespace, options.lease.name);
    leadership = election;
    BooleanSupplier leading = () -> election == null || election.isLeading();
    Telemetry telemetry = new Telemetry(List.of(RESOURCES, NODE_TOPOLOGIES, PODS), leading);
    operator =
        new Operator(
            settings -> {
              settings
                  .withKubernetesClient(cluster.client())
                  .withCloseClientOnStop(false)
                  .withConcurrentReconciliationThreads(WORKERS)
                  .withMetrics(telemetry)
                  .withReconciliationTerminationTimeout(DRAIN_LIMIT);
              if (election != null) {
                settings.withLeaderElectionConfiguration(election.configuration());
              }
            });

    Events events = new Events(cluster);
    resources =
        new TopologyReconciler(
            context -> {
              Caches caches = new Caches(cluster, options.namespaces, context);
              return new Services(
                  cluster,
                  caches,
                  events,
                  telemetry,
                  webhook(cluster, options, caches, leading, telemetry),
                  new Turns(caches),
                  new Throttle());
            });
    operator.register(
        resources,
        settings ->
            common(settings, RESOURCES, options.namespaces)
                .withTriggerReconcilerOnAllEvents(true)
                .withItemStore(new TransformingItemStore<>(LargeTopologies::leaveOut))
                .withOnUpdateFilter(Caches::needsReconciling)
                // While the SDK reconciles a deleted resource, it loses the events of a new one of
                // that name.
                .withGenericFilter(resource -> resources.services().caches().exists(resource))
                // A rollout changes every pod several times, and the status need not follow each
                // step.
                .withRateLimiter(new LinearRateLimiter(Duration.ofSeconds(1), 8)));
    services = resources.services();
    operator.register(
        new NodeTopologyReconciler(services, () -> cachesFilled),
        settings ->
            common(settings, NODE_TOPOLOGIES, Set.of())
                .withRateLimiter(new LinearRateLimiter(Duration.ofSeconds(1), 4))
                .withOnUpdateFilter(Caches::needsReconciling));
    operator.register(
        new NodeChoiceReconciler(services.caches(), () -> cachesFilled),
        settings ->
            common(settings, PODS, options.namespaces)
                .withLabelSelector(Names.CHOOSE_NODE_TOPOLOGY)
                .withOnAddFilter(pod -> pod.nodeChoice().isPresent())
                .withOnUpdateFilter((pod, before) -> pod.nodeChoice().isPresent()));
  }

  private static <R extends HasMetadata> ControllerConfigurationOverrider<R> common(
      ControllerConfigurationOverrider<R> settings, String name, Set<String> namespaces) {
    settings
        .withName(name)
        .withGenerationAware(false)
        .withInformerListLimit(Cluster.PAGE_SIZE)
        .withReconciliationMaxInterval(RESYNC)
        .withRetry(
            new GenericRetry()
                .setInitialInterval(50)
                .setIntervalMultiplier(2)
                .setMaxInterval(30_000)
                .setMaxAttempts(30));
    return namespaces.isEmpty() ? settings : settings.settingNamespaces(namespaces);
  }

  private static Webhook webhook(
      Cluster cluster,
      Options options,
      Caches caches,
      BooleanSupplier leading,
      Telemetry telemetry) {
    Consumer<String> standingChanged =
        namespace ->
            (namespace.isEmpty() ? caches.resources() : caches.resourcesIn(namespace))
                .forEach(caches::wake);
    return new Webhook(
        options.admission == null
            ? null
            : new Admission(
                cluster,
                options.admission,
                new Admission.Host(
                    options.namespaces,
                    options.image,
                    caches,
                    leading,
                    standingChanged,
                    telemetry.registry())),
        options.image);
  }

  /** Returns once the caches are full. Throws {@link ClusterUnavailable}. */
  public void start() {
    HeapGovernor.start();
    if (options.http != null) {
      Endpoints.serve(
          options.http,
          this::whyUnhealthy,
          this::whyUnready,
          () ->
              services
                  .telemetry()
                  .scrape(cachesFilled ? services.caches().resources() : List.of()));
    }
    try {
      operator.start();
    } catch (OperatorException e) {
      throw new ClusterUnavailable("cannot start: " + ClusterUnavailable.rootCause(e));
    }
    cachesFilled = true;
    admission().ifPresent(Admission::start);
  }

  /** A slow start is no fault, and one that fails ends the process. */
  private Optional<String> whyUnhealthy() {
    if (!cachesFilled) {
      return Optional.empty();
    }
    String stopped =
        operator
            .getRuntimeInfo()
            .unhealthyInformerWrappingEventSourceHealthIndicator()
            .values()
            .stream()
            .flatMap(sources -> sources.entrySet().stream())
            .filter(source -> hasStopped(source.getValue()))
            .map(Map.Entry::getKey)
            .sorted()
            .collect(joining(", "));
    return stopped.isEmpty()
        ? Optional.empty()
        : Optional.of("these event sources are not running: " + stopped);
  }

  /**
   * The SDK also calls a source unhealthy that was just added and is still listing, which can take
   * minutes.
   */
  private static boolean hasStopped(InformerWrappingEventSourceHealthIndicator<?> source) {
    return source.informerHealthIndicators().values().stream()
        .anyMatch(informer -> informer.hasSynced() && !informer.isRunning());
  }

  private Optional<String> whyUnready() {
    return cachesFilled
        ? admission()
            .filter(webhook -> !webhook.isReady())
            .map(unused -> "the webhook is not serving yet")
        : Optional.of("the caches are not filled");
  }

  private Optional<Admission> admission() {
    return Optional.ofNullable(services.webhook().admission());
  }

  /** Lets running requests and reconciles end, and starts no more. */
  public void stop() {
    admission().ifPresent(Admission::stop);
    resources.drain(DRAIN_LIMIT);
    if (leadership == null) {
      operator.stop();
    } else {
      leadership.handOver(cluster, operator::stop);
    }
    cluster.client().close();
  }
}
