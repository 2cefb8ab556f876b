package dev.rankwire.admission;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Balancer;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Requests;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import dev.rankwire.support.TestCluster;
import java.io.IOException;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A cluster of its own, since a webhook configuration reaches every namespace, with replicas of the
 * operator behind one address.
 */
final class Installation implements AutoCloseable {
  static final String HOME = AdmissionOptions.DEFAULT_NAMESPACE;
  static final String CONFIGURATION =
      "apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/zz-rankwire";
  static final String SECRET = "api/v1/namespaces/" + HOME + "/secrets/rankwire";

  final TestCluster cluster = new TestCluster();
  final Requests requests = new Requests(cluster);
  final List<Replica> replicas = new CopyOnWriteArrayList<>();

  /** While set, the address closes every connection, as a firewall would. */
  volatile boolean blocked;

  private final Balancer service;

  record Replica(OperatorProcess process, int port, int httpPort) {
    String get(String path) throws IOException {
      URI uri = URI.create("http://" + Tls.HOST + ":" + httpPort + path);
      try (var body = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
        return new String(body.readAllBytes(), US_ASCII);
      }
    }
  }

  Installation() throws IOException {
    service =
        new Balancer(() -> blocked ? List.of() : replicas.stream().map(Replica::port).toList());
  }

  /** Starts this many at the same moment, and returns when all are ready. */
  void start(int count, String... options) throws IOException {
    List<Replica> starting = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int port = Tls.freeAddress().getPort();
      int httpPort = Tls.freeAddress().getPort();
      List<String> command =
          new ArrayList<>(
              Shell.rankwire(
                  "run",
                  "--kubeconfig=" + cluster.dir.resolve("operator.kubeconfig"),
                  "--image=" + Samples.IMAGE,
                  "--leader-elect",
                  "--lease-namespace=" + HOME,
                  "--http-address=" + Tls.HOST,
                  "--http-port=" + httpPort,
                  "--admission-url=" + service.url(),
                  "--admission-port=" + port));
      command.addAll(List.of(options));
      starting.add(new Replica(new OperatorProcess(cluster, command), port, httpPort));
    }
    for (Replica replica : starting) {
      replica.process.awaitStart();
      Eventually.holds(
          () -> assertThatCode(() -> replica.get("/readyz")).doesNotThrowAnyException());
      replicas.add(replica);
    }
  }

  /** As Kubernetes does: out of the Service, then SIGTERM. */
  void stop(Replica replica) {
    replicas.remove(replica);
    replica.process.close();
    assertThat(replica.process.log()).doesNotContain(" ERROR ", "forbidden: User", "\tat ");
  }

  void stopAll() {
    replicas.forEach(this::stop);
  }

  JsonNode get(String path) {
    return Json.parse(cluster.api.client().raw("/" + path)).orElseThrow();
  }

  /** What the Secret says that clients must trust. */
  String bundle() {
    return new String(
        Base64.getDecoder().decode(get(SECRET).at("/data/ca.crt").asText()), US_ASCII);
  }

  /** The pod as stored, or a Status. */
  JsonNode create(Space space, JsonNode pod) {
    return requests.send("POST", "api/v1/namespaces/" + space.name + "/pods", Requests.JSON, pod);
  }

  List<JsonNode> pods(Space space) {
    return get("api/v1/namespaces/" + space.name + "/pods").path("items").valueStream().toList();
  }

  /** Deletes a StatefulSet's first pod, and returns the next one of that name. */
  JsonNode replacePod(Space space, String set) {
    String uid = awaitPod(space, set + "-0", "").at("/metadata/uid").asText();
    space.kubectl("", "delete", "pod", set + "-0", "--wait=false").succeeded();
    return awaitPod(space, set + "-0", uid);
  }

  JsonNode awaitPod(Space space, String name, String otherThanUid) {
    List<JsonNode> found = new ArrayList<>();
    Eventually.holds(
        () -> {
          pods(space).stream()
              .filter(pod -> Json.name(pod.path("metadata")).equals(name))
              .filter(pod -> !pod.at("/metadata/uid").asText().equals(otherThanUid))
              .forEach(found::add);
          assertThat(found).isNotEmpty();
        });
    return found.get(0);
  }

  @Override
  public void close() throws IOException {
    try (cluster;
        service) {
      stopAll();
    }
  }
}
