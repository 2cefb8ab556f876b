package dev.rankwire.controller;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.rankwire.kube.ClusterUnavailable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** Serves /healthz, /readyz and /metrics. */
final class Endpoints {
  private static final String TEXT = "text/plain; version=0.0.4; charset=utf-8";

  private Endpoints() {}

  /** A probe passes while its supplier has nothing to say. */
  static HttpServer serve(
      InetSocketAddress address,
      Supplier<Optional<String>> whyUnhealthy,
      Supplier<Optional<String>> whyUnready,
      Supplier<String> metrics) {
    HttpServer server;
    try {
      server = HttpServer.create(address, 0);
    } catch (IOException e) {
      throw new ClusterUnavailable(
          "cannot listen on port " + address.getPort() + ": " + e.getMessage());
    }
    // Several threads, so that a stalled scraper does not fail the liveness probe.
    server.setExecutor(Executors.newFixedThreadPool(3));
    server.createContext("/healthz", exchange -> probe(exchange, whyUnhealthy.get()));
    server.createContext("/readyz", exchange -> probe(exchange, whyUnready.get()));
    server.createContext("/metrics", exchange -> reply(exchange, 200, metrics.get()));
    server.start();
    return server;
  }

  private static void probe(HttpExchange exchange, Optional<String> fault) throws IOException {
    reply(exchange, fault.isEmpty() ? 200 : 503, fault.orElse("ok") + "\n");
  }

  private static void reply(HttpExchange exchange, int status, String text) throws IOException {
    try (exchange) {
      byte[] body = text.getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", TEXT);
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
