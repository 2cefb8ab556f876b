package dev.rankwire.kube;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.deser.std.StringDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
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
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the client, from kubectl's options, the usual kubeconfig or the pod's service account. */
public final class Connection {
  private Connection() {}

  /** On our own resources these are most of the bytes, and nothing reads them. */
  private interface WithoutBulk {
    @JsonIgnoreProperties({"managedFields", "annotations"})
    ObjectMeta getMetadata();
  }

  /**
   * By default each step of a request is handed to another pooled thread, which costs more than the
   * step.
   */
  private static final class OneThreadHttp extends JdkHttpClientFactory {
    @Override
    protected HttpClient.Builder createNewHttpClientBuilder() {
      return HttpClient.newBuilder().executor(Runnable::run);
    }
  }

  /** A thousand cached resources repeat the same few NIC names, reasons and messages. */
  @SuppressWarnings("serial")
  private static final class SharedStrings extends StringDeserializer {
    @Override
    public String deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      return super.deserialize(parser, context).intern();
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

    KubernetesSerialization serialization =
        new KubernetesSerialization(
            Json.mapper()
                .copy()
                .addMixIn(InferenceTopology.class, WithoutBulk.class)
                .addMixIn(NodeTopology.class, WithoutBulk.class)
                .registerModule(
                    new SimpleModule().addDeserializer(String.class, new SharedStrings())),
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
      return new KubernetesClientBuilder()
          .withKubernetesSerialization(serialization)
          .withHttpClientFactory(new OneThreadHttp())
          .withConfig(config)
          .build();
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
