package dev.rankwire.controller;

import static java.util.Objects.requireNonNull;

import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.InferenceTopologyStatus.PodCounts;
import dev.rankwire.kube.Cluster;
import io.javaoperatorsdk.operator.api.monitoring.Metrics;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The Prometheus metrics. None has a label for a resource, so their number stays fixed. */
final class Telemetry implements Metrics {
  private static final Duration[] BUCKETS =
      IntStream.of(1, 5, 10, 25, 50, 100, 250, 1000, 5000, 30_000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  private static final Map<String, ToIntFunction<PodCounts>> POD_STATES =
      Map.of(
          "matched",
          PodCounts::matched,
          "outdated",
          PodCounts::outdated,
          "refused",
          PodCounts::refused,
          "unreported",
          PodCounts::unreported);

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  private final Map<String, Timer> timers = new HashMap<>();
  private final Map<String, Counter> errors = new HashMap<>();
  private final Counter restarted =
      Counter.builder("rankwire.pods.restarted")
          .description("Pods deleted to finish a group's restart")
          .register(registry);
  private final MultiGauge resources =
      MultiGauge.builder("rankwire.resources")
          .description("InferenceTopology resources by the status and reason of Ready")
          .register(registry);

  private final MultiGauge pods =
      MultiGauge.builder("rankwire.pods")
          .description("Pods that resources cover, by state; one pod can be in several")
          .register(registry);

  Telemetry(List<String> controllers, BooleanSupplier leading) {

    for (String controller : controllers) {
      timers.put(
          controller,
          Timer.builder("rankwire.reconcile")
              .description("Time to reconcile one object")
              .tag("controller", controller)
              .serviceLevelObjectives(BUCKETS)
              .register(registry));
      errors.put(
          controller,
          Counter.builder("rankwire.reconcile.errors")
              .description("Reconciles that failed, conflicts aside")
              .tag("controller", controller)
              .register(registry));
    }
    Gauge.builder("rankwire.leader", () -> leading.getAsBoolean() ? 1 : 0)
        .description("1 in the replica that writes")
        .register(registry);
    new JvmMemoryMetrics().bindTo(registry);
  }

  MeterRegistry registry() {
    return registry;
  }

  void podRestarted() {
    restarted.increment();
  }

  @Override
  public <T> T timeControllerExecution(ControllerExecution<T> execution) throws Exception {
    try {
      return requireNonNull(timers.get(execution.controllerName()))
          .recordCallable(execution::execute);
    } catch (Exception e) {
      if (!Cluster.isStale(e)) {
        requireNonNull(errors.get(execution.controllerName())).increment();
      }
      throw e;
    }
  }

  synchronized String scrape(List<InferenceTopology> all) {
    List<PodCounts> podCounts =
        all.stream()
            .map(InferenceTopology::getStatus)
            .filter(Objects::nonNull)
            .map(InferenceTopologyStatus::pods)
            .filter(Objects::nonNull)
            .toList();
    pods.register(
        POD_STATES.entrySet().stream()
            .<MultiGauge.Row<?>>map(
                state ->
                    MultiGauge.Row.of(
                        Tags.of("state", state.getKey()),
                        podCounts.stream().mapToInt(state.getValue()).sum()))
            .toList(),
        true);
    Map<Tags, Long> counts =
        all.stream().collect(Collectors.groupingBy(Telemetry::readiness, Collectors.counting()));
    resources.register(
        counts.entrySet().stream()
            .<MultiGauge.Row<?>>map(count -> MultiGauge.Row.of(count.getKey(), count.getValue()))
            .toList(),
        true);
    return registry.scrape();
  }

  private static Tags readiness(InferenceTopology resource) {
    return Optional.ofNullable(resource.getStatus())
        .flatMap(status -> Condition.find(status.conditions(), Conditions.READY))
        .map(ready -> Tags.of("ready", ready.status(), "reason", ready.reason()))
        .orElse(Tags.of("ready", "Unknown", "reason", ""));
  }
}
