package dev.rankwire.admission;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.Names;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.Map;

/**
 * Finds out which version of the configuration the API server really uses. It loads a new one some
 * time after storing it, and a firewall may keep it from the webhook altogether.
 *
 * <p>The configuration has an entry for Leases with a label that no real one has, and that entry's
 * path ends in the configuration's digest. The operator creates such a Lease as a dry run, and the
 * webhook writes the digest into it.
 */
final class LoadCheck {
  static final String PATH = "/check/";
  static final String ASKED = Names.PREFIX + "admission-check";

  private static final String LOADED = Names.PREFIX + "admission-loaded";

  private LoadCheck() {}

  /** Empty when the API server has no such entry. Throws when it cannot call the webhook. */
  static String loadedDigest(KubernetesClient client, AdmissionOptions options) {
    Lease lease = new Lease();
    lease.setMetadata(new ObjectMeta());
    lease.getMetadata().setNamespace(options.namespace());
    lease.getMetadata().setName(options.name() + "-admission-check");
    lease.getMetadata().setLabels(Map.of(ASKED, options.name()));
    return client
        .resource(lease)
        .dryRun()
        .create()
        .getMetadata()
        .getLabels()
        .getOrDefault(LOADED, "");
  }

  /** The webhook's side. */
  static Mutation withDigest(ObjectNode lease, String digest) {
    ObjectNode result = lease.deepCopy();
    result.withObjectProperty("metadata").withObjectProperty("labels").put(LOADED, digest);
    return Mutation.to(result);
  }
}
