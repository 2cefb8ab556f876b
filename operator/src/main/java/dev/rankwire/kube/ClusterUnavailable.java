package dev.rankwire.kube;

import io.fabric8.kubernetes.client.KubernetesClientException;

/** The cluster cannot be used, for a reason that fits one line. */
public final class ClusterUnavailable extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public ClusterUnavailable(String message) {
    super(message);
  }

  /** The API server's own words if it answered, else the innermost failure. */
  public static String rootCause(Throwable failure) {
    Throwable cause = failure;
    while (cause.getCause() != null
        && !(cause instanceof KubernetesClientException refused && refused.getStatus() != null)) {
      cause = cause.getCause();
    }
    String message =
        cause instanceof KubernetesClientException refused && refused.getStatus() != null
            ? refused.getStatus().getMessage()
            : cause.getMessage();
    return message == null
        ? cause.getClass().getSimpleName()
        : message.lines().findFirst().orElse("");
  }
}
