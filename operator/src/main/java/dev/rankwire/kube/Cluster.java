package dev.rankwire.kube;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.Api;
import dev.rankwire.api.PodSelector;
import dev.rankwire.inject.Names;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.dsl.internal.OperationSupport;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.URLUtils;
import io.javaoperatorsdk.operator.OperatorException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Requests to the API server in JSON trees, which the client's typed calls would copy several
 * times.
 */
public final class Cluster {
  private static final String JSON = "application/json";
  private static final String FIELD_MANAGER = "?fieldManager=" + Names.FIELD_MANAGER;

  /** The API server's limit. It answers early to more, and the JDK's client then never returns. */
  private static final int MAX_PATCH_LENGTH = 3 * 1024 * 1024;

  /** Small pages, so that a big cluster's list is never in memory whole. */
  public static final long PAGE_SIZE = 250;

  private final KubernetesClient client;

  /** A request that has been sent. Its answer is parsed only for a caller that wants it. */
  public final class Pending {
    private final HttpRequest request;
    private final Future<HttpResponse<byte[]>> response;

    private Pending(HttpRequest.Builder builder) {
      request = builder.build();
      response = client.getHttpClient().sendAsync(request, byte[].class);
    }

    /** Throws {@link KubernetesClientException} unless the request succeeds. */
    public byte[] await() {
      try {
        // The request's own timeout ends when the answer's headers come.
        HttpResponse<byte[]> answer = response.get(timeoutMillis(), TimeUnit.MILLISECONDS);
        if (!answer.isSuccessful()) {
          throw OperationSupport.requestFailure(
              request, OperationSupport.createStatus(answer, client.getKubernetesSerialization()));
        }
        return answer.body();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw OperationSupport.requestException(request, e);
      } catch (ExecutionException e) {
        throw OperationSupport.requestException(request, e);
      } catch (TimeoutException e) {
        response.cancel(true);
        throw new KubernetesClientException("no answer within " + timeoutMillis() + " ms");
      }
    }

    public <T> T await(Class<T> type) {
      return client.getKubernetesSerialization().unmarshal(new ByteArrayInputStream(await()), type);
    }

    private ObjectNode tree() {
      try {
        return Json.mapper().readValue(await(), ObjectNode.class);
      } catch (IOException e) {
        throw OperationSupport.requestException(request, e);
      }
    }
  }

  public Cluster(KubernetesClient client) {
    this.client = client;
  }

  public KubernetesClient client() {
    return client;
  }

  public static String path(Class<?> type, @Nullable String namespace, String name) {
    String group = HasMetadata.getGroup(type);
    return (group.isEmpty() ? "api/" : "apis/" + group + "/")
        + HasMetadata.getVersion(type)
        + (namespace == null ? "" : "/namespaces/" + namespace)
        + "/"
        + HasMetadata.getPlural(type)
        + "/"
        + name;
  }

  public static String path(HasMetadata object) {
    ObjectMeta metadata = object.getMetadata();
    return path(object.getClass(), metadata.getNamespace(), metadata.getName());
  }

  public static String path(Target target) {
    return path(SlimWorkload.classOf(target.kind()), target.namespace(), target.name());
  }

  /** Fails in one line unless the cluster answers and has both CRDs. */
  public void requireCrds() {
    List<String> kinds;
    try {
      kinds =
          get("apis/" + Api.API_VERSION)
              .map(group -> group.findValuesAsText("kind"))
              .orElse(List.of());
    } catch (KubernetesClientException e) {
      throw new ClusterUnavailable(
          "cannot use the cluster at "
              + client.getMasterUrl()
              + ": "
              + ClusterUnavailable.rootCause(e));
    }
    if (!kinds.containsAll(List.of(Resources.INFERENCE_TOPOLOGY, Resources.NODE_TOPOLOGY))) {
      throw new ClusterUnavailable(
          "the cluster at "
              + client.getMasterUrl()
              + " lacks Rankwire's CRDs; install them with: kubectl apply -f crds/");
    }
  }

  public Optional<ObjectNode> get(String path) {
    try {
      return Optional.of(new Pending(request(path)).tree());
    } catch (KubernetesClientException e) {
      if (e.getCode() == HttpURLConnection.HTTP_NOT_FOUND) {
        return Optional.empty();
      }
      throw e;
    }
  }

  public <T> T read(JsonNode json, Class<T> type) {
    return client.getKubernetesSerialization().convertValue(json, type);
  }

  /** As the API server has it now, status included. */
  public Optional<Workload> workload(Target target) {
    return get(path(target)).map(json -> new Workload(target.kind(), json));
  }

