package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.Api;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.kube.SlimPod;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    description = "Show the live table of an InferenceTopology, pod by pod, and what is wrong.",
    footer = "  rankwire explain deepseek -n serving")
final class ExplainCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin ClusterOptions clusterOptions = new ClusterOptions();

  @Parameters(paramLabel = "NAME", description = "The InferenceTopology.")
  String name = "";

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAMESPACE",
      description = "Default: the context's.")
  @Nullable String namespace;

  @Override
  public Integer call() {
    Logs.silence();
    Cluster cluster = clusterOptions.connect();
    try (KubernetesClient client = cluster.client()) {
      String where =
          requireNonNullElse(namespace, requireNonNullElse(client.getNamespace(), "default"));
      if (!name.matches(Api.OBJECT_NAME) || !where.matches(Api.OBJECT_NAME)) {
        throw new Refusal(
            Reason.InvalidInput, "a name and a namespace must match " + Api.OBJECT_NAME);
      }
      cluster.requireCrds();
      InferenceTopology resource =
          Optional.ofNullable(
                  client.resources(InferenceTopology.class).inNamespace(where).withName(name).get())
              .orElseThrow(
                  () ->
                      new Refusal(
                          Reason.InvalidInput,
                          "there is no InferenceTopology " + name + " in namespace " + where));
      Optional<Workload> workload =
          cluster.workload(Target.of(where, resource.getSpec().targetRef()));
      List<PodState> pods =
          workload.map(cluster::podsOf).orElse(List.of()).stream().map(SlimPod::state).toList();
      return new Explanation(resource, workload.orElse(null), pods)
              .print(command.commandLine().getOut(), command.commandLine().getErr())
          ? 0
          : 1;
    } catch (KubernetesClientException e) {
      throw new ClusterUnavailable(ClusterUnavailable.rootCause(e));
    }
  }
}
