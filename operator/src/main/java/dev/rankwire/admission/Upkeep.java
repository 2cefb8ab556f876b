package dev.rankwire.admission;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The thread that keeps the certificate and the configuration right, and knows if they work. */
final class Upkeep {
  /** A pass asks nothing of the API server while all is in order. */
  private static final Duration PASS = Duration.ofSeconds(1);

  /** Resources change in bursts, and every write makes the API servers load all the entries. */
  private static final Duration GATHER = Duration.ofMillis(100);

  /** A new install needs some seconds until its objects exist and its Service has an endpoint. */
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);

  private final AdmissionOptions options;
  private final Admission.Host host;
  private final NamedObject<Secret> secret;
  private final NamedObject<Service> service;
  private final NamedObject<MutatingWebhookConfiguration> configuration;
  private final Certificates certificates;
  private final Registration registration;
  private final Semaphore changes = new Semaphore(0);
  private final Thread thread = new Thread(this::run, "admission-upkeep");

  private volatile boolean stopped;
  private volatile @Nullable String reportAddress;
  private volatile @Nullable String fault;
  private @Nullable Instant failingSince;
  private @Nullable Webhooks wanted;
  private List<Object> wantedFor = List.of();

  Upkeep(
      KubernetesClient client,
      AdmissionOptions options,
      Admission.Host host,
      Consumer<SSLContext> server) {
    this.options = options;
    this.host = host;
    boolean outside = options.url() != null;
    secret =
        new NamedObject<>(
            client,
            named(new Secret(), options.namespace(), options.name()),
            outside,
            changes::release);
    service =
        new NamedObject<>(
            client,
            named(new Service(), options.namespace(), options.name()),
            false,
            changes::release);
    configuration =
        new NamedObject<>(
            client,
            named(new MutatingWebhookConfiguration(), null, options.configurationName()),
            outside,
            changes::release);
    certificates = new Certificates(secret, server);
    registration = new Registration(client, options, configuration);
  }

  private static <T extends HasMetadata> T named(
      T object, @Nullable String namespace, String name) {
    object.setMetadata(new ObjectMeta());
    object.getMetadata().setNamespace(namespace);
    object.getMetadata().setName(name);
    return object;
  }

  void start() {
    host.cache().onResourceChange(changes::release);
    thread.setDaemon(true);
    thread.start();
  }

  void stop() {
    stopped = true;
    thread.interrupt();
    Stream.of(secret, service, configuration).forEach(NamedObject::stop);
  }

  /** What a wrapper needs to report, as JSON; null until this replica has a certificate. */
  @Nullable String reportAddress() {
    return reportAddress;
  }

  @Nullable Webhooks inForce() {
    return registration.inForce();
  }

  Standing standing() {
    String why = fault;
    return why != null
        ? new Standing.Unavailable(why)
        : inForce() == null ? new Standing.Pending() : new Standing.InForce();
  }

  private void run() {
    try {
      while (!stopped) {
        Standing standing = standing();
        Webhooks inForce = inForce();
        attemptPass();
        Webhooks now = inForce();
        if (!standing.equals(standing())) {
          host.standingChanged().accept("");
        } else if (inForce != null && now != null) {
          now.namespacesChangedSince(inForce).forEach(host.standingChanged());
        }
        if (changes.tryAcquire(PASS.toMillis(), TimeUnit.MILLISECONDS)) {
          Thread.sleep(GATHER.toMillis());
          changes.drainPermits();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void attemptPass() throws InterruptedException {
    try {
      pass();
      if (fault != null) {
        LOG.info("the admission webhook works again");
      }
      fault = null;
      failingSince = null;
    } catch (GeneralSecurityException | IOException | URISyntaxException | RuntimeException e) {
      Instant now = Instant.now();
      if (failingSince == null) {
        failingSince = now;
      }
      // The first cause is kept: later ones differ in ports and times, and each would be a write.
      if (fault == null && !stopped && now.isAfter(failingSince.plus(PATIENCE))) {
        fault = "the admission webhook does not work: " + ClusterUnavailable.rootCause(e);
        LOG.warn(fault);
      }
    }
  }

  private void pass()
      throws GeneralSecurityException, IOException, URISyntaxException, InterruptedException {
    URI url = options.url();
    List<String> hosts;
    if (url == null) {
      // By address, since a pod on the host's network may not use the cluster's DNS.
      String address = service.get().getSpec().getClusterIP();
      url = new URI("https", null, address, options.listen().getPort(), null, null, null);
      hosts = List.of(options.name() + "." + options.namespace() + ".svc", address);
    } else {
      hosts = List.of(url.getHost().replaceAll("[\\[\\]]", ""));
    }
    String bundle = certificates.sync(hosts, Instant.now());
    reportAddress =
        Json.write(
            Json.object().put("url", url.resolve(Reports.PATH).toString()).put("ca", bundle));

    // Replicas of two versions would undo each other's entries, so only the leader writes them. But
    // while 0.1.0 still leads, someone must register the webhook before that replica goes.
    boolean leading = host.leading().getAsBoolean();
    if (leading || registration.isEmpty()) {
      Webhooks entries = wanted(bundle);
      registration.write(entries);
      if (leading) {
        registration.confirm(entries);
      }
    }
  }

  private Webhooks wanted(String bundle) {
    List<InferenceTopology> resources =
        host.cache().resources().stream()
            .filter(resource -> resource.getSpec().selector() != null)
            .toList();
    List<Object> inputs =
        List.of(
            bundle,
            resources.stream()
                .map(resource -> resource.getMetadata().getResourceVersion())
                .toList());
    if (wanted == null || !inputs.equals(wantedFor)) {
      wanted =
          Webhooks.of(
              options,
              bundle,
              host.namespaces(),
              resources.stream().flatMap(resource -> Selection.of(resource).stream()).toList());
      wantedFor = inputs;
    }
    return wanted;
  }
}
