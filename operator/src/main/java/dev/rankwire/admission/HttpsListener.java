package dev.rankwire.admission;

import dev.rankwire.kube.ClusterUnavailable;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.server.handler.ThreadLimitHandler;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The HTTPS port. Every pod can reach it, so a stalled client takes no thread, and one address gets
 * only a share of the threads and connections.
 */
final class HttpsListener {
  private static final int THREADS = 32;
  private static final int THREADS_PER_CLIENT = 4;

  /** An API server works on at most 200 writes at once, by default. */
  static final int CONNECTIONS_PER_CLIENT = 256;

  /** The API server closes an idle connection after 90 s. Closing first could cut off a request. */
  private static final Duration IDLE_CONNECTION = Duration.ofMinutes(2);

  private static final Duration IDLE_REQUEST = Duration.ofSeconds(10);
  private static final Duration DRAIN = Duration.ofSeconds(10);
  private static final Logger LOG = LoggerFactory.getLogger(HttpsListener.class);

  private final InetSocketAddress address;
  private final Server server;
  private final SslContextFactory.Server tls = new SslContextFactory.Server();

  HttpsListener(InetSocketAddress address, Handler handler) {
    this.address = address;
    QueuedThreadPool threads = new QueuedThreadPool(THREADS, 2);
    threads.setName("admission");
    threads.setReservedThreads(0);
    server = new Server(threads);

    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    http.setIdleTimeout(IDLE_REQUEST.toMillis());
    http.addCustomizer(new SecureRequestCustomizer(false));
    SslConnectionFactory secured = new SslConnectionFactory(tls, "http/1.1");
    secured.addBean(new ConnectionLimit());
    ServerConnector connector =
        new ServerConnector(server, 1, 1, secured, new HttpConnectionFactory(http));
    connector.setHost(
        address.getAddress().isAnyLocalAddress() ? null : address.getAddress().getHostAddress());
    connector.setPort(address.getPort());
    connector.setAcceptQueueSize(CONNECTIONS_PER_CLIENT);
    connector.setIdleTimeout(IDLE_CONNECTION.toMillis());
    server.addConnector(connector);

    ThreadLimitHandler fair = new ThreadLimitHandler();
    fair.setThreadLimit(THREADS_PER_CLIENT);
    fair.setHandler(handler);
    server.setHandler(fair);
    server.setStopTimeout(DRAIN.toMillis());
  }

  /** Handshakes fail until {@link #use} gives it a certificate. */
  void start() {
    try {
      server.start();
    } catch (Exception e) {
      throw new ClusterUnavailable(
          "the webhook cannot listen on port "
              + address.getPort()
              + ": "
              + ClusterUnavailable.rootCause(e));
    }
  }

  /** For new connections. Those that are open go on. */
  void use(SSLContext identity) {
    try {
      tls.reload(factory -> factory.setSslContext(identity));
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  /** Takes no new connection, and closes each open one after its next reply or an idle second. */
  void stop() {
    try {
      server.stop();
    } catch (Exception e) {
      LOG.warn("the webhook stopped with requests unfinished: {}", e.toString());
    }
  }

  private static final class ConnectionLimit implements Connection.Listener {
    private final Quota quota = new Quota(CONNECTIONS_PER_CLIENT);
    private final Map<Connection, String> counted = new ConcurrentHashMap<>();

    @Override
    public void onOpened(Connection connection) {
      if (connection.getEndPoint().getRemoteSocketAddress() instanceof InetSocketAddress remote
          && quota.take(remote.getAddress().getHostAddress(), 1)) {
        counted.put(connection, remote.getAddress().getHostAddress());
      } else {
        connection.getEndPoint().close();
      }
    }

    @Override
    public void onClosed(Connection connection) {
      String client = counted.remove(connection);
      if (client != null) {
        quota.giveBack(client, 1);
      }
    }
  }
}
