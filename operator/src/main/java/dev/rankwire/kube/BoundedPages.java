package dev.rankwire.kube;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.http.StandardHttpRequest;
import io.fabric8.kubernetes.client.http.WebSocket;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Bounds the pages of a list in bytes. The API server counts only objects, and the client reads a
 * page whole, so a page of anyone's large objects would fill the heap. A page that passes the bound
 * is dropped and asked for again with one object, and the next ones grow from there.
 */
final class BoundedPages implements HttpClient {
  private static final int MAX_BYTES = 6 * 1024 * 1024;
  private static final Pattern LIMIT = Pattern.compile("(?<=[?&]limit=)\\d{1,9}(?=&|$)");

  private final HttpClient client;

  /** By path, only for the lists whose pages are now smaller than their callers ask. */
  private final Map<String, Integer> reduced = new ConcurrentHashMap<>();

  BoundedPages(HttpClient client) {
    this.client = client.newBuilder().addOrReplaceInterceptor("page-bytes", new Cutoff()).build();
  }

  private static final class PageTooLarge extends IOException {
    private static final long serialVersionUID = 1L;
  }

  private static final class Cutoff implements Interceptor {
    @Override
    public AsyncBody.Consumer<List<ByteBuffer>> consumer(
        AsyncBody.Consumer<List<ByteBuffer>> consumer, HttpRequest request) {
      if (limitOf(request) <= 1) {
        return consumer;
      }
      AtomicLong bytes = new AtomicLong();
      return (buffers, body) -> {
        if (bytes.addAndGet(buffers.stream().mapToLong(ByteBuffer::remaining).sum()) > MAX_BYTES) {
          throw new PageTooLarge();
        }
        consumer.consume(buffers, body);
      };
    }
  }

  /** 0 unless it asks for a page. */
  private static int limitOf(HttpRequest request) {
    Matcher limit = LIMIT.matcher(request.uri().toString());
    return limit.find() ? Integer.parseInt(limit.group()) : 0;
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(HttpRequest request, Class<T> type) {
    int asked = limitOf(request);
    return asked <= 1
        ? client.sendAsync(request, type)
        : page(
            request, type, Math.min(asked, reduced.getOrDefault(request.uri().getPath(), asked)));
  }

  private <T> CompletableFuture<HttpResponse<T>> page(
      HttpRequest request, Class<T> type, int size) {
    URI uri =
        URI.create(LIMIT.matcher(request.uri().toString()).replaceFirst(String.valueOf(size)));
    return client
        .sendAsync(((StandardHttpRequest) request).newBuilder().uri(uri).build(), type)
        .thenApply(
            response -> {
              boolean roomy = response.body() instanceof byte[] body && body.length < MAX_BYTES / 4;
              int next = roomy ? size * 2 : size;
              reduced.compute(uri.getPath(), (path, old) -> next < limitOf(request) ? next : null);
              return response;
            })
        .exceptionallyCompose(
            failure ->
                failure.getCause() instanceof PageTooLarge
                    ? page(request, type, 1)
                    : CompletableFuture.failedFuture(failure));
  }

  @Override
  public CompletableFuture<HttpResponse<AsyncBody>> consumeBytes(
      HttpRequest request, AsyncBody.Consumer<List<ByteBuffer>> consumer) {
    return client.consumeBytes(request, consumer);
  }

  @Override
  public DerivedClientBuilder newBuilder() {
    return client.newBuilder();
  }

  @Override
  public WebSocket.Builder newWebSocketBuilder() {
    return client.newWebSocketBuilder();
  }

  @Override
  public HttpRequest.Builder newHttpRequestBuilder() {
    return client.newHttpRequestBuilder();
  }

  @Override
  public boolean isClosed() {
    return client.isClosed();
  }

  @Override
  public void close() {
    client.close();
  }
}
