package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.support.Balancer;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.FaultyProxy;
import dev.rankwire.support.Kubelet;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import dev.rankwire.support.TestCluster;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Random edits, deletions and crashes, while a proxy fails the operator's requests. {@code
 * -Dfault.steps} and {@code -Dfault.seed} choose the run; the seed fixes the steps, not their
 * timing.
 *
 * <p>One workload has a kubelet and serves. The user changes its template only while it is whole,
 * since Kubernetes itself takes a second group down for a change in mid-rollout. Its resource
 * changes at any time, so a second group that goes down is Rankwire's doing.
 */
class FaultIT {
  private static final int STEPS = Integer.getInteger("fault.steps", 100);
  private static final long SEED = Long.getLong("fault.seed", 1);
  private static final int STEPS_BETWEEN_CHECKS = 50;

  /** With its share of each hundred steps, so that a short run has every kind. */
  private enum Step {
    EditResource(36),
    EditWorkload(17),
    ChangeImage(10),
    Resize(12),
    ToggleResource(12),
    ToggleWorkload(10),
    KillOperator(1),
    KillWebhookReplica(1),
    RestartApiServer(1);

    final int share;

    Step(int share) {
      this.share = share;
    }
  }

  private final Random random = new Random(SEED);
  private final TestCluster cluster = new TestCluster();
  private final Replica leader = new Replica();
  private final Replica follower =
      new Replica("--leader-elect", "--lease-namespace=rankwire-system");
  private final Map<Step, Integer> taken = new EnumMap<>(Step.class);
  private final StaleMaps staleMaps = new StaleMaps(cluster);
  private final List<String> sinceLastCheck = new ArrayList<>();
  private FaultyProxy proxy;
  private Balancer service;
  private Kubelet kubelet;
  private FaultedPair serving;
  private List<FaultedPair> pairs;
  private int passed;

  @AfterEach
  void stop() throws Exception {
    System.out.printf(
        "seed %d: %d steps passed, of %s; requests %s; %s%n",
        SEED, passed, taken, proxy.counts(), staleMaps);
    try (cluster;
        staleMaps;
        AutoCloseable faults = proxy;
        AutoCloseable balancer = service;
        AutoCloseable pods = kubelet) {
      leader.process.kill();
      follower.process.kill();
    }
  }

  @Test
  void convergesWithOneGroupDownAndNoStaleMap() throws Exception {
    setUp();
    List<Step> deck = new ArrayList<>();
    for (int count = 1; count <= STEPS; count++) {
      if (deck.isEmpty()) {
        for (Step step : Step.values()) {
          deck.addAll(Collections.nCopies(step.share, step));
        }
        Collections.shuffle(deck, random);
      }
      if (count % STEPS_BETWEEN_CHECKS == 1) {
        // Kubernetes finishes no rollout of groups by itself, so this one needs its resource.
        if (!serving.hasResource) {
          serving.toggleResource();
          awaitConvergence();
        }
        take(random.nextBoolean() ? Step.Resize : Step.ChangeImage, serving);
      } else {
        Step step = deck.remove(0);
        boolean mayBeServing = step == Step.EditResource || step == Step.ToggleResource;
        take(step, pairs.get(random.nextInt(pairs.size() - (mayBeServing ? 0 : 1))));
      }
      // Some steps land in the middle of a reconcile, and some after it.
      Thread.sleep(random.nextInt(100));
      keepRunningAndCheck();
      if (count % STEPS_BETWEEN_CHECKS == 0) {
        awaitConvergence();
        passed = count;
        sinceLastCheck.clear();
      }
    }
    pairs.stream().filter(pair -> !pair.hasWorkload).forEach(FaultedPair::toggleWorkload);
    pairs.stream().filter(pair -> !pair.hasResource).forEach(FaultedPair::toggleResource);
    awaitConvergence();
    pairs.forEach(FaultedPair::toggleResource);
    awaitConvergence();
  }

