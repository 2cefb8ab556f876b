package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * Stands in for the kubelet and the operator while hack/image runs the wrapper. It fails unless the
 * wrapper reports a start.
 */
final class TrainingPod {
  private static final char[] PASSWORD = "training".toCharArray();

  private TrainingPod() {}

  /** Takes a key store for 127.0.0.1, a folder for the pod's files, and the command to run. */
  public static void main(String[] args) throws Exception {
    KeyStore keys = KeyStore.getInstance(new File(args[0]), PASSWORD);
    AtomicReference<Report> report = new AtomicReference<>();
    HttpsServer operator = serve(keys, report);
    Path pod = Files.createDirectories(Path.of(args[1]));
    String certificate =
        Base64.getMimeEncoder().encodeToString(keys.getCertificate("operator").getEncoded());
    Files.writeString(
        pod.resolve(Wrapping.OPERATOR_FILE),
        Json.write(
            Map.of(
                "url",
                "https://127.0.0.1:" + operator.getAddress().getPort() + "/report",
                "ca",
                "-----BEGIN CERTIFICATE-----\n" + certificate + "\n-----END CERTIFICATE-----\n")));
    ObjectNode spec = Json.object();
    spec.putObject("targetRef").put("name", "training");
    spec.putObject("topology").put("preset", "dgx-h100");
    spec.put("tensorParallelSize", 8);
    Files.writeString(
        pod.resolve(Wrapping.SETTINGS_FILE),
        StoredSettings.encode(
            Settings.resolve(
                "training", Resources.withDefaults(spec, "training"), name -> Optional.empty())));

    ProcessBuilder wrapper = new ProcessBuilder(List.of(args).subList(2, args.length)).inheritIO();
    wrapper.environment().put(PodMain.POD_FOLDER_VARIABLE, pod.toString());
    wrapper
        .environment()
        .put(WrappedContainer.VARIABLE, Json.write(new WrappedContainer("engine", 8, false, null)));
    wrapper.start().waitFor();
    operator.stop(0);
    if (report.get() == null || report.get().outcome() != Report.Outcome.Started) {
      throw new IllegalStateException("the wrapper reported no start: " + report.get());
    }
  }

  private static HttpsServer serve(KeyStore keys, AtomicReference<Report> report) throws Exception {
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, PASSWORD);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    HttpsServer server =
        HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    server.createContext(
        "/report",
        exchange -> {
          report.set(Report.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
    return server;
  }
}