  /**
   * Hands over each pod as a tree, a page at a time, so that they are never all in memory.
   *
   * @param namespace null for the whole cluster
   * @param selector an empty one takes every pod
   */
  public void forEachPod(
      @Nullable String namespace, LabelSelector selector, Consumer<ObjectNode> action) {
    var all =
        client.genericKubernetesResources(ResourceDefinitionContext.fromResourceType(Pod.class));
    var pods =
        (namespace == null ? all.inAnyNamespace() : all.inNamespace(namespace))
            .withLabelSelector(selector);
    String next = null;
    do {
      GenericKubernetesResourceList page =
          pods.list(new ListOptionsBuilder().withLimit(PAGE_SIZE).withContinue(next).build());
      page.getItems().forEach(pod -> action.accept(read(pod)));
      next = page.getMetadata().getContinue();
    } while (next != null && !next.isEmpty());
  }

  private ObjectNode read(GenericKubernetesResource object) {
    return client.getKubernetesSerialization().convertValue(object, ObjectNode.class);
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

  /** As the API server has them now, whether or not they carry our label. */
  public List<SlimPod> podsOf(Workload workload) {
    LabelSelector selector =
        Json.mapper().convertValue(workload.adapter().podSelector(workload), LabelSelector.class);
    return client
        .resources(SlimPod.class)
        .inNamespace(workload.target().namespace())
        .withLabelSelector(selector)
        .list()
        .getItems()
        .stream()
        .filter(pod -> workload.target().equals(pod.state().owner()))
        .toList();
  }

  public ObjectNode jsonPatch(String path, JsonPatch patch) {
    return send(path, patch).tree();
  }

  private Pending send(String path, JsonPatch patch) {
    String body = patch.toJson();
    if (body.length() > MAX_PATCH_LENGTH) {
      throw new KubernetesClientException(
          "the patch is over the API server's limit of 3 MiB",
          HttpURLConnection.HTTP_ENTITY_TOO_LARGE,
          null);
    }
    return new Pending(request(path + FIELD_MANAGER).patch("application/json-patch+json", body));
  }

  public ObjectNode mergePatch(String path, ObjectNode patch) {
    return sendMerge(path, patch).tree();
  }

  private Pending sendMerge(String path, ObjectNode patch) {
    return new Pending(
        request(path + FIELD_MANAGER).patch("application/merge-patch+json", Json.write(patch)));
  }

  /** Replaces the status, unless the object has since been deleted and created again. */
  public Pending writeStatus(HasMetadata object, Object status) {
    return send(
        path(object) + "/status",
        new JsonPatch()
            .test("/metadata/uid", object.getMetadata().getUid())
            .add("/status", status));
  }

  /** Ends in a conflict if the object has changed. */
  public Pending setFinalizer(HasMetadata object, String finalizer, boolean present) {
    ObjectNode patch = Json.object();
    ArrayNode finalizers =
        patch
            .putObject("metadata")
            .put("resourceVersion", object.getMetadata().getResourceVersion())
            .putArray("finalizers");
    object.getFinalizers().stream()
        .filter(other -> !other.equals(finalizer))
        .forEach(finalizers::add);
    if (present) {
      finalizers.add(finalizer);
    }
    return sendMerge(path(object), patch);
  }

  public void create(String collection, ObjectNode object) {
    new Pending(request(collection + FIELD_MANAGER).post(JSON, Json.write(object))).await();
  }

  /** False when that very pod is already gone. */
  public boolean delete(SlimPod pod) {
    ObjectNode options = Json.object().put("apiVersion", "v1").put("kind", "DeleteOptions");
    options.putObject("preconditions").put("uid", pod.uid());
    try {
      new Pending(request(path(pod)).delete(JSON, Json.write(options))).await();
      return true;
    } catch (KubernetesClientException e) {
      if (isStale(e)) {
        return false;
      }
      throw e;
    }
  }

  /** Whether a request failed only because the object has changed or gone since it was read. */
  public static boolean isStale(Exception failure) {
    // The SDK wraps what a clean-up throws.
    Throwable cause = failure instanceof OperatorException ? failure.getCause() : failure;
    return cause instanceof KubernetesClientException e
        && (e.getCode() == HttpURLConnection.HTTP_CONFLICT
            || e.getCode() == HttpURLConnection.HTTP_NOT_FOUND);
  }

  private HttpRequest.Builder request(String path) {
    return client
        .getHttpClient()
        .newHttpRequestBuilder()
        .uri(URLUtils.pathJoin(client.getMasterUrl().toString(), path))
        .timeout(timeoutMillis(), TimeUnit.MILLISECONDS);
  }

  private int timeoutMillis() {
    return client.getConfiguration().getRequestTimeout();
  }
}
