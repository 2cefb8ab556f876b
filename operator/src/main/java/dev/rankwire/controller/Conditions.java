package dev.rankwire.controller;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Finding;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Builds a resource's conditions, so that equal facts give an equal status and so no write. */
final class Conditions {
  static final String READY = "Ready";
  static final String PLANNED = "Planned";
  static final String INJECTED = "Injected";
  static final String ROLLED_OUT = "RolledOut";

  private final long generation;
  private final List<Condition> previous;

  Conditions(HasMetadata resource, @Nullable List<Condition> previous) {
    this.generation = resource.getMetadata().getGeneration();
    this.previous = requireNonNullElse(previous, List.of());
  }

  static Conditions of(InferenceTopology resource) {
    return new Conditions(
        resource, resource.getStatus() == null ? null : resource.getStatus().conditions());
  }

  Condition of(String type, Verdict verdict) {
    Finding why = verdict.why();
    String status = verdict.holds() ? "True" : "False";
    String since =
        previous(type)
            .filter(earlier -> earlier.status().equals(status))
            .map(Condition::lastTransitionTime)
            .orElseGet(() -> timestamp(Instant.now()));
    return new Condition(
        type, status, why.reason().name(), Finding.bounded(why.message()), generation, since);
  }

  Optional<Condition> previous(String type) {
    return Condition.find(previous, type);
  }

  static String timestamp(Instant time) {
    return time.truncatedTo(ChronoUnit.SECONDS).toString();
  }

  static List<InferenceTopologyStatus.Warning> warnings(List<Finding> findings) {
    return findings.stream()
        .map(
            finding ->
                new InferenceTopologyStatus.Warning(
                    finding.reason().name(), Finding.bounded(finding.message())))
        .toList();
  }
}
