package dev.rankwire.admission;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rankwire.support.OperatorProcess;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A client of a test's own server on the loopback address. */
final class Tls {
  static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();

  private Tls() {}

  static InetSocketAddress freeAddress() {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), OperatorProcess.freePort());
  }

  static SSLContext trusting(String bundle) throws GeneralSecurityException, IOException {
    KeyStore roots = KeyStore.getInstance(KeyStore.getDefaultType());
    roots.load(null, null);
    for (Certificate root :
        CertificateFactory.getInstance("X.509")
            .generateCertificates(new ByteArrayInputStream(bundle.getBytes(US_ASCII)))) {
      roots.setCertificateEntry("root-" + roots.size(), root);
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(roots);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  /** On a new connection. An empty {@code token} is left out. */
  static HttpResponse<String> post(String bundle, String url, String token, String body)
      throws GeneralSecurityException, IOException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url)).POST(HttpRequest.BodyPublishers.ofString(body));
    if (!token.isEmpty()) {
      request.header("Authorization", "Bearer " + token);
    }
    return HttpClient.newBuilder()
        .sslContext(trusting(bundle))
        .proxy(HttpClient.Builder.NO_PROXY)
        .build()
        .send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
