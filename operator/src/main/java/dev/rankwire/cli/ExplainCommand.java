package dev.rankwire.cli;

import static java.util.Objects.requireNonNull;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.Api;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.PodSelector;
import dev.rankwire.cli.explain.Explanation;
import dev.rankwire.cli.explain.PodTable;
import dev.rankwire.cli.explain.ResourceList;
import dev.rankwire.cli.pods.Resource;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.ClusterUnavailable;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    description =
        "Show an InferenceTopology's NICs, pod by pod, and what is wrong; or list them all.",
    footer = {"  rankwire explain deepseek -n serving", "  rankwire explain -A"})
final class ExplainCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin ClusterOptions clusterOptions = new ClusterOptions();
  @Mixin NamespaceOptions namespaces = new NamespaceOptions();

  @Parameters(paramLabel = "NAME", arity = "0..1", description = "The InferenceTopology.")
  @Nullable String name;

  @Override
  public Integer call() {
    if (name != null && namespaces.all) {
      throw new ParameterException(command.commandLine(), "Give a NAME with -n, not with -A");
    }
    Logs.silence();
    Cluster cluster = clusterOptions.connect();
    try (KubernetesClient client = cluster.client()) {
      String namespace = namespaces.resolve(client);
      cluster.requireCrds();
      boolean ready =
          name == null
              ? ResourceList.print(
                  Resource.listed(client, namespace),
                  namespace == null,
                  command.commandLine().getOut())
              : explain(cluster, requireNonNull(namespace), name);
      return ready ? 0 : 1;
    } catch (KubernetesClientException e) {
      throw new ClusterUnavailable(ClusterUnavailable.rootCause(e));
    }
  }

  private boolean explain(Cluster cluster, String namespace, String wanted) {
    if (!wanted.matches(Api.OBJECT_NAME)) {
      throw new Refusal(Reason.InvalidInput, "a name must match " + Api.OBJECT_NAME);
    }
    InferenceTopology resource =
        cluster
            .client()
            .resources(InferenceTopology.class)
            .inNamespace(namespace)
            .withName(wanted)
            .get();
    if (resource == null) {
      throw new Refusal(
          Reason.InvalidInput,
          "there is no InferenceTopology " + wanted + " in namespace " + namespace);
    }
    PrintWriter err = command.commandLine().getErr();
    InferenceTopologyStatus status = resource.getStatus();
    if (status == null) {
      err.println(
          "rankwire: "
              + wanted
              + " has no status; is the operator running, and does it watch this namespace?");
      return false;
    }
    PodTable pods = new PodTable(status);
    PodSelector selector = resource.getSpec().selector();
    if (selector != null) {
      cluster.forEachPod(
          namespace, Cluster.labelSelector(selector), pod -> pods.addSelected(pod, wanted));
    } else {
      Resource.of(resource)
          .target()
          .flatMap(cluster::workload)
          .ifPresent(workload -> cluster.forEachPod(workload, pod -> pods.add(pod, workload)));
    }
    return new Explanation(resource, pods).print(command.commandLine().getOut(), err);
  }
}
