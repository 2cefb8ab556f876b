package dev.rankwire.controller;

import static java.util.Objects.requireNonNull;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.kube.SlimPod;
import dev.rankwire.kube.WorkloadCache;
import dev.rankwire.rollout.GroupRestart;
import dev.rankwire.target.Pause;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.StatefulSets;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Writes workloads and deletes pods as {@link GroupRestart} says, judging from the API server and
 * not a cache.
 */
final class Rollouts {
  private final Services services;
  private final WorkloadCache workloads;
  private final Context<InferenceTopology> context;

  /** {@code outgrown} names the pods that were created with values for another shape. */
  private record Snapshot(
      Workload workload, List<SlimPod> pods, Set<String> outgrown, GroupRestart restart) {}

  Rollouts(Services services, Context<InferenceTopology> context) {
    this.services = services;
    this.context = context;
    workloads = services.caches().workloads();
  }

  /**
   * Writes an edit, with a {@link Pause} if it would otherwise take a second group down.
   *
   * @return false if the workload is not now as {@code edited}, by that or by an admission webhook
   */
  boolean write(Workload live, Workload edited) {
    int groupSize = live.revision().or(edited::revision).map(Revision::groupSize).orElse(1);
    boolean pause =
        StatefulSets.parallel(live)
            && groupSize > 1
            && live.replicas() > groupSize
            && !edited.templates().equals(live.templates())
            && look(live, groupSize).filter(now -> now.restart.needsPauseBeforeEdit()).isPresent();
    boolean asSent = workloads.patch(live, pause ? Pause.begin(edited) : edited, context);
    if (pause) {
      announce(
          Reason.RollingOut,
          "set "
              + live.target()
              + " to OnDelete until the group that is restarting is Ready, so that no other goes down");
    }
    return asSent && !pause;
  }

  static Finding writeFailed(Target target, KubernetesClientException cause) {
    return new Finding(
        Reason.WriteFailed, "cannot edit " + target + ": " + ClusterUnavailable.rootCause(cause));
  }

  /** Takes the next step of a StatefulSet's rollout. */
  void advance(Workload set) {
    look(set, 1)
        .ifPresent(
            now -> {
              List<PodState> wrong =
                  now.restart.outOfTurn(pod -> now.outgrown.contains(pod.name()));
              delete(now, wrong, "it was created with values for other GPUs or sizes");
              step(now, now.restart.due().stream().filter(pod -> !wrong.contains(pod)).toList());
            });
  }

  /**
   * Takes the next step after a restore. False while there are pods left that only Rankwire will
   * restart.
   */
  boolean finish(Workload restored) {
    Snapshot now =
        restored.kind() == TargetKind.StatefulSet ? look(restored, 1).orElse(null) : null;
    if (now == null) {
      return true;
    }
    // Until Kubernetes has seen the restored template, a deleted pod would come back as it is.
    if (!now.restart.isObserved()
        && now.pods.stream().anyMatch(pod -> pod.state().is(PodReports.State.Refused))) {
      return false;
    }
    List<PodState> stuck = now.restart.outOfTurn(pod -> pod.is(PodReports.State.Refused));
    if (!stuck.isEmpty()) {
      delete(
          now,
          stuck,
          "its wrapper does not start the engine, and the injection has been taken out");
      return false;
    }
    if (!StatefulSets.parallel(now.workload) || StatefulSets.onDelete(now.workload)) {
      return true;
    }
    List<PodState> all = now.restart.allIfNoneServes();
    step(now, all.isEmpty() ? now.restart.due() : all);
    return !now.restart.isUnderWay();
  }

  /**
   * Takes the next step before a workload is left as it is. False while a group is on two revisions
   * or, with {@code wholeRollout}, while Kubernetes is still to split one.
   */
  boolean settle(Workload set, boolean wholeRollout) {
    Snapshot now = set.kind() == TargetKind.StatefulSet ? look(set, 1).orElse(null) : null;
    if (now == null || !now.restart.isUnderWay()) {
      return true;
    }
    step(now, now.restart.due());
    return !now.restart.hasSplitGroup() && (!wholeRollout || StatefulSets.onDelete(now.workload));
  }

  void liftPause(Workload set) {
    if (Pause.isMarked(set)) {
      if (set.annotation(Names.PAUSED).isPresent()) {
        workloads.patch(set, Pause.lift(set), context);
      }
      workloads.disownStrategy(set.target());
      announce(Reason.RollingOut, "gave " + set.target() + " its own update strategy back");
    }
  }

  private Optional<Snapshot> look(Workload workload, int groupSize) {
    List<SlimPod> pods = new ArrayList<>();
    Set<String> outgrown = new HashSet<>();
    SplitWorkload split = new SplitWorkload(workload);
    services
        .cluster()
        .forEachPod(
            workload,
            json -> {
              SlimPod pod = new SlimPod(json);
              pods.add(pod);
              if (split.hasOutgrownValues(json)) {
                outgrown.add(pod.state().name());
              }
            });
    return services
        .cluster()
        .workload(workload.target())
        .map(
            now ->
                new Snapshot(
                    now,
                    pods,
                    outgrown,
                    new GroupRestart(now, pods.stream().map(SlimPod::state).toList(), groupSize)));
  }

  private void step(Snapshot now, List<PodState> due) {
    delete(
        now,
        due,
        now.restart.groupSize() == 1 || !StatefulSets.parallel(now.workload)
            ? "it is on an old revision and not Ready, and Kubernetes would wait for it for ever"
            : "it is on an old revision, and its group of "
                + now.restart.groupSize()
                + " pods cannot become Ready until all of them are on the new one");
    if (now.restart.mayLiftPause()) {
      liftPause(now.workload);
    }
  }

  /** In order. It ends in a conflict at a pod that has changed since it was judged. */
  private void delete(Snapshot now, List<PodState> due, String why) {
    Map<String, SlimPod> byName =
        now.pods.stream().collect(Collectors.toMap(pod -> pod.state().name(), pod -> pod));
    for (PodState state : due) {
      SlimPod pod = requireNonNull(byName.get(state.name()));
      if (!context
          .getClient()
          .resource(pod)
          .lockResourceVersion(pod.resourceVersion())
          .delete()
          .isEmpty()) {
        services.telemetry().podRestarted();
        announce(Reason.GroupRestart, "deleted pod " + state.name() + ": " + why);
      }
    }
  }

  private void announce(Reason reason, String message) {
    services.events().normal(context.getPrimaryResource(), new Finding(reason, message));
  }
}
