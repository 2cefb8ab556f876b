package dev.rankwire.controller;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Count;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.InferenceTopologyStatus.NodeTopologyUse;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Settings;
import dev.rankwire.kube.Caches;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.LargeTopologies;
import dev.rankwire.rollout.Pace;
import dev.rankwire.target.Claims;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.Pause;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.StatefulSets;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import dev.rankwire.target.WorkloadInjection;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One reconcile of a resource with a targetRef. */
final class WorkloadSync {
  /** In case a rollout's next step, or the workload's turn, comes with no event. */
  private static final Duration WHILE_ROLLING = Duration.ofSeconds(30);

  private final Services services;
  private final Caches caches;
  private final Context<InferenceTopology> context;
  private final InferenceTopology resource;
  private final Target target;
  private final Rollouts rollouts;
  private @Nullable Duration recheck;
  private @Nullable RuntimeException rejection;
  private boolean wrote;

  WorkloadSync(Services services, Context<InferenceTopology> context) {
    this.services = services;
    this.context = context;
    caches = services.caches();
    resource = context.getPrimaryResource();
    target = Caches.targetOf(resource).orElseThrow();
    rollouts = new Rollouts(services, context);
  }

  Result run() {
    SplitWorkload workload;
    try {
      workload = observe();
    } catch (Refusal refusal) {
      boolean mayLackCrd =
          refusal.reason() == Reason.TargetNotFound && target.kind() == TargetKind.LeaderWorkerSet;
      // With no workload, it must not keep a turn from the others.
      return new Result(
          new StatusBuilder(resource).refused(refusal.finding()).nodeTopologies(List.of()).build(),
          mayLackCrd ? Result.POLL : null);
    }
    InferenceTopologyStatus status = sync(workload).build();
    try {
      // A restart that an earlier spec began is finished, whatever became of this one.
      // But no pod is deleted to come back with values for another shape.
      if (isRolling(workload) && (wrote || !workload.hasOutgrownItsValues())) {
        recheck = requireNonNullElse(recheck, WHILE_ROLLING);
        rollouts.advance(workload.live());
      }
    } catch (RuntimeException e) {
      if (!Cluster.isStale(e)) {
        throw new Result.Failed(StatusBuilder.failed(resource, status, e), e);
      }
      recheck = Duration.ZERO;
    }
    if (rejection != null) {
      throw new Result.Failed(status, rejection);
    }
    return new Result(status, recheck);
  }

  private SplitWorkload observe() {
    caches.workloads().watch(target.kind(), context.eventSourceRetriever());
    if (!caches.workloads().isCached(target)) {
      recheck = Result.POLL;
    }
    SplitWorkload workload =
        new SplitWorkload(
            caches
                .workload(target)
                .orElseThrow(
                    () ->
                        new Refusal(
                            Reason.TargetNotFound,
                            "there is no "
                                + target
                                + " in namespace "
                                + target.namespace()
                                + "; create it, or re-create this resource with the right targetRef")));
    Claims.requireWinner(
        resource.getMetadata().getName(),
        claimants(caches, target),
        workload.record().resource(),
        target);
    return workload;
  }

  /**
   * The resources that compete for a workload. One that is being deleted has given up its claim.
   */
  static List<Claims.Claimant> claimants(Caches caches, Target target) {
    return caches.resourcesFor(target).stream()
        .filter(rival -> !rival.isMarkedForDeletion())
        .map(
            rival ->
                new Claims.Claimant(
                    rival.getMetadata().getName(), rival.getMetadata().getCreationTimestamp()))
        .toList();
  }

  private StatusBuilder sync(SplitWorkload workload) {
    Outcome outcome;
    try {
      outcome = plan(workload);
    } catch (Refusal refusal) {
      return refuse(workload, refusal.finding());
    }
    Workload live = workload.live();
    List<PodState> pods = observePods(live, outcome);
    Instant now = Instant.now();
    WorkloadDecision decision =
        WorkloadDecision.of(resource, workload, outcome, services.webhook().forMarkedPods(), now);
    if (decision.injected().why().reason() == Reason.AdmissionUnavailable
        && WorkloadDecision.dropsValues(resource, workload)) {
      return refuse(workload, decision.injected().why());
    }
    Settings settings = outcome.plan().settings();
    List<String> edited = Turns.editedSince(resource, settings);
    if (!edited.isEmpty()
        && decision.disturbs(workload, outcome, pods)
        && !resourceWasEdited(edited.get(0))) {
      Optional<String> waitOn = services.turns().ask(resource, edited);
      if (waitOn.isPresent()) {
        decision = decision.waitingOn(waitOn.get(), resource.getStatus().lastInjection());
        recheck = WHILE_ROLLING;
      }
    }
    StatusBuilder status =
        WorkloadStatus.of(resource, live, outcome, decision, pods, caches::node, now);
    if (decision.injected().holds()
        && resource.getSpec().mode() == InferenceTopologySpec.Mode.Apply) {
      status.nodeTopologies(
          workload.rendered()
              ? List.of()
              : uses(
                  settings,
                  edited,
                  WorkloadStatus.hasRestarted(outcome, pods) && decision.write() == null));
    }
    status = act(workload, decision.write(), decision.needsFinalizer(), status);
    if (decision.write() != null && wrote) {
      announce(live, outcome);
    }
    return status;
  }

