package dev.rankwire.admission;

import dev.rankwire.api.PodSelector;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.ClusterCache;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.eclipse.jetty.http.HttpStatus;

/** The webhook as the rest of the operator sees it. Every replica runs one. */
public final class Admission {
  /** Why there is no wrapper when the operator runs without this class. */
  public static final String TURNED_OFF =
      "the operator's admission webhook is off; install the chart with admission.enabled=true, or pass --admission-url to rankwire run, or apply the output of rankwire render";

  public static final String NO_IMAGE =
      "the operator does not know its own image; pass --image to rankwire run, or set RANKWIRE_IMAGE";

  /**
   * What it needs of the operator around it.
   *
   * @param namespaces empty for the whole cluster
   * @param image what the install container runs; empty when there is none
   * @param leading whether this replica is the one that writes
   * @param standingChanged told of each namespace, or of "" for all, in which a {@link Standing}
   *     may have changed
   */
  public record Host(
      Set<String> namespaces,
      String image,
      ClusterCache cache,
      BooleanSupplier leading,
      Consumer<String> standingChanged,
      MeterRegistry metrics) {
    boolean serves(String namespace) {
      return namespaces.isEmpty() || namespaces.contains(namespace);
    }
  }

  private final HttpsListener listener;
  private final Upkeep upkeep;
  private final PodAdmission pods;

  public Admission(Cluster cluster, AdmissionOptions options, Host host) {
    pods = new PodAdmission(cluster, host);
    Reports reports = new Reports(cluster.client(), host);
    listener = new HttpsListener(options.listen(), new Routes(this::admit, reports::receive));
    Upkeep kept = new Upkeep(cluster.client(), options, host, listener::use);
    upkeep = kept;
    Gauge.builder(
            "rankwire.admission.unavailable",
            () -> kept.standing() instanceof Standing.Unavailable ? 1 : 0)
        .description("1 while the webhook cannot be registered, or the API server cannot call it")
        .register(host.metrics());
  }

  /** Call once the caches are full. Throws {@link dev.rankwire.kube.ClusterUnavailable}. */
  public void start() {
    listener.start();
    upkeep.start();
  }

  /** Finishes the requests that have arrived. Call before the caches and the client stop. */
  public void stop() {
    upkeep.stop();
    listener.stop();
  }

  /** Whether this replica can serve: it listens, and has a certificate. */
  public boolean isReady() {
    return upkeep.reportAddress() != null;
  }

  /** For the pods of templates that a targetRef has marked. */
  public Standing forMarkedPods() {
    return upkeep.standing();
  }

  /** For a selector, which is registered once it is in the resource's status.appliedSpec. */
  public Standing forSelector(String namespace, String name, PodSelector selector) {
    Standing standing = upkeep.standing();
    Webhooks inForce = upkeep.inForce();
    return standing instanceof Standing.InForce && inForce != null
        ? inForce.standingOf(namespace, name, selector)
        : standing;
  }

  private String admit(Review review) {
    String address = upkeep.reportAddress();
    if (address == null) {
      throw new HttpFailure(HttpStatus.SERVICE_UNAVAILABLE_503, "this replica is starting");
    }
    return pods.reply(review, address);
  }
}
