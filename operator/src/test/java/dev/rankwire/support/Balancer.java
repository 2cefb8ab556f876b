package dev.rankwire.support;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** Stands in for a Service: one loopback port that deals connections out to those that listen. */
public final class Balancer implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  /** With no {@code ports}, each connection is closed at once. */
  public Balancer(Supplier<List<Integer>> ports) throws IOException {
    inBackground(
        () -> {
          for (int turn = 0; ; turn++) {
            Socket client = listener.accept();
            List<Integer> order = new ArrayList<>(ports.get());
            Collections.rotate(order, turn);
            inBackground(() -> forward(client, order));
          }
        });
  }

  public String url() {
    return "https://" + listener.getInetAddress().getHostAddress() + ":" + listener.getLocalPort();
  }

  /** A task ends with an I/O error whenever either side goes away, which is no fault here. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private void inBackground(Callable<?> task) {
    threads.submit(task);
  }

  private long forward(Socket client, List<Integer> ports) throws IOException {
    try (client) {
      for (int port : ports) {
        try (Socket server = new Socket(listener.getInetAddress(), port)) {
          client.setTcpNoDelay(true);
          server.setTcpNoDelay(true);
          inBackground(
              () -> {
                client.getInputStream().transferTo(server.getOutputStream());
                server.shutdownOutput();
                return null;
              });
          return server.getInputStream().transferTo(client.getOutputStream());
        } catch (ConnectException notListening) {
          // That replica is down, so the next one gets the connection.
        }
      }
      return 0;
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
