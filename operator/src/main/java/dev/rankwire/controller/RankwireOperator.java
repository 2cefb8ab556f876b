package dev.rankwire.controller;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.kube.Mirror;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.OperatorException;
import io.javaoperatorsdk.operator.api.config.Cloner;
import io.javaoperatorsdk.operator.api.config.ControllerConfigurationOverrider;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Puts the operator together, starts it and stops it. */
public final class RankwireOperator {
  private static final String RESOURCES = "inferencetopology";
  private static final String NODE_TOPOLOGIES = "nodetopology";
  private static final String PODS = "pod";

  private static final int WORKERS = 8;

  /** Also the next attempt once the retries are spent. It writes nothing when all is settled. */
  private static final Duration RESYNC = Duration.ofMinutes(10);

  private final Cluster cluster;
  private final Options options;
  private final Caches caches;
  private final Telemetry telemetry;
  private final Operator operator;
  private final @Nullable Leadership leadership;

  /**
   * How it runs.
   *
   * @param namespaces empty for the whole cluster
   * @param image what the probe and wait containers run
   * @param lease null without leader election
   * @param http null to serve nothing
   */
  public record Options(
      Set<String> namespaces,
      String image,
      @Nullable Lease lease,
      @Nullable InetSocketAddress http) {}

  /** Where leader election takes place. */
  public record Lease(String namespace, String name) {}

  /** The SDK would copy an object for each reconcile, but no reconciler changes one. */
  private static final class NoCopies implements Cloner {
    @Override
    public <R extends HasMetadata> R clone(R object) {
      return object;
    }
  }

  public RankwireOperator(Cluster cluster, Options options) {
    this.cluster = cluster;
    this.options = options;
    Leadership election =
        options.lease == null ? null : new Leadership(options.lease.namespace, options.lease.name);
    leadership = election;
    caches = new Caches(cluster, options.namespaces);
    Telemetry metrics =
        new Telemetry(
            caches,
            List.of(RESOURCES, NODE_TOPOLOGIES, PODS),
            () -> election == null || election.isLeading());
    telemetry = metrics;
    operator =
        new Operator(
            settings -> {
              settings
                  .withKubernetesClient(cluster.client())
                  .withCloseClientOnStop(false)
                  .withConcurrentReconciliationThreads(WORKERS)
                  .withResourceCloner(new NoCopies())
                  .withMetrics(metrics)
                  .withReconciliationTerminationTimeout(Duration.ofSeconds(10));
              if (election != null) {
                settings.withLeaderElectionConfiguration(election.configuration());
              }
            });

    Events events = new Events(cluster);
    operator.register(
        new TopologyReconciler(cluster, caches, events, telemetry, options.image),
        settings ->
            common(settings, RESOURCES, options.namespaces)
                .withFinalizer(InferenceTopology.IMPLIED_FINALIZER)
                .withOnUpdateFilter(Caches::needsReconciling));
    operator.register(
        new NodeTopologyReconciler(cluster, caches, events),
        settings ->
            common(settings, NODE_TOPOLOGIES, Set.of())
                .withOnUpdateFilter(Caches::needsReconciling));
    operator.register(
        new PodReconciler(caches),
        settings ->
            common(settings, PODS, options.namespaces)
                .withLabelSelector(Names.REVISION)
                .withOnAddFilter(pod -> false)
                .withOnUpdateFilter((pod, before) -> false));
  }

  private static <R extends HasMetadata> ControllerConfigurationOverrider<R> common(
      ControllerConfigurationOverrider<R> settings, String name, Set<String> namespaces) {
    settings
        .withName(name)
        .withGenerationAware(false)
        .withInformerListLimit(Mirror.PAGE_SIZE)
        .withReconciliationMaxInterval(RESYNC)
        .withRetry(
            new GenericRetry()
                .setInitialInterval(50)
                .setIntervalMultiplier(2)
                .setMaxInterval(30_000)
                .setMaxAttempts(30));
    return namespaces.isEmpty() ? settings : settings.settingNamespaces(namespaces);
  }

  /** Returns once the caches are full. Throws {@link ClusterUnavailable}. */
  public void start() {
    HeapGovernor.start();
    if (options.http != null) {
      Endpoints.serve(options.http, caches::isFilled, telemetry::scrape);
    }
    try {
      CompletableFuture<Void> statefulSets =
          CompletableFuture.runAsync(() -> caches.workloads.start(TargetKind.StatefulSet));
      operator.start();
      statefulSets.join();
    } catch (OperatorException | CompletionException e) {
      throw new ClusterUnavailable("cannot start: " + ClusterUnavailable.rootCause(e));
    }
    caches.markFilled();
  }

  /** Lets running reconciles end, and starts no more. */
  public void stop() {
    if (leadership == null) {
      operator.stop();
    } else {
      leadership.handOver(cluster, operator::stop);
    }
    caches.stop();
    cluster.client().close();
  }
}
