package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.rankwire.manifest.Json;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** Takes the wrapper's reports over TLS on loopback, for the image's training and for tests. */
final class StandInOperator implements AutoCloseable {
  private static final String PASSWORD = "stand-in";

  final List<Report> reports = new CopyOnWriteArrayList<>();
  final List<String> credentials = new CopyOnWriteArrayList<>();

  private final KeyStore keys;
  private final HttpsServer server;

  /** Makes a new key, and keeps it in {@code keyFile}. */
  StandInOperator(Path keyFile) throws Exception {
    List<String> keytool =
        new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/keytool"));
    keytool.addAll(List.of("-genkeypair", "-keyalg", "EC", "-groupname", "secp256r1"));
    keytool.addAll(
        List.of("-alias", "operator", "-dname", "CN=operator", "-ext", "san=ip:127.0.0.1"));
    keytool.addAll(List.of("-keystore", keyFile.toString(), "-storepass", PASSWORD));
    new ProcessBuilder(keytool).start().waitFor();
    keys = KeyStore.getInstance(keyFile.toFile(), PASSWORD.toCharArray());
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, PASSWORD.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    server.createContext(
        "/report",
        exchange -> {
          credentials.add(exchange.getRequestHeaders().getFirst("Authorization"));
          reports.add(Report.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
  }

  int port() {
    return server.getAddress().getPort();
  }

  /** The pod's annotation for an operator at this port that has this one's certificate. */
  String annotation(int port) throws GeneralSecurityException {
    String certificate =
        Base64.getMimeEncoder().encodeToString(keys.getCertificate("operator").getEncoded());
    return Json.write(
        Map.of(
            "url",
            "https://127.0.0.1:" + port + "/report",
            "ca",
            "-----BEGIN CERTIFICATE-----\n" + certificate + "\n-----END CERTIFICATE-----\n"));
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