  /**
   * Also the pods that are older than the mark for the wrapper, where no rollout will replace them.
   */
  private List<PodState> observePods(Workload live, Outcome outcome) {
    List<PodState> pods = new ArrayList<>(caches.podsOf(live));
    Set<String> templates = outcome.wanted().byTemplate().keySet();
    int expected = live.adapter().pods(live, templates);
    int replaced = live.adapter().podsToRestart(live, templates);
    if (resource.getSpec().mode() == InferenceTopologySpec.Mode.Apply
        && !outcome.plan().isLiteral()
        && replaced < expected
        && pods.size() < expected) {
      // They carry no label of Rankwire's, so the cache lacks them.
      services
          .cluster()
          .forEachPod(
              live,
              json -> {
                PodState pod = PodState.of(json);
                boolean stays =
                    replaced == 0
                        || (live.kind() == TargetKind.StatefulSet
                            && StatefulSets.index(live, pod) < StatefulSets.partition(live));
                if (stays
                    && pod.revision() == null
                    && !Containers.withGpus(PodTemplate.ofPod(json)).isEmpty()) {
                  pods.add(pod.with(PodReports.of(PodReports.State.WrapperMissing)));
                }
              });
    }
    return pods;
  }

  private StatusBuilder refuse(SplitWorkload workload, Finding why) {
    boolean drops = WorkloadDecision.dropsValues(resource, workload);
    StatusBuilder status =
        act(
            workload,
            drops ? workload.withoutValues() : null,
            WorkloadDecision.hasInjected(resource, workload),
            new StatusBuilder(resource).refused(why));
    if (drops && wrote) {
      services
          .events()
          .warning(
              resource,
              new Finding(
                  Reason.Restored,
                  "took the values out of "
                      + target
                      + ", since they were made for other GPUs or sizes; its new pods get no NICs chosen until this is mended: "
                      + why));
    }
    return status;
  }

  private boolean resourceWasEdited(String topology) {
    return Turns.useOf(resource, topology)
        .filter(use -> use.generation() != resource.getMetadata().getGeneration())
        .isPresent();
  }

  private List<NodeTopologyUse> uses(Settings settings, List<String> edited, boolean ready) {
    boolean granted = services.turns().isGranted(resource);
    return settings.nodeTopologies().entrySet().stream()
        .map(
            topology ->
                Pace.given(
                    Turns.useOf(resource, topology.getKey()).orElse(null),
                    topology.getKey(),
                    Turns.revisionOf(topology.getValue()),
                    resource.getMetadata().getGeneration(),
                    granted && edited.contains(topology.getKey()),
                    ready))
        .toList();
  }

  private Outcome plan(SplitWorkload workload) {
    Settings settings =
        caches.settings(
            resource.getMetadata().getName(), LargeTopologies.specOf(resource, services.cluster()));
    Outcome outcome =
        WorkloadInjection.forOperator(settings, workload, services.webhook().forTemplates());
    return WorkloadDecision.dependsOnPods(workload, outcome)
            && changesSomePod(workload.live(), settings)
        ? outcome.restartingPods(workload)
        : outcome;
  }

  /** Asks the API server, since the cache keeps too little of a report to plan from. */
  private boolean changesSomePod(Workload live, Settings next) {
    AtomicBoolean changes = new AtomicBoolean();
    services
        .cluster()
        .forEachPod(
            live,
            pod -> {
              PodState state = PodState.of(pod);
              // A pod of an older revision is to be replaced anyway.
              if (!changes.get()
                  && state.live()
                  && live.revision().equals(Optional.ofNullable(state.revision()))) {
                changes.set(
                    state.is(PodReports.State.WrapperMissing)
                        || WrappedPods.wouldChange(pod, next));
              }
            });
    return changes.get();
  }

  /** Returns {@code status}, or what stands in its place if the write is rejected. */
  private StatusBuilder act(
      SplitWorkload workload,
      @Nullable Workload edited,
      boolean needsFinalizer,
      StatusBuilder status) {
    // Before the patch, so that no deletion can leave an injection behind.
    if (needsFinalizer) {
      context.resourceOperations().addFinalizer(Names.FINALIZER);
    }
    Workload live = workload.live();
    Workload next =
        edited != null
            ? edited
            : FirstRelease.withSettings(resource, workload, services).orElse(live);
    try {
      if (!next.equals(live)) {
        if (!rollouts.write(live, next)) {
          recheck = Duration.ZERO;
        }
        wrote = true;
      }
    } catch (KubernetesClientException e) {
      if (Cluster.isStale(e)) {
        throw e;
      }
      rejection = e;
      return new StatusBuilder(resource).refused(Rollouts.writeFailed(target, e));
    }
    boolean stillNeeded =
        workload.hasProbe()
            && next.annotation(Names.SETTINGS).isEmpty()
            && next.templates().equals(live.templates());
    return stillNeeded ? status : status.appliedSpec(null);
  }

  private void announce(Workload live, Outcome outcome) {
    if (outcome.edit().restartsPods()) {
      services
          .events()
          .normal(
              resource,
              new Finding(
                  Reason.Injected,
                  "changed "
                      + Count.of(WorkloadDecision.changes(live, outcome).size(), "setting")
                      + " of "
                      + target
                      + ", which restarts "
                      + Count.of(WorkloadDecision.podsToRestart(live, outcome), "pod")));
    } else {
      services
          .events()
          .log(
              resource,
              new Finding(
                  Reason.Injected,
                  "updated the annotations of " + target + ", which restarts no pod"));
    }
  }

  private boolean isRolling(SplitWorkload workload) {
    Workload live = workload.live();
    boolean responsible =
        resource.getSpec().mode() == InferenceTopologySpec.Mode.Apply
            || workload.record().resource().equals(resource.getMetadata().getName());
    // The pods are asked too, since a template that lost the edit can leave a group half replaced.
    return Pause.isMarked(live)
        || (responsible
            && caches.workloads().isRolling(target)
            && (live.revision().isPresent() || !caches.podsOf(live).isEmpty()));
  }
}
