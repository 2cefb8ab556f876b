package dev.rankwire.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Kubelet;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Space;
import dev.rankwire.support.TestCluster;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Rollouts where the StatefulSet controller heeds maxUnavailable, as it does by default in some
 * versions.
 */
class MaxUnavailableIT {
  private static TestCluster cluster;
  private static OperatorProcess operator;
  private final Space space = new Space(cluster);

  @BeforeAll
  static void start() {
    cluster = new TestCluster(TestCluster.MAX_UNAVAILABLE);
    operator = OperatorProcess.start(cluster);
  }

  @AfterAll
  static void stop() {
    operator.close();
    cluster.close();
  }

  /** With {@code serving} false, the pods cannot become Ready until they are injected. */
  @ParameterizedTest
  @CsvSource({
    "Parallel, 1, 1, false, ",
    "OrderedReady, 1, 1, false, ",
    "Parallel, 2, 1, false, ",
    "Parallel, 2, 1, true, 1",
    "Parallel, 2, 4, true, 2"
  })
  void theInjectionReachesEveryPodWithinTheBudget(
      String policy, int groupSize, int maxUnavailable, boolean serving, Integer mostGroupsDown) {
    ObjectNode set = Fixtures.statefulSet("a", 3 * groupSize, 8);
    set.withObject("/spec")
        .put("podManagementPolicy", policy)
        .withObject("/updateStrategy/rollingUpdate")
        .put("maxUnavailable", maxUnavailable);
    try (Kubelet kubelet = new Kubelet(space, "a", groupSize)) {
      kubelet.startOnly(pod -> serving || pod.toString().contains("RANKWIRE_NICS"));
      space.apply(set);
      Eventually.holds(
          () ->
              assertThat(
                      space
                          .statefulSet("a")
                          .at(serving ? "/status/readyReplicas" : "/status/replicas")
                          .asInt())
                  .isEqualTo(policy.equals("Parallel") ? 3 * groupSize : 1));
      kubelet.resetCounts();

      space.apply(Fixtures.resource("a", 8 * groupSize));
      space.await("a", "RolledOut", Reason.RolledOut);
      assertThat(kubelet.restarts()).allMatch(restarts -> restarts <= 1);
      if (serving) {
        assertThat(kubelet.mostGroupsDown()).isEqualTo(mostGroupsDown);
      }
    }
  }
}
