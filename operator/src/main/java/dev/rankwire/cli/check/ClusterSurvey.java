package dev.rankwire.cli.check;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Refusal;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.cli.pods.FoundPod;
import dev.rankwire.cli.pods.FoundPods;
import dev.rankwire.cli.pods.Owner;
import dev.rankwire.cli.pods.Resource;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.kube.Cluster;
import dev.rankwire.target.PodState;
import dev.rankwire.topology.NodeFacts;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Surveys a cluster's pods. All else that it reads is optional. */
public final class ClusterSurvey {
  private ClusterSurvey() {}

  /** {@code namespace} is null for all of them. */
  public static Survey run(
      Cluster cluster,
      @Nullable String namespace,
      @Nullable Hardware given,
      WrapperSource wrapper) {
    KubernetesClient client = cluster.client();
    List<String> notes = new ArrayList<>();
    Map<String, NodeTopologySpec> nodeTopologies = new TreeMap<>();
    ifAllowed(
        "NodeTopologies",
        notes,
        () ->
            client
                .resources(NodeTopology.class)
                .list()
                .getItems()
                .forEach(each -> nodeTopologies.put(each.getMetadata().getName(), each.getSpec())));
    List<Resource> resources = new ArrayList<>();
    ifAllowed(
        "InferenceTopologies",
        notes,
        () -> Resource.listed(client, namespace).forEach(each -> resources.add(Resource.of(each))));
    Survey survey = new Survey(requireNonNullElse(given, Hardware.NONE), nodeTopologies, wrapper);

    Hardware hardware = survey.hardware();
    Map<String, Optional<String>> byNode = new HashMap<>();
    if (hardware.needsNodeLabels()) {
      ifAllowed(
          "nodes",
          notes,
          () ->
              cluster.forEachNode(
                  json -> {
                    NodeFacts node = NodeFacts.of(json);
                    byNode.put(node.name(), hardware.forNode(node.labels()));
                  }));
    }
    notes.forEach(survey::addNote);

    cluster.forEachPod(
        namespace,
        new LabelSelector(),
        json -> {
          PodState state = PodState.of(json);
          if (state.live()) {
            try {
              FoundPod pod = FoundPods.ofPod(json);
              Optional<String> topology = byNode.getOrDefault(state.node(), hardware.forPod(pod));
              survey.add(
                  pod, Resource.inForce(resources, pod), topology, "", UnaryOperator.identity());
            } catch (Refusal refusal) {
              Owner owner = Owner.ofPod(json);
              survey.addUnread(refusal.finding().about(owner.namespace() + "/" + owner));
            }
          }
        });
    return survey;
  }

  /** Where the CRD is not installed, there is nothing to miss. */
  private static void ifAllowed(String what, List<String> notes, Runnable read) {
    try {
      read.run();
    } catch (KubernetesClientException e) {
      if (e.getCode() == HttpURLConnection.HTTP_FORBIDDEN) {
        notes.add("You may not list " + what + ", so they were not used.");
      } else if (e.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
        throw e;
      }
    }
  }
}
