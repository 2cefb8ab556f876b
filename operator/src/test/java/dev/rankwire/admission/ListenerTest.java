package dev.rankwire.admission;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.exec.Report;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Eventually;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.bouncycastle.asn1.x509.Extension;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The HTTPS port by itself: certificates, faulty requests and greedy clients. */
class ListenerTest {
  private static final String REVIEW = Samples.review("serving", Samples.pod("a", 2));

  private final List<Socket> sockets = new ArrayList<>();
  private final CompletableFuture<Void> reportsMayEnd = new CompletableFuture<>();
  private final AtomicInteger reportsBegun = new AtomicInteger();
  private InetSocketAddress address;
  private HttpsListener listener;
  private Authority authority;

  @BeforeEach
  void listen() throws Exception {
    address = Tls.freeAddress();
    listener =
        new HttpsListener(
            address,
            new Routes(
                review -> review.allow(Mutation.to(review.object())),
                (token, body) -> {
                  reportsBegun.incrementAndGet();
                  reportsMayEnd.join();
                }));
    listener.start();
    authority = Authority.create(Instant.now());
    serve(authority);
  }

  @AfterEach
  void stop() throws IOException {
    reportsMayEnd.complete(null);
    for (Socket socket : sockets) {
      socket.close();
    }
    listener.stop();
  }

  private void serve(Authority issuer) throws Exception {
    listener.use(issuer.issue(List.of(Tls.HOST), Instant.now()));
  }

  private HttpResponse<String> post(Authority trusted, String path, String body) throws Exception {
    return Tls.post(
        trusted.bundle(), "https://" + Tls.HOST + ":" + address.getPort() + path, "", body);
  }

  private void assertAdmits(Authority trusted) throws Exception {
    JsonNode reply = Json.parse(post(trusted, "/pods", REVIEW).body()).orElseThrow();
    assertThat(reply.path("response").toString()).isEqualTo("{\"uid\":\"u-1\",\"allowed\":true}");
  }

  /** From a second loopback address, which stands for another pod. */
  private Socket connectAsNeighbour() throws IOException {
    InetAddress neighbour = InetAddress.getByAddress(new byte[] {127, 0, 0, 2});
    Socket socket = new Socket(address.getAddress(), address.getPort(), neighbour, 0);
    socket.setSoTimeout(60_000);
    sockets.add(socket);
    return socket;
  }

  private Socket sendAsNeighbour(String path, String header, String body) throws Exception {
    Socket socket =
        Tls.trusting(authority.bundle())
            .getSocketFactory()
            .createSocket(connectAsNeighbour(), Tls.HOST, address.getPort(), true);
    // Java 17 closes a TLS socket that nothing refers to.
    sockets.set(sockets.size() - 1, socket);
    socket
        .getOutputStream()
        .write(
            "POST %s HTTP/1.1\r\nHost: x\r\n%s\r\n\r\n%s"
                .formatted(path, header, body)
                .getBytes(UTF_8));
    return socket;
  }

  private static String statusLine(Socket socket) throws IOException {
    return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
  }

  @Test
  void aRenewalNeedsNoOrderBetweenServerAndClients() throws Exception {
    Authority second = authority.renewed(Instant.now());
    assertAdmits(second);
    serve(second);
    assertAdmits(authority);
    assertAdmits(second);

    Authority fourth = second.renewed(Instant.now()).renewed(Instant.now());
    serve(Authority.fromFiles(fourth.toFiles()).orElseThrow());
    assertAdmits(authority);
    assertAdmits(fourth);
  }

  /** Strict clients, such as Python's, insist on it. */
  @Test
  void everyCertificateNamesItsIssuersKey() throws Exception {
    serve(authority.renewed(Instant.now()));
    assertThat(post(authority, "/pods", REVIEW).sslSession().orElseThrow().getPeerCertificates())
        .hasSize(2)
        .allMatch(
            certificate ->
                ((X509Certificate) certificate)
                    .getNonCriticalExtensionOIDs()
                    .contains(Extension.authorityKeyIdentifier.getId()));
  }

  @Test
  void twoRenewalsRetireAKey() throws Exception {
    Authority third = authority.renewed(Instant.now()).renewed(Instant.now());
    assertThatThrownBy(() -> assertAdmits(third)).isInstanceOf(SSLHandshakeException.class);
  }

