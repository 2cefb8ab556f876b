package dev.rankwire.bench;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Sends ready-made requests and parses nothing: the least that any operator could do. */
final class BareClient {
  private static final String VERSION_FIELD = "\"resourceVersion\":\"";

  private final HttpClient http;
  private final Config config;

  record Call(String method, String path, String type, String body) {
    static Call create(Kind kind, String namespace, JsonNode object) {
      return new Call("POST", kind.path(namespace, ""), "application/json", Json.write(object));
    }

    static Call merge(String path, String body) {
      return new Call("PATCH", path, "application/merge-patch+json", body);
    }
  }

  BareClient(Path kubeconfig) throws Exception {
    config = Config.fromKubeconfig(kubeconfig.toFile());
    http = HttpClient.newBuilder().sslContext(SSLUtils.sslContext(config)).build();
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(config.getMasterUrl() + path))
        .header("Authorization", "Bearer " + config.getAutoOAuthToken());
  }

  /** For setting up and checking, never for what is timed. */
  JsonNode get(String path) {
    return Json.parse(exchange(new Call("GET", path, "application/json", ""))).orElseThrow();
  }

  /** Returns the new resourceVersion. */
  String send(Call call) {
    String body = exchange(call);
    int start = body.indexOf(VERSION_FIELD) + VERSION_FIELD.length();
    return body.substring(start, body.indexOf('"', start));
  }

  private String exchange(Call call) {
    HttpRequest request =
        request(call.path)
            .header("Content-Type", call.type)
            .method(call.method, HttpRequest.BodyPublishers.ofString(call.body))
            .build();
    try {
      HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
      if (response.statusCode() >= 300) {
        throw new IllegalStateException(call.path + ": " + response.body());
      }
      return response.body();
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Sends each list in order, several lists at a time. Returns the last version that each got. */
  List<String> sendAll(List<List<Call>> sequences, int concurrency)
      throws InterruptedException, ExecutionException {
    ExecutorService pool = Executors.newFixedThreadPool(concurrency);
    try {
      List<String> versions = new ArrayList<>();
      for (Future<String> done :
          pool.invokeAll(
              sequences.stream()
                  .<Callable<String>>map(
                      calls -> () -> calls.stream().map(this::send).toList().get(calls.size() - 1))
                  .toList())) {
        versions.add(done.get());
      }
      return versions;
    } finally {
      pool.shutdownNow();
    }
  }

  /** Hands each line of a watch to {@code listener}, until the cluster ends. */
  void watch(String path, Consumer<String> listener) throws IOException, InterruptedException {
    Stream<String> lines =
        http.send(
                request(path + "?watch=1&resourceVersion=0").build(),
                HttpResponse.BodyHandlers.ofLines())
            .body();
    Thread reader = new Thread(() -> lines.forEach(listener));
    reader.setUncaughtExceptionHandler((thread, closed) -> {});
    reader.setDaemon(true);
    reader.start();
  }
}
