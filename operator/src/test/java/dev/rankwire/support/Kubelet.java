package dev.rankwire.support;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Json;
import dev.rankwire.target.PodState;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * Stands in for the scheduler and the kubelets of one namespace. As with a real engine, a pod that
 * has a probe is Ready only while its whole group is live on one revision.
 *
 * <p>Only this class brings a group back, and it counts the groups that are down first, so {@link
 * #mostGroupsDown} misses no peak.
 */
public final class Kubelet implements AutoCloseable {
  /** Rounds that a whole group takes to start, in which a hasty operator would show itself. */
  private static final int START_ROUNDS = 3;

  private final Space space;
  private final Requests requests;
  private final String set;
  private final int groupSize;
  private final Map<String, Set<String>> uids = new TreeMap<>();
  private final Map<List<String>, Integer> roundsWhole = new HashMap<>();
  private final CompletableFuture<Void> running;
  private volatile boolean closed;
  private volatile Predicate<JsonNode> mayStart = pod -> true;
  private int mostGroupsDown;
  private String worstMoment = "";

  /** Groups are those of the StatefulSet {@code set}; any other pod is a group by itself. */
  public Kubelet(Space space, String set, int groupSize) {
    this.space = space;
    this.set = set;
    this.groupSize = groupSize;
    requests = new Requests(space.cluster);
    running =
        CompletableFuture.runAsync(
            () -> {
              while (!closed) {
                round();
                java.util.concurrent.locks.LockSupport.parkNanos(Duration.ofMillis(80).toNanos());
              }
            },
            task -> new Thread(task, "kubelet").start());
  }

  /** A group stays unready for as long as one of its pods fails this test. */
  public void startOnly(Predicate<JsonNode> pods) {
    mayStart = pods;
  }

  /** For steps during which its requests would fail. */
  public synchronized void whilePaused(Runnable steps) {
    steps.run();
  }

  /** Counts from the pods that there are now. */
  public synchronized void resetCounts() {
    uids.clear();
    mostGroupsDown = 0;
    round();
  }

  public synchronized int mostGroupsDown() {
    return mostGroupsDown;
  }

  /** The StatefulSet and its pods when the most groups were down, for a failure's message. */
  public synchronized String worstMoment() {
    return worstMoment;
  }

  /** How often each pod was replaced, by ordinal. */
  public synchronized List<Integer> restarts() {
    round();
    return uids.entrySet().stream()
        .sorted(Comparator.comparing(pod -> ordinal(pod.getKey())))
        .map(pod -> pod.getValue().size() - 1)
        .toList();
  }

  public static int ordinal(JsonNode pod) {
    return ordinal(Json.name(pod.path("metadata")));
  }

  private static int ordinal(String name) {
    return Integer.parseInt(name.substring(name.lastIndexOf('-') + 1));
  }

  private synchronized void round() {
    List<JsonNode> pods = space.list(Pod.class);
    JsonNode owner = space.statefulSet(set);
    int start = owner.at("/spec/ordinals/start").asInt();
    Map<Integer, List<JsonNode>> groups = new HashMap<>();
    for (JsonNode pod : pods) {
      uids.computeIfAbsent(Json.name(pod.path("metadata")), name -> new HashSet<>()).add(uid(pod));
      if (!state(pod).live()) {
        continue;
      }
      if (state(pod).node().isEmpty()) {
        bind(pod);
      } else if (!pod.at("/spec/containers/0").has("readinessProbe")) {
        setReady(pod, true);
      } else {
        groups
            .computeIfAbsent((ordinal(pod) - start) / groupSize, unused -> new ArrayList<>())
            .add(pod);
      }
    }
    long serving =
        groups.values().stream()
            .filter(group -> isWhole(group) && group.stream().allMatch(pod -> state(pod).ready()))
            .count();
    int down = owner.at("/spec/replicas").asInt() / groupSize - (int) serving;
    if (down > mostGroupsDown) {
      mostGroupsDown = down;
      worstMoment =
          Instant.now()
              + " "
              + owner.at("/spec/updateStrategy")
              + " "
              + owner.at("/status")
              + " "
              + pods.stream()
                  .map(Kubelet::state)
                  .map(
                      pod ->
                          List.of(
                              pod.name(),
                              pod.controllerRevision(),
                              pod.live() ? "live" : "ending",
                              pod.ready() ? "ready" : "unready"))
                  .toList();
    }
    groups.values().forEach(this::run);
    if (hasSeenDeletions(owner, pods)) {
      pods.stream().filter(pod -> !state(pod).live()).forEach(this::remove);
    }
  }

  /** A real pod takes longer to end than the StatefulSet controller takes to count it out. */
  private static boolean hasSeenDeletions(JsonNode set, List<JsonNode> pods) {
    return set.at("/status/currentReplicas").asInt()
        <= pods.stream()
            .map(Kubelet::state)
            .filter(
                pod ->
                    pod.live()
                        && pod.controllerRevision()
                            .equals(set.at("/status/currentRevision").asText()))
            .count();
  }

  private boolean isWhole(List<JsonNode> group) {
    return group.size() == groupSize
        && group.stream().map(pod -> state(pod).controllerRevision()).distinct().count() == 1;
  }

  private void run(List<JsonNode> group) {
    boolean ready =
        isWhole(group)
            && (group.stream().anyMatch(pod -> state(pod).ready())
                || (group.stream().allMatch(mayStart)
                    && roundsWhole.merge(group.stream().map(Kubelet::uid).toList(), 1, Integer::sum)
                        > START_ROUNDS));
    group.forEach(pod -> setReady(pod, ready));
  }

  // These requests name the pod's UID, and it is no fault when that pod has gone meanwhile.

  private void bind(JsonNode pod) {
    requests.send(
        "POST",
        path(pod) + "/binding",
        Requests.JSON,
        Map.of(
            "metadata",
            Map.of("name", state(pod).name(), "uid", uid(pod)),
            "target",
            Map.of("name", "node")));
  }

  private void setReady(JsonNode pod, boolean ready) {
    if (state(pod).ready() != ready) {
      requests.send(
          "PATCH",
          path(pod) + "/status",
          Requests.MERGE,
          Map.of(
              "metadata", Map.of("uid", uid(pod)),
              "status",
                  Map.of(
                      "phase",
                      "Running",
                      "conditions",
                      List.of(
                          Map.of(
                              "type",
                              "Ready",
                              "status",
                              ready ? "True" : "False",
                              "lastTransitionTime",
                              "2020-01-01T00:00:00Z")))));
    }
  }

  private void remove(JsonNode pod) {
    requests.send(
        "DELETE",
        path(pod),
        Requests.JSON,
        Map.of("gracePeriodSeconds", 0, "preconditions", Map.of("uid", uid(pod))));
  }

  private String path(JsonNode pod) {
    return Requests.path(Pod.class, space.name, state(pod).name());
  }

  private static PodState state(JsonNode pod) {
    return PodState.of((ObjectNode) pod);
  }

  private static String uid(JsonNode pod) {
    return pod.at("/metadata/uid").asText();
  }

  @Override
  public void close() {
    closed = true;
    running.join();
  }
}
