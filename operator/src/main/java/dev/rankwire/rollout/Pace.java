package dev.rankwire.rollout;

import dev.rankwire.api.InferenceTopologyStatus.NodeTopologyUse;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How far an edit of one NodeTopology has reached the workloads that use it. One workload goes
 * first and must become Ready, so that a mistake stops there.
 *
 * @param revision a digest of the NodeTopology's hardware as it is now
 * @param percent how many of the workloads may restart at once after the first
 * @param users by "namespace/name" of the resource
 */
public record Pace(String revision, int percent, SortedMap<String, NodeTopologyUse> users) {
  public static final int DEFAULT_PERCENT = 10;

  /** How many more workloads may begin to restart now. */
  public int freeTurns() {
    if (percent >= 100) {
      return users.size();
    }
    boolean proven =
        users.values().stream()
            .anyMatch(use -> isCurrent(use) && use.state() == NodeTopologyUse.State.Restarted);
    return Math.max(
        0, (proven ? Math.max(1, users.size() * percent / 100) : 1) - restarting().size());
  }

  /** One that an earlier edit has left restarting is down already, so an undo goes to it first. */
  public boolean mayRestart(String user) {
    NodeTopologyUse use = users.get(user);
    return use == null
        || isCurrent(use)
        || use.state() == NodeTopologyUse.State.Restarting
        || freeTurns() > 0;
  }

  public List<String> restarting() {
    return named(use -> use.state() == NodeTopologyUse.State.Restarting);
  }

  /** Those that do not have this revision yet. */
  public List<String> behind() {
    return named(use -> !isCurrent(use));
  }

  /** How many have this revision, and are past any restart. */
  public int updated() {
    return named(use -> isCurrent(use) && use.state() != NodeTopologyUse.State.Restarting).size();
  }

  private boolean isCurrent(NodeTopologyUse use) {
    return use.revision().equals(revision);
  }

  private List<String> named(Predicate<NodeTopologyUse> test) {
    return users.entrySet().stream()
        .filter(user -> test.test(user.getValue()))
        .map(Map.Entry::getKey)
        .toList();
  }

  /**
   * A workload's standing once it has been given a revision.
   *
   * @param tookTurn whether that has just restarted pods that were serving
   * @param ready whether the pods that Kubernetes replaces are all new and Ready
   */
  public static NodeTopologyUse given(
      @Nullable NodeTopologyUse earlier,
      String name,
      String revision,
      long generation,
      boolean tookTurn,
      boolean ready) {
    NodeTopologyUse.State state;
    if (tookTurn) {
      state = NodeTopologyUse.State.Restarting;
    } else if (earlier != null && earlier.state() == NodeTopologyUse.State.Restarting) {
      state = ready ? NodeTopologyUse.State.Restarted : NodeTopologyUse.State.Restarting;
    } else {
      state =
          earlier != null && earlier.revision().equals(revision)
              ? earlier.state()
              : NodeTopologyUse.State.NoRestart;
    }
    return new NodeTopologyUse(name, revision, generation, state);
  }
}
