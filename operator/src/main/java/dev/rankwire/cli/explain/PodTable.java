package dev.rankwire.cli.explain;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Table;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.InferenceTopologyStatus.RankStatus;
import dev.rankwire.exec.Report;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.Delivery;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.target.Workload;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The NICs that each pod of a resource has, and what its wrapper had to say. */
public final class PodTable {
  /** With equal prefixes, shorter names have lower ordinals. */
  private final Map<String, List<RankRows.Row>> byPod =
      new TreeMap<>(
          Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));

  private final Map<String, List<String>> podsByNote = new LinkedHashMap<>();
  private final InferenceTopologyStatus status;

  public PodTable(InferenceTopologyStatus status) {
    this.status = status;
  }

  /** A pod of the workload that a {@code targetRef} names. */
  public void add(ObjectNode json, Workload workload) {
    PodState pod = PodState.of(json);
    Revision revision = pod.revision();
    if (revision == null) {
      add(json, pod, "not injected", List.of());
    } else if (!workload.revision().equals(Optional.of(revision))) {
      add(json, pod, "outdated", List.of());
    } else {
      int offset = workload.adapter().offsetOf(workload, pod, revision.groupSize());
      add(json, pod, readiness(pod), templateRanks(cells(pod, "", readiness(pod)), offset));
    }
  }

  /** A pod that the selector of this resource matches. */
  public void addSelected(ObjectNode json, String resource) {
    PodTemplate template = PodTemplate.ofPod(json);
    if (Containers.withGpus(template).isEmpty()) {
      return;
    }
    PodState pod = PodState.of(json);
    String injectedBy = template.annotations().get(Names.SELECTED_BY);
    if (resource.equals(injectedBy)) {
      add(json, pod, readiness(pod), List.of());
    } else {
      String state =
          injectedBy == null && pod.revision() == null ? "not injected" : "another resource's";
      byPod.put(pod.name(), List.of(RankRows.Row.withoutRanks(cells(pod, "", state), List.of())));
    }
  }

  private static String readiness(PodState pod) {
    return pod.ready() ? "ready" : "not ready";
  }

  /** What a wrapper reports comes first, then the status, then the list in the pod spec. */
  private void add(ObjectNode json, PodState pod, String state, List<RankRows.Row> planned) {
    PodTemplate template = PodTemplate.ofPod(json);
    List<RankRows.Row> rows = new ArrayList<>();
    List<String> wrapped = PodReports.wrappedContainers(template);
    for (String container : wrapped) {
      rows.addAll(
          reported(
              pod,
              wrapped.size() > 1 ? container : "",
              state,
              PodReports.reportOf(template, container)));
    }
    if (wrapped.isEmpty()) {
      boolean missing = pod.is(PodReports.State.WrapperMissing);
      rows.addAll(
          planned.isEmpty()
              ? List.of(
                  RankRows.Row.withoutRanks(
                      cells(pod, "", missing ? "no wrapper" : state), writtenNics(template)))
              : planned);
    }
    Optional.ofNullable(pod.reports().refusal()).ifPresent(refusal -> note(refusal, pod));
    byPod.put(pod.name(), rows);
  }

  private List<RankRows.Row> reported(
      PodState pod, String container, String state, Optional<Report> found) {
    Report.Outcome outcome = found.map(Report::outcome).orElse(null);
    String shown =
        outcome == Report.Outcome.Refused || (outcome == null && pod.is(PodReports.State.Refused))
            ? "refused"
            : outcome == null
                ? state + ", unreported"
                : outcome == Report.Outcome.StartedWithoutNics ? state + ", no NIC opens" : state;
    List<String> cells = cells(pod, container, shown);
    found.ifPresent(
        report -> {
          Stream.concat(Stream.ofNullable(report.cause()), report.problems().stream())
              .forEach(finding -> note(finding.toString(), pod));
          report.warnings().forEach(warning -> note("warning: " + warning, pod));
        });
    List<Report.Rank> ranks = found.map(Report::ranks).orElse(List.of());
    return ranks.isEmpty()
        ? List.of(RankRows.Row.withoutRanks(cells, List.of()))
        : ranks.stream().map(rank -> RankRows.Row.of(cells, rank)).toList();
  }

  /** The status holds the first ranks only, but every pod of a group uses the same GPU ids. */
  private List<RankRows.Row> templateRanks(List<String> cells, int offset) {
    List<RankStatus> ranks = requireNonNullElse(status.ranks(), List.of());
    if (!Delivery.Template.name().equals(status.delivery())
        || Condition.find(status.conditions(), "Injected").filter(Condition::holds).isEmpty()) {
      return List.of();
    }
    return ranks.stream()
        .filter(slot -> slot.pod() == 0 && !slot.nics().isEmpty())
        .map(
            slot ->
                ranks.stream()
                    .filter(rank -> rank.pod() == offset && rank.gpu() == slot.gpu())
                    .map(rank -> RankRows.Row.of(cells, rank))
                    .findFirst()
                    .orElse(
                        new RankRows.Row(
                            cells, slot.gpu(), null, null, null, slot.distance(), slot.nics())))
        .toList();
  }

  private static List<String> writtenNics(PodTemplate pod) {
    return Containers.all(pod).stream()
        .flatMap(container -> container.env().stream())
        .filter(variable -> variable.name().equals("RANKWIRE_NICS"))
        .flatMap(variable -> Stream.ofNullable(variable.value()))
        .filter(value -> !value.startsWith("$("))
        .distinct()
        .toList();
  }

  private static List<String> cells(PodState pod, String container, String state) {
    return List.of(
        container.isEmpty() ? pod.name() : pod.name() + "/" + container,
        pod.node(),
        pod.live() ? state : "ending");
  }

  private void note(String text, PodState pod) {
    List<String> pods = podsByNote.computeIfAbsent(text, unused -> new ArrayList<>());
    if (!pods.contains(pod.name())) {
      pods.add(pod.name());
    }
  }

  /** With no pod, it shows the ranks that the status plans. */
  void print(PrintWriter out) {
    RankRows table = new RankRows("POD", "NODE", "STATE");
    byPod.values().forEach(rows -> rows.forEach(table::add));
    if (byPod.isEmpty()) {
      for (RankStatus rank : requireNonNullElse(status.ranks(), List.<RankStatus>of())) {
        table.add(RankRows.Row.of(List.of("(" + rank.pod() + ")", "", "no pod"), rank));
      }
    }
    table.print(out);
    if (!podsByNote.isEmpty()) {
      out.println();
    }
    podsByNote.forEach(
        (note, pods) -> {
          String others = pods.size() > 1 ? " and " + (pods.size() - 1) + " more" : "";
          out.println(Table.printable(pods.get(0) + others + ": " + note));
        });
  }
}
