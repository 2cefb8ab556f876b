package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.manifest.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Sends a report to the operator, in one short attempt. */
final class ReportSender {
  /** All that an operator that is down or out of reach can cost. */
  private static final int CONNECT_MILLIS = 2000;

  private ReportSender() {}

  /**
   * Says why the report did not arrive; empty if it did.
   *
   * @param operator the pod's annotation, with the address and the certificates to trust
   */
  static Optional<String> send(Report report, String operator, String token, Duration limit) {
    // A connection's own time limits apply to each step, and to no name lookup.
    FutureTask<Integer> post =
        new FutureTask<>(() -> post(report.toJson(), operator, token, limit));
    Thread thread = new Thread(post, "report");
    thread.setDaemon(true);
    thread.start();
    try {
      int status = post.get(limit.toMillis(), TimeUnit.MILLISECONDS);
      return status / 100 == 2 ? Optional.empty() : Optional.of("HTTP status " + status);
    } catch (ExecutionException e) {
      return Optional.of(String.valueOf(e.getCause()));
    } catch (TimeoutException | InterruptedException e) {
      return Optional.of("no reply in " + limit.toSeconds() + " s");
    }
  }

  private static int post(String body, String operator, String token, Duration limit)
      throws IOException, GeneralSecurityException {
    JsonNode endpoint = Json.mapper().readTree(operator);
    if (!(URI.create(endpoint.path("url").asText()).toURL().openConnection(Proxy.NO_PROXY)
        instanceof HttpsURLConnection connection)) {
      throw new IOException("the operator's address must start with https://");
    }
    byte[] bytes = body.getBytes(UTF_8);
    connection.setSSLSocketFactory(trusting(endpoint.path("ca").asText()).getSocketFactory());
    connection.setConnectTimeout(CONNECT_MILLIS);
    connection.setReadTimeout((int) limit.toMillis());
    connection.setInstanceFollowRedirects(false);
    connection.setRequestProperty("Authorization", "Bearer " + token);
    connection.setRequestProperty("Content-Type", "application/json");
    connection.setFixedLengthStreamingMode(bytes.length);
    connection.setDoOutput(true);
    try {
      try (OutputStream out = connection.getOutputStream()) {
        out.write(bytes);
      }
      return connection.getResponseCode();
    } finally {
      connection.disconnect();
    }
  }

  private static SSLContext trusting(String pem) throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    for (Certificate certificate :
        CertificateFactory.getInstance("X.509")
            .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))) {
      store.setCertificateEntry("ca-" + store.size(), certificate);
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }
}
