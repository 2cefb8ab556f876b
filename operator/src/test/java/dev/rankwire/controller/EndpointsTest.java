package dev.rankwire.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class EndpointsTest {
  @Test
  void aProbeFailsWithItsCause() throws Exception {
    HttpServer server =
        Endpoints.serve(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            () -> Optional.of("nodes has stopped"),
            Optional::empty,
            () -> "");
    try {
      assertThat(get(server, "/healthz")).isEqualTo("503 nodes has stopped\n");
      assertThat(get(server, "/readyz")).isEqualTo("200 ok\n");
    } finally {
      server.stop(0);
    }
  }

  private static String get(HttpServer server, String path) throws Exception {
    HttpResponse<String> response =
        HttpClient.newHttpClient()
            .send(
                HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + server.getAddress().getPort() + path))
                    .build(),
                HttpResponse.BodyHandlers.ofString());
    return response.statusCode() + " " + response.body();
  }
}
