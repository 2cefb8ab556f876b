package dev.rankwire.cli;

import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.logging.ConsoleHandler;
import java.util.logging.Formatter;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The operator's log: one line a record, on standard error. */
final class Logs extends Formatter {
  enum Format {
    plain,
    json
  }

  /** Held, because the log manager keeps only weak references and would forget the level. */
  private static final Logger OURS = Logger.getLogger("dev.rankwire");

  private final Format format;

  private Logs(Format format) {
    this.format = format;
  }

  static void silence() {
    LogManager.getLogManager().reset();
  }

  /** Libraries stay quiet until {@link #includeLibraries}, so that a failed start is one line. */
  static void start(Format format) {
    silence();
    ConsoleHandler handler = new ConsoleHandler();
    handler.setFormatter(new Logs(format));
    // The SDK reports every conflict, which is routine, with a stack trace.
    handler.setFilter(
        entry -> !(entry.getThrown() instanceof Exception failure && Cluster.isStale(failure)));
    Logger.getLogger("").addHandler(handler);
    Logger.getLogger("").setLevel(Level.OFF);
    OURS.setLevel(Level.INFO);
  }

  static void includeLibraries() {
    Logger.getLogger("").setLevel(Level.WARNING);
  }

  @Override
  public String format(LogRecord entry) {
    String level = entry.getLevel().equals(Level.SEVERE) ? "ERROR" : entry.getLevel().getName();
    String message = entry.getMessage() + failure(entry.getThrown());
    if (format == Format.json) {
      return Json.write(
              Json.object()
                  .put("time", entry.getInstant().toString())
                  .put("level", level)
                  .put("logger", entry.getLoggerName())
                  .put("message", message))
          + "\n";
    }
    return entry.getInstant() + " " + level + " " + message.replace("\n", "\\n") + "\n";
  }

  /** A failed request is told by its cause; anything else is a fault, and needs its trace. */
  private static String failure(@Nullable Throwable thrown) {
    if (thrown == null) {
      return "";
    }
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (cause instanceof KubernetesClientException || cause instanceof IOException) {
        return ": " + ClusterUnavailable.rootCause(thrown);
      }
    }
    StringWriter trace = new StringWriter();
    thrown.printStackTrace(new PrintWriter(trace));
    return ": " + trace;
  }
}
