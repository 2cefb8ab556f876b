package dev.rankwire.kube;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Names;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.http.StandardHttpRequest;
import io.fabric8.kubernetes.client.impl.KubernetesClientImpl;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the client, from kubectl's options, the usual kubeconfig or the pod's service account. */
public final class Connection {
  private Connection() {}

  /** On Rankwire's own resources these are most of the bytes, and nothing reads them. */
  @SuppressWarnings("UnusedMethod")
  private interface WithoutBulk {
    @JsonIgnoreProperties({"managedFields", "annotations"})
    ObjectMeta getMetadata();
  }

  /**
   * The client's timeout ends when the headers come, so a body that stalls would block a worker for
   * ever.
   */
  private static final class BodyTimeout implements Interceptor {
    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void after(
        HttpRequest request,
        HttpResponse<?> response,
        AsyncBody.Consumer<List<ByteBuffer>> consumer) {
      if (request instanceof StandardHttpRequest sent
          && sent.getTimeout() != null
          && !sent.isForStreaming()
          && response.body() instanceof AsyncBody body) {
        body.done().orTimeout(sent.getTimeout().toMillis(), TimeUnit.MILLISECONDS);
      }
    }
  }

  public static KubernetesClient open(@Nullable Path kubeconfig, @Nullable String context) {
    Config config = config(kubeconfig, context);
    // The API server takes the default field manager from the user agent.
    config.setUserAgent(Names.FIELD_MANAGER);
    // Longer outages are for the reconcilers' own back-off, which holds no worker.
    config.setRequestRetryBackoffLimit(2);
    config.setRequestTimeout(30_000);
    config.setWatchReconnectInterval(200);

    // Only the kinds below are registered, since the client's own models respell what they read.
    KubernetesSerialization serialization =
        new KubernetesSerialization(
            Json.mapper()
                .copy()
                .addMixIn(InferenceTopology.class, WithoutBulk.class)
                .addMixIn(NodeTopology.class, WithoutBulk.class),
            false);
    // An expired watch is told by a Status, and an informer that cannot read it never lists again.
    serialization.registerKubernetesResource("v1", "Status", Status.class);
    Stream.concat(
            Stream.of(InferenceTopology.class, NodeTopology.class, SlimPod.class, SlimNode.class),
            Stream.of(TargetKind.values()).map(SlimWorkload::classOf))
        .forEach(
            type ->
                serialization.registerKubernetesResource(
                    HasMetadata.getApiVersion(type), HasMetadata.getKind(type), type));
    try {
      HttpClient http =
          HttpClientUtils.getHttpClientFactory()
              .newBuilder(config)
              .addOrReplaceInterceptor("body-timeout", new BodyTimeout())
              .build();
      return new KubernetesClientImpl(new BoundedPages(http), config, null, serialization);
    } catch (KubernetesClientException e) {
      throw new ClusterUnavailable("cannot use the kubeconfig: " + ClusterUnavailable.rootCause(e));
    }
  }

  private static Config config(@Nullable Path kubeconfig, @Nullable String context) {
    if (kubeconfig != null && !Files.isRegularFile(kubeconfig)) {
      throw new ClusterUnavailable("there is no kubeconfig at " + kubeconfig);
    }
    Config config;
    try {
      config =
          kubeconfig == null
              ? Config.autoConfigure(context)
              : Config.fromKubeconfig(context, kubeconfig.toFile());
    } catch (RuntimeException e) {
      throw new ClusterUnavailable(
          "cannot read the kubeconfig: " + ClusterUnavailable.rootCause(e));
    }
    String current =
        config.getCurrentContext() == null ? null : config.getCurrentContext().getName();
    // The client would fall back to the current context, which may be another cluster.
    if (context != null && !context.equals(current)) {
      throw new ClusterUnavailable("the kubeconfig has no context " + context);
    }
    if (current == null && config.getMasterUrl().startsWith("https://kubernetes.default.svc")) {
      throw new ClusterUnavailable(
          "no cluster is configured; pass --kubeconfig, set KUBECONFIG, or run in a pod");
    }
    return config;
  }
}
