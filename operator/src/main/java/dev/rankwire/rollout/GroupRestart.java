package dev.rankwire.rollout;

import dev.rankwire.target.Pause;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.target.StatefulSets;
import dev.rankwire.target.Workload;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which pods of a StatefulSet to delete so that its rollout finishes, a group at a time. Kubernetes
 * replaces one pod and waits for it to be Ready, which half a group never is.
 */
public final class GroupRestart {
  private final Workload set;
  private final List<PodState> pods;
  private final String updateRevision;
  private final @Nullable Revision revision;
  private final int groupSize;
  private final boolean paused;
  private final boolean anyTerminating;

  private record Group(int first, int size, List<PodState> live) {
    boolean isWhole() {
      return live.size() == size;
    }

    boolean isReady() {
      return isWhole() && live.stream().allMatch(PodState::ready);
    }
  }

  /** {@code set} has its status, and must not have been read before {@code allPods}. */
  public GroupRestart(Workload set, List<PodState> allPods) {
    this(set, allPods, 1);
  }

  /** {@code otherwise} is the group size if neither the template nor a pod carries an injection. */
  public GroupRestart(Workload set, List<PodState> allPods, int otherwise) {
    this.set = set;
    revision = set.revision().orElse(null);
    updateRevision = set.json().at("/status/updateRevision").asText();
    paused = Pause.replacedStrategy(set).isPresent();
    anyTerminating = !allPods.stream().allMatch(PodState::live);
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
            .orElse(otherwise);
  }

  public int groupSize() {
    return groupSize;
  }

  /** Whether a change of the template, anyone's, has still to reach some group of several pods. */
  public boolean isUnderWay() {
    return groupSize > 1
        && StatefulSets.parallel(set)
        && (paused || pods.stream().anyMatch(pod -> isStale(pod) || hasOtherInjection(pod)));
  }

  /** Whether a group has pods on two revisions, or may have once a missing pod is back. */
  public boolean hasSplitGroup() {
    return isUnderWay()
        && groups().stream()
            .anyMatch(
                group ->
                    group.live.stream().anyMatch(this::isStale)
                        && (hasNewPod(group) || !group.isWhole()));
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

  /** The pods to delete now, highest first. */
  public List<PodState> due() {
    if (!isObserved()) {
      return List.of();
    }
    if (!StatefulSets.parallel(set)) {
      return blockerOfOrderedSet();
    }
    // Kubernetes finishes groups of one by itself, unless unready pods have used up maxUnavailable.
    return isUnderWay() || StatefulSets.maxUnavailable(set).isPresent() ? dueInGroups() : List.of();
  }

  private List<PodState> dueInGroups() {
    List<Group> groups = groups();
    // Too few pods for an engine are never Ready, so Kubernetes waits on them for ever.
    boolean stuckOnPartialGroup =
        !groups.isEmpty()
            && groups.get(0).size < groupSize
            && !groups.get(0).isReady()
            && groups.get(0).isWhole()
            && groups.get(0).live.stream().noneMatch(this::isStale);
    if (stuckOnPartialGroup) {
      groups = groups.subList(1, groups.size());
    }
    List<Group> unready = groups.stream().filter(group -> !group.isReady()).toList();
    // Where Kubernetes goes on, a Ready group with old pods is about to go down, though these pods
    // may not show it yet.
    boolean kubernetesWaits = paused || stuckOnPartialGroup || budgetIsSpent(groups);
    List<Group> candidates =
        kubernetesWaits && !(stuckOnPartialGroup && unready.isEmpty()) ? unready : groups;
    List<Group> next =
        candidates.stream().filter(group -> !isDone(group)).limit(groupsAtOnce()).toList();
    // Restarting every unready group would turn a bad revision into a full outage.
    boolean mayBegin =
        !StatefulSets.onDelete(set)
            && unready.stream()
                .allMatch(other -> next.contains(other) || (other.isWhole() && !hasNewPod(other)));

    List<PodState> due = new ArrayList<>();
    for (Group group : groups) {
      boolean itsTurn = mayBegin && next.contains(group);
      if (group.isReady() ? itsTurn && stuckOnPartialGroup : itsTurn || hasNewPod(group)) {
        due.addAll(replaceable(group.live));
      }
    }
    return due;
  }

  private int groupsAtOnce() {
    return Math.max(1, StatefulSets.maxUnavailable(set).orElse(1) / groupSize);
  }

  private boolean budgetIsSpent(List<Group> groups) {
    long unavailable =
        groups.stream()
            .mapToLong(group -> group.size - group.live.stream().filter(PodState::ready).count())
            .sum();
    return unavailable >= StatefulSets.maxUnavailable(set).orElse(Integer.MAX_VALUE);
  }

  /**
   * Under OrderedReady, Kubernetes replaces no pod while one is not Ready, even if that one is old.
   */
  private List<PodState> blockerOfOrderedSet() {
    List<PodState> unready = pods.stream().filter(pod -> !pod.ready()).toList();
    return unready.isEmpty()
            || anyTerminating
            || StatefulSets.onDelete(set)
            || !unready.stream().allMatch(this::isStale)
        ? List.of()
        : replaceable(List.of(unready.get(unready.size() - 1)));
  }

  /**
   * All the pods of another injection, if none of them serves: then there is no outage to avoid.
   */
  public List<PodState> allIfNoneServes() {
    List<PodState> behind = pods.stream().filter(this::hasOtherInjection).toList();
    return isUnderWay() && isObserved() && behind.stream().noneMatch(PodState::ready)
        ? replaceable(behind)
        : List.of();
  }

  /** Those of these pods that can go out of turn, since they are old and do not serve. */
  public List<PodState> outOfTurn(Predicate<PodState> useless) {
    return isObserved()
        ? replaceable(pods.stream().filter(pod -> !pod.ready() && useless.test(pod)).toList())
        : List.of();
  }

  /** Up to the first that would come back on the old revision, as all below it then would. */
  private List<PodState> replaceable(List<PodState> highestFirst) {
    return highestFirst.stream()
        .filter(this::isStale)
        .takeWhile(pod -> !wouldReturnStale(pod))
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
    for (int first = Math.floorDiv(set.replicas() - 1, groupSize) * groupSize;
        first >= StatefulSets.partition(set);
        first -= groupSize) {
      groups.add(
          new Group(
              first,
              Math.min(groupSize, set.replicas() - first),
              members.getOrDefault(first / groupSize, List.of())));
    }
    return groups;
  }

  private boolean isDone(Group group) {
    return group.isReady() && group.live.stream().noneMatch(this::isStale);
  }

  private boolean hasOtherInjection(PodState pod) {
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
