package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Table;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.InferenceTopologyStatus.RankStatus;
import dev.rankwire.api.TargetRef;
import dev.rankwire.inject.Delivery;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.target.Workload;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What {@code explain} shows. It reports what is stored, and plans nothing anew. */
record Explanation(InferenceTopology resource, @Nullable Workload workload, List<PodState> pods) {

  /** Returns whether the resource is Ready, as its spec now stands. */
  boolean print(PrintWriter out, PrintWriter err) {
    InferenceTopologyStatus status = resource.getStatus();
    if (status == null) {
      err.println(
          "rankwire: "
              + resource.getMetadata().getName()
              + " has no status; is the operator running, and does it watch this namespace?");
      return false;
    }
    TargetRef target = resource.getSpec().targetRef();
    out.println(
        resource.getMetadata().getName()
            + ": "
            + target.kind()
            + " "
            + target.name()
            + (status.delivery() == null ? "" : ", delivery " + status.delivery())
            + (status.hardware() == null ? "" : ", hardware " + status.hardware()));
    out.println();
    Table conditions = new Table("CONDITION", "STATUS", "REASON", "MESSAGE");
    status
        .conditions()
        .forEach(
            condition ->
                conditions.add(
                    condition.type(), condition.status(), condition.reason(), condition.message()));
    conditions.print(out);
    printRanks(out, status);
    if (status.libraries() != null) {
      out.println();
      out.println(PlanView.describe(new TreeMap<>(status.libraries())));
    }
    if (status.preview() != null) {
      out.println();
      status.preview().changes().forEach(out::println);
    }
    out.flush();
    requireNonNullElse(status.warnings(), List.<InferenceTopologyStatus.Warning>of())
        .forEach(warning -> err.println("warning: " + warning.reason() + ": " + warning.message()));
    Optional<Condition> unready =
        Condition.find(status.conditions(), "Ready").filter(ready -> !ready.holds());
    unready.ifPresent(ready -> err.println(ready.reason() + ": " + ready.message()));
    boolean current = status.observedGeneration() == resource.getMetadata().getGeneration();
    if (!current) {
      err.println(
          "rankwire: this status is from before the "
              + (resource.isMarkedForDeletion() ? "deletion" : "latest edit")
              + "; is the operator running?");
    }
    return current && unready.isEmpty();
  }

  private void printRanks(PrintWriter out, InferenceTopologyStatus status) {
    List<RankStatus> ranks = requireNonNullElse(status.ranks(), List.of());
    Table table = new Table("POD", "NODE", "STATE", "GPU", "TP", "DISTANCE", "NICS");
    List<String> notes = new ArrayList<>();
    if (workload == null || pods.isEmpty()) {
      ranks.forEach(
          rank ->
              table.add(
                  "(" + rank.pod() + ")",
                  null,
                  "no pod",
                  rank.gpu(),
                  rank.tpRank(),
                  rank.distance(),
                  rank.nics()));
    } else {
      // With equal prefixes, shorter names have lower ordinals.
      for (PodState pod :
          pods.stream()
              .sorted(
                  Comparator.comparing((PodState pod) -> pod.name().length())
                      .thenComparing(PodState::name))
              .toList()) {
        addPod(table, notes, workload, pod, status, ranks);
      }
    }
    if (!ranks.isEmpty() || !pods.isEmpty()) {
      out.println();
      table.print(out);
    }
    if (!notes.isEmpty()) {
      out.println();
      notes.forEach(out::println);
    }
  }

  private static void addPod(
      Table table,
      List<String> notes,
      Workload workload,
      PodState pod,
      InferenceTopologyStatus status,
      List<RankStatus> ranks) {
    Revision revision = pod.revision();

    boolean current = revision != null && workload.revision().equals(Optional.of(revision));

    String state =
        !pod.live()
            ? "ending"
            : revision == null
                ? "not injected"
                : !current ? "outdated" : pod.ready() ? "ready" : "not ready";

    boolean planInTemplate =
        current
            && Delivery.Template.name().equals(status.delivery())
            && Condition.find(status.conditions(), "Injected").filter(Condition::holds).isPresent();
    int offset =
        revision == null ? 0 : workload.adapter().offsetOf(workload, pod, revision.groupSize());
    // Status holds the first ranks only, but every pod of a group uses the same GPU ids.
    List<RankStatus> slots = ranks.stream().filter(rank -> rank.pod() == 0).toList();
    if (planInTemplate) {
      for (RankStatus slot : slots) {
        Integer tpRank =
            ranks.stream()
                .filter(rank -> rank.pod() == offset && rank.gpu() == slot.gpu())
                .map(RankStatus::tpRank)
                .findFirst()
                .orElse(null);
        table.add(pod.name(), pod.node(), state, slot.gpu(), tpRank, slot.distance(), slot.nics());
      }
    } else {
      table.add(pod.name(), pod.node(), state, null, null, null, null);
    }
  }
}
