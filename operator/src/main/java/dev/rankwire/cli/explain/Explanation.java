package dev.rankwire.cli.explain;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rankwire.Count;
import dev.rankwire.Table;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.inject.Delivery;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One resource that has a status, with its pods. */
public record Explanation(InferenceTopology resource, PodTable pods) {

  /** Returns whether the resource is Ready, as its spec now stands. */
  public boolean print(PrintWriter out, PrintWriter err) {
    InferenceTopologyStatus status = resource.getStatus();
    out.println(
        resource.getMetadata().getName()
            + ": "
            + Stream.of(
                    status.target(),
                    labelled("delivery ", status.delivery()),
                    labelled("hardware ", status.hardware()),
                    labelled("pods up to date ", status.podsUpToDate()))
                .filter(Objects::nonNull)
                .collect(joining(", ")));
    out.println();
    Table conditions = new Table("CONDITION", "STATUS", "REASON", "MESSAGE");
    for (Condition condition : status.conditions()) {
      conditions.add(condition.type(), condition.status(), condition.reason(), condition.message());
    }
    conditions.print(out);
    requireNonNullElse(status.shapes(), List.<InferenceTopologyStatus.Shape>of())
        .forEach(shape -> printShape(out, shape));
    pods.print(out);
    InferenceTopologyStatus.LastRefusal refusal = status.lastRefusal();
    if (refusal != null) {
      out.println();
      out.println(
          Table.printable(
              "Last refused: %s on node %s. %s"
                  .formatted(refusal.pod(), refusal.node(), refusal.cause())));
    }
    if (status.libraries() != null) {
      out.println();
      out.println(describe(new TreeMap<>(status.libraries())));
    }
    if (status.preview() != null) {
      out.println();
      status.preview().changes().forEach(change -> out.println(Table.printable(change)));
    }
    out.flush();
    printVerdict(err, status);
    return isReady(resource);
  }

  private static @Nullable String labelled(String label, @Nullable String value) {
    return value == null ? null : label + value;
  }

  /** The ranks of a wrapped pod are its own, and are in the table of pods. */
  private static void printShape(PrintWriter out, InferenceTopologyStatus.Shape shape) {
    out.println();
    out.println(
        Table.printable(
            "%s like %s, container %s: %s %s, %s each, delivery %s"
                .formatted(
                    Count.of(shape.pods(), "pod"),
                    shape.example(),
                    shape.container(),
                    Objects.toString(shape.engine(), "unknown engine"),
                    shape.sizes(),
                    Count.of(shape.gpus(), "GPU"),
                    shape.delivery())));
    out.println(describe(new TreeMap<>(shape.libraries())));
    if (shape.delivery().equals(Delivery.Template.name())) {
      RankRows ranks = new RankRows("POD");
      shape
          .ranks()
          .forEach(rank -> ranks.add(RankRows.Row.of(List.of("(" + rank.pod() + ")"), rank)));
      ranks.print(out);
    }
  }

  public static String describe(Map<?, ?> libraries) {
    return "Libraries: "
        + libraries.entrySet().stream()
            .map(library -> library.getKey() + " " + library.getValue())
            .collect(joining(", "));
  }

  private void printVerdict(PrintWriter err, InferenceTopologyStatus status) {
    requireNonNullElse(status.warnings(), List.<InferenceTopologyStatus.Warning>of())
        .forEach(
            warning ->
                err.println(
                    Table.printable("warning: " + warning.reason() + ": " + warning.message())));
    Condition.find(status.conditions(), "Ready")
        .filter(ready -> !ready.holds())
        .ifPresent(ready -> err.println(Table.printable(ready.reason() + ": " + ready.message())));
    if (!isCurrent(resource)) {
      err.println(
          "rankwire: this status is from before the "
              + (resource.isMarkedForDeletion() ? "deletion" : "latest edit")
              + "; is the operator running?");
    }
  }

  static boolean isCurrent(InferenceTopology resource) {
    return resource.getStatus() != null
        && resource.getStatus().observedGeneration() == resource.getMetadata().getGeneration();
  }

  static boolean isReady(InferenceTopology resource) {
    return isCurrent(resource)
        && Condition.find(resource.getStatus().conditions(), "Ready")
            .filter(Condition::holds)
            .isPresent();
  }
}