  static Stream<Arguments> faultyRequests() {
    return Stream.of(
        Arguments.of("/pods", "", 400, "expected an admission.k8s.io/v1 AdmissionReview"),
        Arguments.of("/pods", "{\"kind\":", 400, "not JSON"),
        Arguments.of("/pods", REVIEW + "]", 400, "not JSON"),
        Arguments.of("/pods", "[1]", 400, "expected an"),
        Arguments.of("/pods", REVIEW.replace("u-1", ""), 400, "request.uid"),
        Arguments.of("/pods", REVIEW.replace("CREATE", "DELETE"), 400, "creates a Pod"),
        Arguments.of("/pods", REVIEW.replace("serving", "../x"), 400, "request.namespace"),
        Arguments.of("/pods", "[".repeat(500), 413, "100 levels"),
        Arguments.of("/pods", "[" + "{},".repeat(200_000) + "{}]", 413, "100000 JSON tokens"),
        Arguments.of("/check/1", REVIEW, 400, "creates a Lease"),
        Arguments.of("/other", REVIEW, 404, "nothing at this path"));
  }

  @ParameterizedTest(name = "{0} {2} {3}")
  @MethodSource("faultyRequests")
  void aFaultyRequestGetsOneClearLine(String path, String body, int status, String words)
      throws Exception {
    HttpResponse<String> response = post(authority, path, body);
    assertThat(response.statusCode()).isEqualTo(status);
    assertThat(response.body()).contains(words).hasLineCount(1);
  }

  @Test
  void anOversizedBodyIsRefusedWithoutWaitingForIt() throws Exception {
    assertThat(
            statusLine(sendAsNeighbour("/pods", "Content-Length: " + (Review.MAX_BYTES + 1), "")))
        .contains("413");
    int length = Report.MAX_BYTES + 1;
    assertThat(statusLine(sendAsNeighbour("/report", "Content-Length: " + length, "")))
        .contains("413");
    String endless = Integer.toHexString(length) + "\r\n" + "x".repeat(length);
    assertThat(statusLine(sendAsNeighbour("/report", "Transfer-Encoding: chunked", endless)))
        .contains("413");
    assertThat(reportsBegun).hasValue(0);
  }

  @Test
  void stalledClientsTakeNoThreadAndOnlyTheirOwnConnections() throws Exception {
    while (sockets.size() < HttpsListener.CONNECTIONS_PER_CLIENT) {
      sendAsNeighbour("/pods", "Content-Length: 100", "{");
    }
    assertAdmits(authority);
    assertThat(connectAsNeighbour().getInputStream().read()).isEqualTo(-1);
  }

  @Test
  void aClientThatGivesUpGetsItsShareOfMemoryBack() throws Exception {
    String full = "Content-Length: " + Review.MAX_BYTES + "\r\nExpect: 100-continue";
    for (int i = 0; i < 3; i++) {
      assertThat(statusLine(sendAsNeighbour("/pods", full, ""))).contains("100");
    }
    assertThat(statusLine(sendAsNeighbour("/pods", full, ""))).contains("429");
    assertAdmits(authority);
    sockets.get(0).close();
    Eventually.holds(
        () -> assertThat(statusLine(sendAsNeighbour("/pods", full, ""))).contains("100"));
  }

  @Test
  void aFloodOfReportsDoesNotDelayAdmission() throws Exception {
    String small = "Content-Length: 2\r\nExpect: 100-continue";
    for (int i = 0; i < Routes.REPORTS_PER_CLIENT; i++) {
      Socket socket = sendAsNeighbour("/report", small, "");
      assertThat(statusLine(socket)).contains("100");
      socket.getOutputStream().write("{}".getBytes(UTF_8));
    }
    assertThat(statusLine(sendAsNeighbour("/report", small, ""))).contains("429");
    Eventually.holds(() -> assertThat(reportsBegun).hasValue(4));
    assertAdmits(authority);
  }

  @Test
  void stoppingFinishesTheRequestsThatHaveArrived() throws Exception {
    Socket socket = sendAsNeighbour("/report", "Content-Length: 2", "{}");
    Eventually.holds(() -> assertThat(reportsBegun).hasValue(1));
    CompletableFuture<Void> stopped = CompletableFuture.runAsync(listener::stop);
    Eventually.holds(
        () -> assertThat(catchThrowable(this::connectAsNeighbour)).isInstanceOf(IOException.class));
    reportsMayEnd.complete(null);
    assertThat(statusLine(socket)).contains("204");
    stopped.join();
  }
}
