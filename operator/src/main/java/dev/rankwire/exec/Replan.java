package dev.rankwire.exec;

import static java.util.Objects.requireNonNull;

import dev.rankwire.inject.Settings;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.EngineSetup;
import dev.rankwire.plan.GidChoice;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.topology.NodeType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells the operator whether an edit of the settings is worth a restart of a wrapped pod. */
public final class Replan {
  private Replan() {}

  /**
   * Whether the container would start with other values under {@code next}. True where that cannot
   * be ruled out.
   *
   * @param container as the pod's spec has it, without Rankwire's additions
   * @param current the text of the pod's settings annotation
   * @param nodeTopology the pod's annotation of that name; empty if it has none
   * @param report null if the container has sent none
   */
  public static boolean changesValues(
      EngineContainer container,
      String current,
      String nodeTopology,
      @Nullable Report report,
      Settings next) {
    if (StoredSettings.encode(next).equals(current)) {
      return false;
    }
    ReportedHost host = report == null ? null : report.host();
    if (report == null || host == null || !report.settings().equals(Report.digestOf(current))) {
      return true;
    }
    try {
      Settings settings = StoredSettings.decode(current);
      NodeType kind = PodValues.declaredType(settings, nodeTopology);
      NodeType nextKind = PodValues.declaredType(next, kind == null ? "" : kind.name());
      // The node's labels are not known here, so another selector could choose another kind.
      if (next.nodeTypes().size() > 1
          && !requireNonNull(nextKind).nodeSelector().equals(requireNonNull(kind).nodeSelector())) {
        return true;
      }
      PodValues before = replan(settings, container, kind, host);
      return !reproduces(before, report)
          || !values(before).equals(values(replan(next, container, nextKind, host)));
    } catch (RuntimeException unplannable) {
      // Mostly a Refusal. But the host is the pod's own word, and one pod must not block an edit.
      return true;
    }
  }

  private static PodValues replan(
      Settings settings, EngineContainer container, @Nullable NodeType kind, ReportedHost host) {
    return PodValues.of(
        settings,
        container,
        kind,
        host.toHostReport(),
        (nics, declared) -> new GidChoice(host.withoutGid(), declared, List.of()));
  }

  /** False if the real launch has more to it than the pod's spec shows, as through envFrom. */
  private static boolean reproduces(PodValues values, Report report) {
    return nicsByGpu(values.ranks()).equals(nicsByGpu(report.ranks()))
        && (values.engine().layout().sized()
            || report.ranks().stream().allMatch(rank -> rank.tpRank() == null))
        && values
            .engine()
            .setup()
            .libraries(values.plan())
            .keySet()
            .containsAll(report.libraries().keySet());
  }

  private static List<Map.Entry<Integer, List<String>>> nicsByGpu(List<Report.Rank> ranks) {
    return ranks.stream().map(rank -> Map.entry(rank.gpu(), rank.nics())).toList();
  }

  private static List<Object> values(PodValues values) {
    PodPlan plan = values.plan();
    EngineSetup setup = values.engine().setup();
    return List.of(
        values.variables("the pod's address"),
        setup.hook().isPresent(),
        setup.configFiles().stream()
            .map(file -> plan == null ? "" : file.deviceName().apply(plan))
            .toList());
  }
}
