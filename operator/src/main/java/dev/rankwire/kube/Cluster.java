package dev.rankwire.kube;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.api.PodSelector;
import dev.rankwire.manifest.Json;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import io.fabric8.kubernetes.api.model.APIResourceList;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Listable;
import io.fabric8.kubernetes.client.dsl.MixedOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.net.HttpURLConnection;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client, and the requests that the operator and the commands have in common. */
public final class Cluster {
  /** Small pages, so that a big cluster's list is never in memory whole. */
  public static final long PAGE_SIZE = 250;

  private final KubernetesClient client;

  public Cluster(KubernetesClient client) {
    this.client = client;
  }

  public KubernetesClient client() {
    return client;
  }

  /** Fails in one line unless the cluster responds and has both CRDs. */
  public void requireCrds() {
    boolean installed;
    try {
      installed = serves(InferenceTopology.class) && serves(NodeTopology.class);
    } catch (KubernetesClientException e) {
      throw new ClusterUnavailable(
          "cannot use the cluster at "
              + client.getMasterUrl()
              + ": "
              + ClusterUnavailable.rootCause(e));
    }
    if (!installed) {
      throw new ClusterUnavailable(
          "the cluster at "
              + client.getMasterUrl()
              + " lacks Rankwire's CRDs; install them with: kubectl apply -f crds/");
    }
  }

  /** Whether the CRD of a custom resource is installed. */
  boolean serves(Class<? extends HasMetadata> type) {
    APIResourceList group = client.getApiResources(HasMetadata.getApiVersion(type));
    return group != null
        && group.getResources().stream()
            .anyMatch(resource -> resource.getKind().equals(HasMetadata.getKind(type)));
  }

  /**
   * Throws the API server's refusal unless all these namespaces, or with none the cluster, can be
   * listed.
   */
  void requireListable(Class<? extends HasMetadata> type, Collection<String> namespaces) {
    var one = new ListOptionsBuilder().withLimit(1L);
    if (namespaces.isEmpty()) {
      trees(type).inAnyNamespace().list(one.build());
    }
    namespaces.forEach(namespace -> trees(type).inNamespace(namespace).list(one.build()));
  }

  /** As the API server has it now, with its status and the fields that the client does not know. */
  public Optional<Workload> workload(Target target) {
    return Optional.ofNullable(
            trees(SlimWorkload.classOf(target.kind()))
                .inNamespace(target.namespace())
                .withName(target.name())
                .get())
        .map(found -> new Workload(target.kind(), tree(found)));
  }

  /**
   * Hands over each pod as a tree, a page at a time, so that they are never all in memory.
   *
   * @param namespace null for the whole cluster
   * @param selector an empty one takes every pod
   */
  public void forEachPod(
      @Nullable String namespace, LabelSelector selector, Consumer<ObjectNode> action) {
    var all = trees(Pod.class);
    forEach(
        (namespace == null ? all.inAnyNamespace() : all.inNamespace(namespace))
            .withLabelSelector(selector),
        action);
  }

  /** Hands over each node as a tree, a page at a time. */
  public void forEachNode(Consumer<ObjectNode> action) {
    forEach(trees(Node.class), action);
  }

  private void forEach(
      Listable<GenericKubernetesResourceList> objects, Consumer<ObjectNode> action) {
    String next = null;
    do {
      GenericKubernetesResourceList page =
          objects.list(new ListOptionsBuilder().withLimit(PAGE_SIZE).withContinue(next).build());
      page.getItems().forEach(object -> action.accept(tree(object)));
      next = page.getMetadata().getContinue();
    } while (next != null && !next.isEmpty());
  }

  /** Hands over a workload's own pods, whether or not they carry an injection. */
  public void forEachPod(Workload workload, Consumer<ObjectNode> action) {
    forEachPod(
        workload.target().namespace(),
        Json.mapper().convertValue(workload.adapter().podSelector(workload), LabelSelector.class),
        pod -> {
          if (PodState.of(pod).belongsTo(workload)) {
            action.accept(pod);
          }
        });
  }

  /** A resource's selector, in the client's type. */
  public static LabelSelector labelSelector(PodSelector selector) {
    return new LabelSelector(
        selector.requirements().stream()
            .map(
                each ->
                    new LabelSelectorRequirement(
                        each.key(),
                        each.operator().name(),
                        requireNonNullElse(each.values(), List.of())))
            .toList(),
        Map.of());
  }

  /** Whether a request failed only because the object has changed or gone since it was read. */
  public static boolean isStale(Exception failure) {
    return failure instanceof KubernetesClientException e
        && (e.getCode() == HttpURLConnection.HTTP_CONFLICT
            || e.getCode() == HttpURLConnection.HTTP_NOT_FOUND);
  }

  private MixedOperation<
          GenericKubernetesResource,
          GenericKubernetesResourceList,
          Resource<GenericKubernetesResource>>
      trees(Class<? extends HasMetadata> type) {
    return client.genericKubernetesResources(ResourceDefinitionContext.fromResourceType(type));
  }

  private ObjectNode tree(GenericKubernetesResource object) {
    return client.getKubernetesSerialization().convertValue(object, ObjectNode.class);
  }
}
