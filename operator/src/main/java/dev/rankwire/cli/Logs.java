package dev.rankwire.cli;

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

  /** The least that is logged, of Rankwire's records and of the libraries'. */
  enum Threshold {
    error(Level.SEVERE, Level.SEVERE),
    warn(Level.WARNING, Level.WARNING),
    info(Level.INFO, Level.WARNING),
    debug(Level.FINE, Level.INFO);

    @SuppressWarnings("ImmutableEnumChecker")
    private final Level own;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Level libraries;

    Threshold(Level own, Level libraries) {
      this.own = own;
      this.libraries = libraries;
    }
  }

  /** A field, because the log manager keeps only weak references and would forget the level. */
  private static final Logger RANKWIRE = Logger.getLogger("dev.rankwire");

  private final Format format;

  private Logs(Format format) {
    this.format = format;
  }

  static void silence() {
    LogManager.getLogManager().reset();
  }

  /**
   * Unless debugging, libraries stay quiet until {@link #includeLibraries}, so that a failed start
   * is one line.
   */
  static void start(Format format, Threshold threshold) {
    silence();
    ConsoleHandler handler = new ConsoleHandler();
    handler.setFormatter(new Logs(format));
    handler.setLevel(Level.ALL);
    Logger.getLogger("").addHandler(handler);
    Logger.getLogger("").setLevel(threshold == Threshold.debug ? threshold.libraries : Level.OFF);
    RANKWIRE.setLevel(threshold.own);
  }

  static void includeLibraries(Threshold threshold) {
    Logger.getLogger("").setLevel(threshold.libraries);
  }

  @Override
  public String format(LogRecord entry) {
    String level =
        switch (entry.getLevel().getName()) {
          case "SEVERE" -> "ERROR";
          case "FINE" -> "DEBUG";
          default -> entry.getLevel().getName();
        };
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
