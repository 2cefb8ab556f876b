package dev.rankwire.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.Cluster;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says what happened, as one line of the log and as a Kubernetes event. */
final class Events {
  private static final Logger LOG = LoggerFactory.getLogger(Events.class);

  private final Cluster cluster;

  Events(Cluster cluster) {
    this.cluster = cluster;
  }

  void normal(HasMetadata about, Finding what) {
    log(about, what);
    record(about, "Normal", what);
  }

  void warning(HasMetadata about, Finding what) {
    LOG.warn("{}: {}", subject(about), what);
    record(about, "Warning", what);
  }

  /** For a change too frequent to be worth an event. */
  void log(HasMetadata about, Finding what) {
    LOG.info("{}: {}", subject(about), what);
  }

  private static String subject(HasMetadata about) {
    ObjectMeta metadata = about.getMetadata();
    return about.getKind()
        + " "
        + (metadata.getNamespace() == null ? "" : metadata.getNamespace() + "/")
        + metadata.getName();
  }

  private void record(HasMetadata about, String type, Finding what) {
    ObjectMeta metadata = about.getMetadata();
    // Events about cluster-scoped objects would need rights in the default namespace.
    if (metadata.getNamespace() == null) {
      return;
    }
    String now = Conditions.timestamp(Instant.now());
    ObjectNode event = Json.object().put("apiVersion", "v1").put("kind", "Event");
    event
        .putObject("metadata")
        .put(
            "name",
            Names.FIELD_MANAGER
                + "."
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()));
    event
        .putObject("involvedObject")
        .put("apiVersion", about.getApiVersion())
        .put("kind", about.getKind())
        .put("namespace", metadata.getNamespace())
        .put("name", metadata.getName())
        .put("uid", metadata.getUid());
    event.putObject("source").put("component", Names.FIELD_MANAGER);
    event
        .put("type", type)
        .put("reason", what.reason().name())
        .put("message", Finding.bounded(what.message()));
    event.put("firstTimestamp", now).put("lastTimestamp", now).put("count", 1);
    try {
      cluster.create("api/v1/namespaces/" + metadata.getNamespace() + "/events", event);
    } catch (KubernetesClientException e) {
      // A namespace that is being deleted takes none, and that must not hold up the deletion.
      LOG.debug("no event for {}", subject(about), e);
    }
  }
}