  private void setUp() throws Exception {
    proxy = new FaultyProxy(cluster, SEED);
    service = new Balancer(() -> List.of(leader.port, follower.port));
    // The follower never gets the Lease, so that no step waits for an election.
    cluster
        .kubectl(
            """
            apiVersion: coordination.k8s.io/v1
            kind: Lease
            metadata: {name: rankwire, namespace: rankwire-system}
            spec:
              holderIdentity: test
              leaseDurationSeconds: 15
              leaseTransitions: 0
              acquireTime: "2200-01-01T00:00:00.000000Z"
              renewTime: "2200-01-01T00:00:00.000000Z"
            """,
            "create",
            "-f",
            "-")
        .succeeded();
    keepRunningAndCheck();
    FaultedPair.Run run = new FaultedPair.Run(random, staleMaps, this::await);
    Space space = new Space(cluster);
    Space withKubelet = new Space(cluster);
    serving = new FaultedPair(run, withKubelet, statefulSet("serving", 6, 8), 2, false);
    pairs =
        List.of(
            new FaultedPair(run, space, statefulSet("groups", 2, 8), 2, false),
            new FaultedPair(run, space, statefulSet("per-pod", 1, 2), 1, false),
            new FaultedPair(run, space, deployment("single", 1, 8), 1, false),
            new FaultedPair(run, space, statefulSet("selected", 1, 8), 1, true),
            serving);
    Kubelet started = new Kubelet(withKubelet, serving.name, 2);
    awaitConvergence();
    started.resetCounts();
    kubelet = started;
  }

  private void take(Step step, FaultedPair pair) {
    taken.merge(step, 1, Integer::sum);
    if (pair.equals(serving) || step.share == 1) {
      sinceLastCheck.add(LocalTime.now(ZoneOffset.UTC) + " " + step);
    }
    switch (step) {
      case EditResource -> pair.editResource();
      case EditWorkload -> pair.editWorkload();
      case ChangeImage -> pair.changeImage();
      case Resize -> pair.resize();
      case ToggleResource -> pair.toggleResource();
      case ToggleWorkload -> pair.toggleWorkload();
      case KillOperator -> leader.process.kill();
      case KillWebhookReplica -> follower.process.kill();
      case RestartApiServer ->
          kubelet.whilePaused(
              () -> Shell.hack("cluster", "restart-apiserver", cluster.dir.toString()));
    }
  }

  private void keepRunningAndCheck() {
    leader.keepRunning();
    follower.keepRunning();
    staleMaps.assertNoneByRankwire();
    if (kubelet != null) {
      assertThat(kubelet.mostGroupsDown())
          .as("groups down at %s, after %s", kubelet.worstMoment(), sinceLastCheck)
          .isLessThanOrEqualTo(1);
    }
  }

  private void await(Runnable assertion) {
    Eventually.holds(
        () -> {
          leader.keepRunning();
          follower.keepRunning();
          assertion.run();
        });
    keepRunningAndCheck();
  }

  private void awaitConvergence() {
    pairs.forEach(FaultedPair::awaitConvergence);
    await(serving::assertEveryPodServesTheTemplate);
  }

  private final class Replica {
    final int port = OperatorProcess.freePort();
    final List<String> options;
    OperatorProcess process;

    Replica(String... options) {
      this.options = List.of(options);
    }

    /** As a kubelet would. The operator may end by itself only when it fails to start. */
    void keepRunning() {
      if (process != null && process.process.isAlive()) {
        return;
      }
      if (process != null
          && process.process.exitValue() != 128 + 9
          && process.log().contains("is watching")) {
        throw new IllegalStateException("the operator ended:\n" + process.log());
      }
      List<String> command =
          new ArrayList<>(
              Shell.rankwire(
                  "run",
                  "--kubeconfig=" + proxy.kubeconfig,
                  "--image=" + FaultedPair.IMAGE,
                  "--http-address=127.0.0.1",
                  "--admission-url=" + service.url(),
                  "--admission-port=" + port));
      command.addAll(options);
      process = new OperatorProcess(cluster, command);
    }
  }
}
