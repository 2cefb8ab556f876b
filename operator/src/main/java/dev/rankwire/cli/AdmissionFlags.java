package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.admission.AdmissionOptions;
import dev.rankwire.api.Api;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options of {@code run} that turn the webhook on. */
final class AdmissionFlags {
  private static final int HTTPS_PORT = 443;

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(
      names = "--admission",
      description = "Serve the webhook that injects pods, behind the chart's Service.")
  boolean inCluster;

  @Option(
      names = "--admission-url",
      paramLabel = "URL",
      description =
          "Serve it from outside a cluster. The API server and the pods must reach this https://HOST:PORT.")
  @Nullable URI url;

  @Option(
      names = "--admission-port",
      paramLabel = "PORT",
      description = "Where it listens. Default: the URL's port, else 9443.")
  @Nullable Integer port;

  @Option(
      names = "--admission-namespace",
      paramLabel = "NAMESPACE",
      description = "The namespace of its Secret and Service. Default: rankwire-system.")
  String namespace = AdmissionOptions.DEFAULT_NAMESPACE;

  @Option(
      names = "--admission-name",
      paramLabel = "NAME",
      description = "Their name. The MutatingWebhookConfiguration is zz-NAME. Default: rankwire.")
  String name = AdmissionOptions.DEFAULT_NAME;

  /** Null when the webhook is off. A null {@code address} is every address. */
  @Nullable AdmissionOptions options(@Nullable InetAddress address) {
    if (!inCluster && url == null) {
      return null;
    }
    require(
        url == null || (url.toString().matches("https://[^/?#@]+/?") && url.getHost() != null),
        "--admission-url takes https://HOST:PORT, with no path");
    int usual =
        url == null
            ? AdmissionOptions.DEFAULT_PORT
            : url.getPort() < 0 ? HTTPS_PORT : url.getPort();
    int listen = requireNonNullElse(port, usual);
    require(
        Math.min(usual, listen) > 0 && Math.max(usual, listen) <= 0xffff,
        "the webhook's port must be from 1 to 65535");
    require(
        namespace.matches(Api.OBJECT_NAME) && name.matches(Api.OBJECT_NAME),
        "--admission-namespace and --admission-name take Kubernetes names");
    return new AdmissionOptions(namespace, name, new InetSocketAddress(address, listen), url);
  }

  private void require(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(command.commandLine(), message);
    }
  }
}
