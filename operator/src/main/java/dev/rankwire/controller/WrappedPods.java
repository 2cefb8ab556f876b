package dev.rankwire.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.exec.Replan;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.SplitPod;
import dev.rankwire.target.PodReports;
import java.util.List;
import java.util.Map;

/** Judges a pod that runs the wrapper against other settings than its own. */
final class WrappedPods {
  /** The line for such a change in status.preview. */
  static final String SETTINGS_CHANGE = "~ the settings that the wrapper plans from";

  private WrappedPods() {}

  /** Whether one of its engines would get other values. */
  static boolean wouldChange(ObjectNode json, Settings next) {
    PodTemplate pod = PodTemplate.ofPod(json);
    Map<String, String> annotations = pod.annotations();
    List<String> wrapped = PodReports.wrappedContainers(pod);
    return Containers.all(new SplitPod(json).own()).stream()
        .filter(container -> wrapped.contains(container.name()))
        .anyMatch(
            container ->
                Replan.changesValues(
                    container,
                    annotations.getOrDefault(Names.SETTINGS, ""),
                    annotations.getOrDefault(Names.NODE_TOPOLOGY, ""),
                    PodReports.reportOf(pod, container.name()).orElse(null),
                    next));
  }
}
