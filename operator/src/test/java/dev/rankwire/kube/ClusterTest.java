package dev.rankwire.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.rankwire.api.TargetKind;
import dev.rankwire.support.Fixtures;
import dev.rankwire.target.Target;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** No request may hold a worker for ever. The server here begins each answer and never ends it. */
@Timeout(60)
class ClusterTest {
  private HttpServer server;
  private Cluster cluster;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().flush();
        });
    server.start();
    Path kubeconfig = Fixtures.kubeconfig(folder, server.getAddress().getPort());
    cluster = new Cluster(Connection.open(kubeconfig, null));
    cluster.client().getConfiguration().setRequestTimeout(500);
  }

  @AfterEach
  void stop() {
    server.stop(0);
    cluster.client().close();
  }

  @Test
  void givesUpOnAnAnswerThatStalls() {
    assertThatThrownBy(() -> cluster.workload(new Target("a", TargetKind.Deployment, "a")))
        .isInstanceOf(KubernetesClientException.class)
        .hasRootCauseInstanceOf(java.util.concurrent.TimeoutException.class);
  }

  @Test
  void refusesAPatchThatNoApiServerWouldTake() {
    assertThatThrownBy(
            () ->
                new JsonPatch()
                    .add("/a", "x".repeat(3 << 20))
                    .sendTo(cluster.client().pods().inNamespace("a").withName("a")))
        .isInstanceOfSatisfying(
            KubernetesClientException.class,
            e -> {
              assertThat(e.getCode()).isEqualTo(413);
              assertThat(ClusterUnavailable.rootCause(e)).contains("3 MiB");
            });
  }
}
