package dev.rankwire.kube;

import dev.rankwire.api.InferenceTopology;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.List;

/**
 * The namespaces to watch, by whether the operator may read them. Its Role goes with a deleted
 * namespace, and that must not keep it from the others.
 */
public record NamedNamespaces(Cluster cluster, List<String> watched, List<String> leftOut) {
  private static final Duration POLL = Duration.ofSeconds(5);

  /** When none can be read, none is left out, so that starting fails and names the cause. */
  public static NamedNamespaces check(Cluster cluster, List<String> names) {
    List<String> readable = names.stream().filter(name -> mayRead(cluster, name)).toList();
    List<String> watched = readable.isEmpty() ? names : readable;
    return new NamedNamespaces(
        cluster, watched, names.stream().filter(name -> !watched.contains(name)).toList());
  }

  /** Waits until one that was left out can be read, and returns it. */
  public String awaitNewlyReadable() throws InterruptedException {
    while (true) {
      Thread.sleep(POLL.toMillis());
      for (String name : leftOut) {
        if (mayRead(cluster, name)) {
          return name;
        }
      }
    }
  }

  private static boolean mayRead(Cluster cluster, String name) {
    try {
      cluster.requireListable(InferenceTopology.class, List.of(name));
      return true;
    } catch (KubernetesClientException e) {
      return false;
    }
  }
}
