package dev.rankwire.controller;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.JsonPatch;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.javaoperatorsdk.operator.api.config.LeaderElectionConfiguration;
import io.javaoperatorsdk.operator.api.config.LeaderElectionConfigurationBuilder;
import java.time.Duration;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The lease that lets one replica write. */
final class Leadership {
  private static final Logger LOG = LoggerFactory.getLogger(Leadership.class);

  private final String namespace;
  private final String name;
  private final String identity =
      requireNonNullElse(System.getenv("HOSTNAME"), "rankwire") + "_" + UUID.randomUUID();
  private volatile boolean leading;
  private volatile boolean stopping;

  Leadership(String namespace, String name) {
    this.namespace = namespace;
    this.name = name;
  }

  boolean isLeading() {
    return leading;
  }

  /** A leader that cannot renew ends 4 s before another may begin. */
  LeaderElectionConfiguration configuration() {
    return LeaderElectionConfigurationBuilder.aLeaderElectionConfiguration(name)
        .withLeaseNamespace(namespace)
        .withIdentity(identity)
        .withLeaseDuration(Duration.ofSeconds(14))
        .withRenewDeadline(Duration.ofSeconds(10))
        .withRetryPeriod(Duration.ofSeconds(2))
        .withLeaderCallbacks(new LeaderCallbacks(this::won, this::lost, leader -> {}))
        // The only way to turn off the SDK's own exit, which would block the shutdown hook for
        // ever.
        .buildForTest(false);
  }

  private void won() {
    leading = true;
    LOG.info("leading as {}", identity);
  }

  private void lost() {
    if (!stopping) {
      LOG.error(
          "lost the lease {}/{}; exiting, so that only the new leader writes", namespace, name);
      Runtime.getRuntime().halt(1);
    }
  }

  /**
   * Runs {@code stopWriting}, then frees the lease so that the next leader need not wait it out.
   */
  void handOver(Cluster cluster, Runnable stopWriting) {
    stopping = true;
    stopWriting.run();
    if (leading) {
      JsonPatch expire =
          new JsonPatch()
              .test("/spec/holderIdentity", identity)
              .add("/spec/leaseDurationSeconds", 1);
      try {
        expire.sendTo(cluster.client().leases().inNamespace(namespace).withName(name));
      } catch (KubernetesClientException e) {
        LOG.debug("the lease is left to expire", e);
      }
    }
  }
}
