package dev.rankwire.admission;

import java.net.InetSocketAddress;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * Where the webhook listens, and the objects that register it.
 *
 * @param namespace that of the Secret and the Service
 * @param name the Secret's and the Service's
 * @param listen in a cluster, the Service has the same port
 * @param url how the API server and the pods reach this process; null to use the Service
 */
public record AdmissionOptions(
    String namespace, String name, InetSocketAddress listen, @Nullable URI url) {
  public static final String DEFAULT_NAMESPACE = "rankwire-system";
  public static final String DEFAULT_NAME = "rankwire";
  public static final int DEFAULT_PORT = 9443;

  /** Webhooks are called in the order of these names, and this one must see what others add. */
  String configurationName() {
    return "zz-" + name;
  }
}
