package dev.rankwire.cli;

import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.Connection;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** kubectl's options for choosing a cluster. */
final class ClusterOptions {
  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "Default: KUBECONFIG, else ~/.kube/config, else the pod's service account.")
  @Nullable Path kubeconfig;

  @Option(names = "--context", paramLabel = "NAME", description = "The kubeconfig context to use.")
  @Nullable String context;

  Cluster connect() {
    return new Cluster(Connection.open(kubeconfig, context));
  }
}
