package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.Api;
import io.fabric8.kubernetes.client.KubernetesClient;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** kubectl's options for choosing a namespace. */
final class NamespaceOptions {
  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAMESPACE",
      description = "Default: the context's.")
  @Nullable String namespace;

  @Option(
      names = {"-A", "--all-namespaces"},
      description = "Every namespace.")
  boolean all;

  /** Null for all of them. */
  @Nullable String resolve(KubernetesClient client) {
    String chosen =
        requireNonNullElse(namespace, requireNonNullElse(client.getNamespace(), "default"));
    if (!chosen.matches(Api.OBJECT_NAME)) {
      throw new Refusal(Reason.InvalidInput, "a namespace must match " + Api.OBJECT_NAME);
    }
    return all ? null : chosen;
  }
}
