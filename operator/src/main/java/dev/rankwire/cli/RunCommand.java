package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.admission.AdmissionOptions;
import dev.rankwire.api.Api;
import dev.rankwire.controller.RankwireOperator;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.NamedNamespaces;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    description = "Run the operator, in a pod or against a kubeconfig.",
    footer = {
      "  rankwire run --context staging -n serving",
      "  rankwire run --leader-elect --http-port 8080 --log-format json"
    })
final class RunCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin ClusterOptions clusterOptions = new ClusterOptions();
  @Mixin ImageOption image = new ImageOption();
  @Mixin AdmissionFlags admission = new AdmissionFlags();

  @Option(
      names = {"-n", "--namespace", "--watch-namespace"},
      paramLabel = "NAMESPACE",
      split = ",",
      description = "Watch only this namespace; repeat for more. Default: all.")
  List<String> namespaces = new ArrayList<>();

  @Option(
      names = "--http-port",
      paramLabel = "PORT",
      description = "Serve /healthz, /readyz and /metrics. Default: 0, which serves nothing.")
  int httpPort;

  @Option(
      names = "--http-address",
      paramLabel = "ADDRESS",
      description = "Where to listen. Default: every address.")
  @Nullable InetAddress httpAddress;

  @Option(
      names = "--leader-elect",
      description = "Write only while holding a lease, so that several replicas can run.")
  boolean leaderElect;

  @Option(
      names = "--lease-namespace",
      paramLabel = "NAMESPACE",
      description = "Default: the pod's, or the context's.")
  @Nullable String leaseNamespace;

  @Option(names = "--lease-name", paramLabel = "NAME", description = "Default: rankwire.")
  String leaseName = "rankwire";

  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      description = "plain (the default) or json.")
  Logs.Format logFormat = Logs.Format.plain;

  @Option(
      names = "--log-level",
      paramLabel = "LEVEL",
      description = "error, warn, info (the default) or debug.")
  Logs.Threshold logLevel = Logs.Threshold.info;

  @Override
  public Integer call() throws InterruptedException {
    if (httpPort < 0 || httpPort > 0xffff) {
      throw new ParameterException(command.commandLine(), "--http-port must be from 0 to 65535");
    }
    for (String name : namespaces) {
      if (!name.matches(Api.OBJECT_NAME)) {
        throw new ParameterException(
            command.commandLine(), "--namespace takes a Kubernetes name, not '" + name + "'");
      }
    }
    AdmissionOptions webhook = admission.options(httpAddress);
    Logs.start(logFormat, logLevel);
    Cluster cluster = clusterOptions.connect();
    cluster.requireCrds();
    String home =
        requireNonNullElse(
            leaseNamespace, requireNonNullElse(cluster.client().getNamespace(), "default"));
    NamedNamespaces named = NamedNamespaces.check(cluster, namespaces);
    RankwireOperator operator =
        new RankwireOperator(
            cluster,
            new RankwireOperator.Options(
                Set.copyOf(named.watched()),
                image.get(),
                leaderElect ? new RankwireOperator.Lease(home, leaseName) : null,
                httpPort == 0 ? null : new InetSocketAddress(httpAddress, httpPort),
                webhook));
    operator.start();
    Runtime.getRuntime().addShutdownHook(new Thread(operator::stop));
    Logs.includeLibraries(logLevel);
    Logger log = LoggerFactory.getLogger(RunCommand.class);
    for (String name : named.leftOut()) {
      log.warn(
          "cannot read namespace {}, so it is left out; does it exist, with the operator's Role?",
          name);
    }
    log.info(
        "rankwire {} is watching {} at {}",
        RankwireCommand.version(),
        namespaces.isEmpty() ? "all namespaces" : String.join(", ", named.watched()),
        cluster.client().getMasterUrl());
    // A fresh start fills every cache before it reconciles, which adding a namespace would not.
    log.warn(
        "namespace {} can now be read; exiting, so that the next start watches it",
        named.awaitNewlyReadable());
    return 1;
  }
}
