package dev.rankwire.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.HttpResponse;

/** Requests as an administrator, for tests that make too many to start kubectl for each. */
public record Requests(TestCluster cluster) {
  public static final String JSON = "application/json";
  public static final String MERGE = "application/merge-patch+json";
  public static final String APPLY = "application/apply-patch+yaml";

  /** The server's answer, which is a Status when it refuses. */
  public JsonNode send(String method, String path, String type, Object body) {
    KubernetesClient client = cluster.api.client();
    HttpResponse<String> response =
        client
            .getHttpClient()
            .sendAsync(
                client
                    .getHttpClient()
                    .newHttpRequestBuilder()
                    .uri(client.getMasterUrl() + path)
                    .method(method, type, Json.write(body))
                    .build(),
                String.class)
            .join();
    return Json.parse(response.body()).orElseThrow();
  }

  /** An empty {@code name} gives the collection. */
  public static String path(Class<?> type, String namespace, String name) {
    String group = HasMetadata.getGroup(type);
    return (group.isEmpty() ? "api/" : "apis/" + group + "/")
        + HasMetadata.getVersion(type)
        + (namespace == null ? "" : "/namespaces/" + namespace)
        + "/"
        + HasMetadata.getPlural(type)
        + "/"
        + name;
  }

  public JsonNode require(String method, String path, String type, Object body) {
    JsonNode answer = send(method, path, type, body);
    assertThat(answer.path("status").asText()).as("%s", answer).isNotEqualTo("Failure");
    return answer;
  }
}
