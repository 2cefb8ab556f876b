package dev.rankwire.admission;

import dev.rankwire.exec.Report;
import dev.rankwire.kube.ClusterUnavailable;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.ByteArrayOutputStream;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/** Reads each request's body within its limit, and hands it to the code for its path. */
final class Routes extends Handler.Abstract {
  private static final int REPORT_THREADS = 4;
  private static final int REPORTS_WAITING = 512;
  static final int REPORTS_PER_CLIENT = 32;

  private final Function<Review, String> pods;
  private final BiConsumer<@Nullable String, byte[]> reports;
  private final Quota reviewBytes = new Quota(3L * Review.MAX_BYTES);
  private final Quota openReports = new Quota(REPORTS_PER_CLIENT);

  /** Reports wait on the API server, so they get threads of their own and never admission's. */
  private final ExecutorService reportThreads =
      new ThreadPoolExecutor(
          REPORT_THREADS,
          REPORT_THREADS,
          0,
          TimeUnit.SECONDS,
          new ArrayBlockingQueue<>(REPORTS_WAITING));

  /** {@code reports} takes the Authorization header and the body. */
  Routes(Function<Review, String> pods, BiConsumer<@Nullable String, byte[]> reports) {
    this.pods = pods;
    this.reports = reports;
  }

  @Override
  protected void doStop() throws Exception {
    reportThreads.shutdown();
    super.doStop();
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) {
    Exchange exchange = new Exchange(request, response, callback);
    exchange.attempt(() -> route(exchange, request));
    return true;
  }

  private void route(Exchange exchange, Request request) {
    String path = Request.getPathInContext(request);
    if (!request.getMethod().equals("POST")) {
      throw new HttpFailure(HttpStatus.METHOD_NOT_ALLOWED_405, "only POST is served here");
    } else if (path.equals(Webhooks.PODS_PATH)) {
      review(exchange, "Pod", pods);
    } else if (path.startsWith(LoadCheck.PATH)) {
      String digest = path.substring(LoadCheck.PATH.length());
      review(exchange, "Lease", lease -> lease.allow(LoadCheck.withDigest(lease.object(), digest)));
    } else if (path.equals(Reports.PATH)) {
      report(exchange, request.getHeaders().get(HttpHeader.AUTHORIZATION));
    } else {
      throw new HttpFailure(HttpStatus.NOT_FOUND_404, "there is nothing at this path");
    }
  }

  private void review(Exchange exchange, String kind, Function<Review, String> reply) {
    exchange.reserve(reviewBytes, exchange.lengthWithin(Review.MAX_BYTES));
    exchange.read(
        Review.MAX_BYTES,
        body ->
            exchange.send(
                HttpStatus.OK_200, "application/json", reply.apply(Review.parse(body, kind))));
  }

  private void report(Exchange exchange, @Nullable String authorization) {
    exchange.lengthWithin(Report.MAX_BYTES);
    exchange.reserve(openReports, 1);
    exchange.read(
        Report.MAX_BYTES,
        body ->
            reportThreads.execute(
                () ->
                    exchange.attempt(
                        () -> {
                          reports.accept(authorization, body);
                          exchange.send(HttpStatus.NO_CONTENT_204, "text/plain", "");
                        })));
  }

  /** One request. No thread waits while its body arrives. */
  private static final class Exchange {
    private final Request request;
    private final Response response;
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private Callback done;

    Exchange(Request request, Response response, Callback done) {
      this.request = request;
      this.response = response;
      this.done = done;
    }

    /** Runs a step, and turns its failure into a reply. */
    void attempt(Runnable step) {
      try {
        step.run();
      } catch (HttpFailure failure) {
        refuse(failure.status, String.valueOf(failure.getMessage()));
      } catch (RejectedExecutionException e) {
        refuse(HttpStatus.SERVICE_UNAVAILABLE_503, "too many reports are waiting");
      } catch (KubernetesClientException | ClusterUnavailable e) {
        refuse(
            HttpStatus.SERVICE_UNAVAILABLE_503,
            "the operator's request to the API server failed: " + ClusterUnavailable.rootCause(e));
      } catch (RuntimeException e) {
        done.failed(e);
      }
    }

    /** The most that the body can be. */
    long lengthWithin(int limit) {
      requireWithin(request.getLength(), limit);
      return request.getLength() < 0 ? limit : request.getLength();
    }

    /** Charges the client until the reply is sent. */
    void reserve(Quota quota, long amount) {
      String client = Request.getRemoteAddr(request);
      if (!quota.take(client, amount)) {
        throw new HttpFailure(
            HttpStatus.TOO_MANY_REQUESTS_429, "this address has too many requests open");
      }
      done = Callback.from(() -> quota.giveBack(client, amount), done);
    }

    /** Each piece is copied, since keeping it would keep a whole network buffer. */
    void read(int limit, Consumer<byte[]> then) {
      for (Content.Chunk chunk = request.read(); chunk != null; chunk = request.read()) {
        if (Content.Chunk.isFailure(chunk)) {
          throw new HttpFailure(HttpStatus.REQUEST_TIMEOUT_408, "the body did not arrive");
        }
        boolean last = chunk.isLast();
        body.writeBytes(BufferUtil.toArray(chunk.getByteBuffer()));
        chunk.release();
        requireWithin(body.size(), limit);
        if (last) {
          then.accept(body.toByteArray());
          return;
        }
      }
      request.demand(() -> attempt(() -> read(limit, then)));
    }

    void send(int status, String type, String text) {
      response.setStatus(status);
      response.getHeaders().put(HttpHeader.CONTENT_TYPE, type);
      Content.Sink.write(response, true, text, done);
    }

    private void refuse(int status, String message) {
      send(status, "text/plain; charset=utf-8", Review.oneLine(message) + "\n");
    }

    private static void requireWithin(long length, int limit) {
      if (length > limit) {
        throw new HttpFailure(
            HttpStatus.PAYLOAD_TOO_LARGE_413, "the body is over the limit of " + limit + " bytes");
      }
    }
  }
}
