package dev.rankwire.controller;

import static java.util.Objects.requireNonNull;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.SlimPod;
import dev.rankwire.kube.Workloads;
import dev.rankwire.rollout.GroupRestart;
import dev.rankwire.target.Pause;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.target.StatefulSets;
import dev.rankwire.target.Workload;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Acts on what {@link GroupRestart} finds, judging from the API server and not a cache. */
final class Rollouts {
  private final Cluster cluster;
  private final Workloads workloads;
  private final Events events;
  private final Telemetry telemetry;

  private record Snapshot(Workload workload, List<SlimPod> pods, GroupRestart restart) {}

  Rollouts(Cluster cluster, Workloads workloads, Events events, Telemetry telemetry) {
    this.cluster = cluster;
    this.workloads = workloads;
    this.events = events;
    this.telemetry = telemetry;
  }

  /** Writes an edit, with a {@link Pause} if it would otherwise take a second group down. */
  void write(InferenceTopology resource, Workload live, Workload edited) {
    int groupSize = live.revision().map(Revision::groupSize).orElse(1);
    boolean pause =
        StatefulSets.parallel(live)
            && groupSize > 1
            && live.replicas() > groupSize
            && !edited.templates().equals(live.templates())
            && look(live).filter(now -> now.restart.needsPauseBeforeEdit()).isPresent();
    workloads.patch(live, pause ? Pause.begin(edited) : edited);
    if (pause) {
      events.normal(
          resource,
          new Finding(
              Reason.RollingOut,
              "set "
                  + live.target()
                  + " to OnDelete until the group that is restarting is Ready, so that no other goes down"));
    }
  }

  /** Takes the next step of a StatefulSet's rollout. */
  void advance(InferenceTopology resource, Workload set) {
    look(set).ifPresent(now -> step(resource, now, now.restart.due()));
  }

  /**
   * Takes the next step after a restore. False while there are groups left that only we can
   * restart.
   */
  boolean finish(InferenceTopology resource, Workload restored) {
    Snapshot now = look(restored).orElse(null);
    if (now == null) {
      return true;
    }
    if (StatefulSets.parallel(now.workload) && !StatefulSets.onDelete(now.workload)) {
      List<PodState> all = now.restart.allIfNoneServes();
      step(resource, now, all.isEmpty() ? now.restart.due() : all);
      if (now.restart.isUnderWay()) {
        return false;
      }
    }

    return true;
  }

  void liftPause(InferenceTopology resource, Workload set) {
    if (Pause.isMarked(set)) {
      if (set.annotation(Names.PAUSED).isPresent()) {
        workloads.patch(set, Pause.lift(set));
      }
      workloads.disownStrategy(set.target());
      events.normal(
          resource,
          new Finding(Reason.RollingOut, "gave " + set.target() + " its own update strategy back"));
    }
  }

  private Optional<Snapshot> look(Workload workload) {
    List<SlimPod> pods = cluster.podsOf(workload);
    return cluster
        .workload(workload.target())
        .map(
            now ->
                new Snapshot(
                    now, pods, new GroupRestart(now, pods.stream().map(SlimPod::state).toList())));
  }

  private void step(InferenceTopology resource, Snapshot now, List<PodState> due) {
    Map<String, SlimPod> byName =
        now.pods.stream().collect(Collectors.toMap(pod -> pod.state().name(), pod -> pod));
    for (PodState pod : due) {
      delete(
          resource,
          requireNonNull(byName.get(pod.name())),
          "it is on an old revision, and its group of "
              + now.restart.groupSize()
              + " pods cannot become Ready until all of them are on the new one");
    }
    if (now.restart.mayLiftPause()) {
      liftPause(resource, now.workload);
    }
  }

  private void delete(InferenceTopology resource, SlimPod pod, String why) {
    if (cluster.delete(pod)) {
      telemetry.podRestarted();
      events.normal(
          resource,
          new Finding(Reason.GroupRestart, "deleted pod " + pod.state().name() + ": " + why));
    }
  }
}
