package dev.rankwire.cli;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.cli.check.ClusterSurvey;
import dev.rankwire.cli.check.FileSurvey;
import dev.rankwire.cli.check.Hardware;
import dev.rankwire.cli.check.StarterResources;
import dev.rankwire.cli.check.Survey;
import dev.rankwire.cli.check.SurveyJson;
import dev.rankwire.cli.check.SurveyText;
import dev.rankwire.hardware.Presets;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    description = {
      "Check the engines of a cluster or of manifests, and the NIC lists that you wrote for them.",
      "It changes nothing, and needs only the right to list pods."
    },
    footer = {
      "  rankwire check -A --topology node.yaml",
      "  rankwire check -f manifests/ --topology dgx-h100",
      "  rankwire check -n serving -o resources > topologies.yaml"
    })
final class CheckCommand implements Callable<Integer> {
  enum Format {
    table,
    json,
    resources
  }

  @Spec CommandSpec command;
  @Mixin ClusterOptions clusterOptions = new ClusterOptions();
  @Mixin NamespaceOptions namespaces = new NamespaceOptions();

  @Option(
      names = {"-f", "--filename"},
      paramLabel = "PATH",
      description =
          "Manifests to check in place of a cluster: a file, a folder with all below it, or - for standard input. Repeat for more.")
  List<Path> paths = new ArrayList<>();

  @Option(
      names = "--topology",
      paramLabel = "PRESET|FILE",
      description =
          "The nodes' hardware: a preset, or a file with NodeTopologies or a dump. Default: the NodeTopologies of the cluster or the manifests.")
  @Nullable String topology;

  @Option(
      names = "--no-admission",
      description = "Check for an operator whose admission webhook is off.")
  boolean noAdmission;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table (the default), json, or resources: InferenceTopologies to start from.")
  Format format = Format.table;

  @Override
  public Integer call() {
    WrapperSource wrapper =
        noAdmission
            ? new WrapperSource.None("admission is off; turn it on, or use rankwire render --image")
            : new WrapperSource.Webhook();
    Survey survey = paths.isEmpty() ? surveyCluster(wrapper) : surveyFiles(wrapper);
    PrintWriter out = command.commandLine().getOut();
    switch (format) {
      case table -> SurveyText.print(survey, out);
      case json -> out.println(Json.write(SurveyJson.of(survey)));
      case resources -> StarterResources.print(survey, out, command.commandLine().getErr());
    }
    return survey.hasFault() ? 1 : 0;
  }

  private @Nullable Hardware hardware() {
    if (topology == null) {
      return null;
    }
    if (Presets.names().contains(topology)) {
      return Hardware.ofPreset(topology);
    }
    if (!topology.equals("-") && !Files.exists(Path.of(topology))) {
      throw new Refusal(
          Reason.UnknownPreset,
          "--topology %s is neither a file nor a preset. The presets are %s"
              .formatted(topology, String.join(", ", Presets.names())));
    }
    return Hardware.ofFile(InputFiles.label(topology), read(topology));
  }

  private Survey surveyCluster(WrapperSource wrapper) {
    Hardware hardware = hardware();
    Logs.silence();
    Cluster cluster = clusterOptions.connect();
    try (KubernetesClient client = cluster.client()) {
      return ClusterSurvey.run(cluster, namespaces.resolve(client), hardware, wrapper);
    } catch (KubernetesClientException e) {
      throw new ClusterUnavailable(
          "cannot read the cluster at "
              + cluster.client().getMasterUrl()
              + ": "
              + ClusterUnavailable.rootCause(e));
    }
  }

  private Survey surveyFiles(WrapperSource wrapper) {
    for (String option : List.of("--namespace", "--all-namespaces", "--kubeconfig", "--context")) {
      if (command.commandLine().getParseResult().hasMatchedOption(option)) {
        throw new ParameterException(
            command.commandLine(), option + " is for a cluster; leave out either it or -f");
      }
    }
    Hardware hardware = hardware();
    FileSurvey files = new FileSurvey();
    for (Path path : paths) {
      boolean folder = Files.isDirectory(path);
      for (Path file : folder ? InputFiles.manifestsBelow(path) : List.of(path)) {
        files.read(InputFiles.label(file.toString()), folder, () -> read(file.toString()));
      }
    }
    return files.finish(hardware, wrapper);
  }

  private String read(String file) {
    return InputFiles.read(file, RankwireCommand.stdin(command), ManifestOptions.MAX_BYTES);
  }
}
