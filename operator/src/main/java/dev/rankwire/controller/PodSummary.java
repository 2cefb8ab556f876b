package dev.rankwire.controller;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopologyStatus.LastRefusal;
import dev.rankwire.api.InferenceTopologyStatus.PodCounts;
import dev.rankwire.inject.Settings;
import dev.rankwire.library.Rails;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a resource's pods say of it.
 *
 * @param pods those that are live, in order of name
 * @param upToDate those of them that have the values that a new pod would get
 */
record PodSummary(List<PodState> pods, List<PodState> upToDate, @Nullable LastRefusal lastRefusal) {
  static final int MAX_FINDINGS = 3;
  private static final int MAX_NAMES = 16;

  /** {@code unplanned} pods are refused by the operator, and so neither up to date nor outdated. */
  PodCounts counts(int unplanned) {
    return new PodCounts(
        pods.size(),
        upToDate.size(),
        pods.size() - upToDate.size() - unplanned,
        unplanned + named(PodReports.State.Refused).size(),
        named(PodReports.State.Unreported).size());
  }

  boolean verified() {
    return !pods.isEmpty() && pods.stream().allMatch(pod -> pod.is(PodReports.State.Verified));
  }

  /** What makes Ready False, less what the plan has {@code known} already. */
  List<Finding> problems(List<Finding> known) {
    List<Finding> problems = new ArrayList<>();
    if (lastRefusal != null) {
      problems.add(Refusals.finding(lastRefusal, named(PodReports.State.Refused)));
    }
    List<String> missing = named(PodReports.State.WrapperMissing);
    if (!missing.isEmpty()) {
      problems.add(
          new Finding(
              Reason.PodsNotInjected,
              "created without what Rankwire adds, so with no NICs chosen: "
                  + list("pod", missing)
                  + "; delete them, and their replacements get it. If one does not, the operator's log says why"));
    }
    problems.addAll(reported(PodReports::problems, known));
    return problems;
  }

  /** What deserves a look, less what the plan has {@code known} already. */
  List<Finding> warnings(Settings settings, List<Finding> known) {
    List<Finding> warnings =
        new ArrayList<>(FabricCheck.mismatches(pods, settings.rails() == Rails.Isolated));
    warnings.addAll(reported(PodReports::warnings, known));
    return warnings;
  }

  /** Each under the first pod that says it. An outdated pod speaks of settings that have gone. */
  private List<Finding> reported(
      Function<PodReports, List<Finding>> findings, List<Finding> known) {
    Map<Finding, String> firstPod = new LinkedHashMap<>();
    upToDate.forEach(
        pod ->
            findings
                .apply(pod.reports())
                .forEach(finding -> firstPod.putIfAbsent(finding, pod.name())));
    return firstPod.entrySet().stream()
        .filter(said -> !known.contains(said.getKey()))
        .limit(MAX_FINDINGS)
        .map(said -> said.getKey().about("pod " + said.getValue()))
        .toList();
  }

  private List<String> named(PodReports.State state) {
    return pods.stream().filter(pod -> pod.is(state)).map(PodState::name).toList();
  }

  /** Such as "pod a" or "pods a, b and 3 more". */
  static String list(String noun, List<String> names) {
    return noun + (names.size() == 1 ? " " : "s ") + list(names);
  }

  static String list(List<String> names) {
    return names.stream().limit(MAX_NAMES).collect(joining(", "))
        + (names.size() > MAX_NAMES ? " and " + (names.size() - MAX_NAMES) + " more" : "");
  }
}
