package dev.rankwire.admission;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the entries into the webhook configuration, and sees them take effect. The chart leaves
 * that field out, so that Helm, Argo CD and kubectl leave it alone.
 */
final class Registration {
  private static final Duration RECHECK = Duration.ofSeconds(30);
  private static final Duration LOAD_POLL = Duration.ofMillis(100);
  private static final int LOAD_POLLS = 50;

  /** The check reaches one API server. The others got the same change at the same moment. */
  private static final Duration OTHER_API_SERVERS = Duration.ofMillis(500);

  private static final Logger LOG = LoggerFactory.getLogger(Registration.class);

  private final KubernetesClient client;
  private final AdmissionOptions options;
  private final NamedObject<MutatingWebhookConfiguration> configuration;
  private volatile @Nullable Webhooks inForce;
  private Instant nextCheck = Instant.MIN;

  Registration(
      KubernetesClient client,
      AdmissionOptions options,
      NamedObject<MutatingWebhookConfiguration> configuration) {
    this.client = client;
    this.options = options;
    this.configuration = configuration;
  }

  /** The entries that the API server was last seen to use. */
  @Nullable Webhooks inForce() {
    return inForce;
  }

  boolean isEmpty() {
    return configuration.get().getWebhooks().isEmpty();
  }

  void write(Webhooks wanted) {
    MutatingWebhookConfiguration read = configuration.get();
    if (!read.getWebhooks().equals(wanted.entries())) {
      nextCheck = Instant.MIN;
      ObjectNode fields = Json.object();
      fields.set("webhooks", Json.mapper().valueToTree(wanted.entries()));
      configuration.patch(read, fields);
      LOG.info("wrote {}, for {} selectors", configuration, wanted.selectors().size());
    }
  }

  /** Returns once the API server uses these entries, and throws if it does not. */
  void confirm(Webhooks wanted) throws InterruptedException {
    Webhooks before = inForce;
    boolean known = before != null && before.digest().equals(wanted.digest());
    if (!known || Instant.now().isAfter(nextCheck)) {
      awaitLoaded(wanted.digest());
      nextCheck = Instant.now().plus(RECHECK);
    }
    if (!known) {
      Thread.sleep(OTHER_API_SERVERS.toMillis());
    }
    inForce = wanted;
  }

  private void awaitLoaded(String digest) throws InterruptedException {
    for (int poll = 0; poll < LOAD_POLLS; poll++) {
      try {
        if (LoadCheck.loadedDigest(client, options).equals(digest)) {
          return;
        }
      } catch (KubernetesClientException e) {
        String cause = e.getStatus() == null ? "" : String.valueOf(e.getStatus().getMessage());
        if (!cause.contains("failed calling webhook")) {
          throw e;
        }
        throw new ClusterUnavailable(
            "the API server cannot call it; let the control plane reach the operator's port "
                + options.listen().getPort()
                + " through any firewall or NetworkPolicy. It says: "
                + cause);
      }
      Thread.sleep(LOAD_POLL.toMillis());
    }
    throw new ClusterUnavailable(
        "the API server does not use "
            + configuration
            + " as written; see that its MutatingAdmissionWebhook plugin is on, and that nothing else edits that object");
  }
}
