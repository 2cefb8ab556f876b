package dev.rankwire.rollout;

import dev.rankwire.target.Pause;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.target.StatefulSets;
import dev.rankwire.target.Workload;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which pods to delete so that a group restarts as one. Kubernetes replaces one pod and waits for
 * it to be Ready, which half a group never is.
 */
public final class GroupRestart {
  private final Workload set;
  private final List<PodState> pods;
  private final String updateRevision;
  private final @Nullable Revision revision;
  private final int groupSize;
  private final boolean paused;

  private record Group(int size, List<PodState> live) {
    boolean isWhole() {
      return live.size() == size;
    }

    boolean isReady() {
      return isWhole() && live.stream().allMatch(PodState::ready);
    }
  }

  /** {@code set} has its status, and must not have been read before {@code allPods}. */
  public GroupRestart(Workload set, List<PodState> allPods) {
    this.set = set;
    revision = set.revision().orElse(null);
    updateRevision = set.json().at("/status/updateRevision").asText();
    paused = Pause.replacedStrategy(set).isPresent();
    int partition = StatefulSets.partition(set);
    pods =
        allPods.stream()
            .filter(pod -> pod.live() && index(pod) >= partition && index(pod) < set.replicas())
            .sorted(Comparator.comparingInt(this::index).reversed())
            .toList();
    groupSize =
        Stream.concat(
                Stream.ofNullable(revision),
                pods.stream().flatMap(pod -> Stream.ofNullable(pod.revision())))
            .findFirst()
            .map(Revision::groupSize)
            .orElse(1);
  }

  public int groupSize() {
    return groupSize;
  }

  /**
   * Whether a change of the injection has still to reach some group. Other rollouts are the user's
   * own.
   */
  public boolean isUnderWay() {
    return groupSize > 1
        && StatefulSets.parallel(set)
        && (paused || pods.stream().anyMatch(this::lacksInjectionChange));
  }

  /** Whether a rollout has left the highest group behind, which a new template would take down. */
  public boolean needsPauseBeforeEdit() {
    List<Group> groups = groups();
    boolean rolling =
        !updateRevision.equals(set.json().at("/status/currentRevision").asText())
            || pods.stream().anyMatch(this::isStale);
    return rolling
        && !paused
        && !StatefulSets.onDelete(set)
        // OnDelete knows no partition, so a pause would let the new revision past it.
        && StatefulSets.partition(set) == 0
        && groups.size() > 1
        && isDone(groups.get(0))
        && !groups.stream().allMatch(this::isDone);
  }

  /** Whether Kubernetes can go on without taking a second group down. */
  public boolean mayLiftPause() {
    return !paused
        || (isObserved()
            && (groups().stream().allMatch(Group::isReady)
                || pods.stream().noneMatch(this::isStale)));
  }

  private boolean isDone(Group group) {
    return group.isReady() && group.live.stream().noneMatch(this::isStale);
  }

  /** The pods to delete now, highest first. */
  public List<PodState> due() {
    if (!isUnderWay() || !isObserved()) {
      return List.of();
    }
    List<Group> unready = groups().stream().filter(group -> !group.isReady()).toList();
    // A Ready group with old pods is about to go down, though these pods may not show it yet.
    Optional<Group> next =
        (paused ? unready : groups()).stream().filter(group -> !isDone(group)).findFirst();
    List<PodState> due = new ArrayList<>();
    for (Group group : unready) {
      // Restarting every unready group would turn a bad revision into a full outage.
      boolean itsTurn =
          !StatefulSets.onDelete(set)
              && next.filter(group::equals).isPresent()
              && unready.stream().skip(1).allMatch(other -> other.isWhole() && !hasNewPod(other));
      if (hasNewPod(group) || itsTurn) {
        due.addAll(replaceable(group.live));
      }
    }
    return due;
  }

  /**
   * All the pods that lack that change, if none of them serves: then there is no outage to avoid.
   */
  public List<PodState> allIfNoneServes() {
    List<PodState> behind = pods.stream().filter(this::lacksInjectionChange).toList();
    return isUnderWay() && isObserved() && behind.stream().noneMatch(PodState::ready)
        ? replaceable(behind)
        : List.of();
  }

  /** Up to the first that would come back on the old revision, as all below it then would. */
  private List<PodState> replaceable(List<PodState> highestFirst) {
    return highestFirst.stream()
        .filter(this::isStale)
        .takeWhile(pod -> !wouldReturnStale(pod))
        .toList();
  }

  /**
   * After a restore, the pods whose engine would never start. Kubernetes may wait on them for ever.
   */
  public List<PodState> stuckInWrapper() {
    return pods.stream()
        .filter(
            pod ->
                pod.is(PodReports.State.Refused)
                    && lacksInjectionChange(pod)
                    && !wouldReturnStale(pod))
        .toList();
  }

  /** Whether the StatefulSet controller has seen the present template. */
  public boolean isObserved() {
    return set.json().at("/status/observedGeneration").asLong()
            == set.metadata().path("generation").asLong()
        && !set.metadata().has("deletionTimestamp");
  }

  /** Those wholly at or above the partition, highest first. */
  private List<Group> groups() {
    Map<Integer, List<PodState>> members =
        pods.stream().collect(Collectors.groupingBy(pod -> index(pod) / groupSize));
    List<Group> groups = new ArrayList<>();
    for (int first = (set.replicas() - 1) / groupSize * groupSize;
        first >= StatefulSets.partition(set);
        first -= groupSize) {
      groups.add(
          new Group(
              Math.min(groupSize, set.replicas() - first),
              members.getOrDefault(first / groupSize, List.of())));
    }
    return groups;
  }

  private boolean lacksInjectionChange(PodState pod) {
    return !Objects.equals(pod.revision(), revision);
  }

  private boolean hasNewPod(Group group) {
    return group.live.stream().anyMatch(pod -> !isStale(pod));
  }

  private boolean isStale(PodState pod) {
    return !pod.controllerRevision().equals(updateRevision);
  }

  /**
   * Without a rollingUpdate block, a pod below {@code currentReplicas} is made from the old
   * revision. An unscheduled pod goes at once, before that count drops, so deleting it would never
   * end.
   */
  private boolean wouldReturnStale(PodState pod) {
    return !paused
        && StatefulSets.lacksRollingUpdateBlock(set)
        && pod.node().isEmpty()
        && index(pod) < set.json().at("/status/currentReplicas").asInt()
        && !updateRevision.equals(set.json().at("/status/currentRevision").asText());
  }

  private int index(PodState pod) {
    return StatefulSets.index(set, pod);
  }
}
