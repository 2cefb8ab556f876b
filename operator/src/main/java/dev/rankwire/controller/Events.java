package dev.rankwire.controller;

import dev.rankwire.Finding;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.Cluster;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventSource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Instant;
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
    ObjectMeta own = new ObjectMeta();
    own.setNamespace(metadata.getNamespace());
    own.setGenerateName(Names.FIELD_MANAGER + "-");
    Event event = new Event();
    event.setMetadata(own);
    event.setInvolvedObject(
        new ObjectReference(
            about.getApiVersion(),
            null,
            about.getKind(),
            metadata.getName(),
            metadata.getNamespace(),
            null,
            metadata.getUid()));
    event.setSource(new EventSource(Names.FIELD_MANAGER, null));
    event.setType(type);
    event.setReason(what.reason().name());
    event.setMessage(Finding.bounded(what.message()));
    event.setFirstTimestamp(now);
    event.setLastTimestamp(now);
    event.setCount(1);
    try {
      cluster.client().resource(event).create();
    } catch (KubernetesClientException e) {
      // A namespace that is being deleted takes none, and that must not hold up the deletion.
      LOG.debug("no event for {}", subject(about), e);
    }
  }
}
