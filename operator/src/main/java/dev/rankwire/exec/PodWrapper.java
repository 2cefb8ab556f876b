package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.inject.Wrapping;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Prepares the engine of a pod's container, and tries again for a while before it gives up.
 *
 * @param podFolder holds the pod's annotations and token, which the kubelet keeps up to date
 */
record PodWrapper(
    Command command,
    WrappedContainer container,
    Path podFolder,
    Starts starts,
    Pace pace,
    PrintWriter err) {

  /**
   * LeaderWorkerSet and RoleBasedGroup re-create a whole group at once when a container exits, so
   * the wrapper must take its time to fail.
   *
   * @param poll how often it looks for the operator's choice of NodeTopology
   * @param retry how long it waits for that choice before it says so, and between two attempts
   * @param limit how long it keeps trying
   * @param report how long a report may take, which includes TLS on a small CPU limit
   */
  record Pace(Duration poll, Duration retry, Duration limit, Duration report) {
    static final Pace NORMAL =
        new Pace(
            Duration.ofMillis(100),
            Duration.ofSeconds(15),
            Duration.ofMinutes(5),
            Duration.ofSeconds(10));
  }

  /** Empty when the engine must not start. */
  Optional<Edits> prepare() {
    long deadline = System.nanoTime() + pace.limit.toNanos();
    Report said = null;
    boolean delivered = false;
    while (true) {
      Attempt.Result result = attempt();
      Report report = result.report();
      boolean refused = report.outcome() == Report.Outcome.Refused;
      boolean isNew = !report.equals(said);
      if (isNew) {
        StartLog.print(report, err);
        if (refused || said != null) {
          writeTerminationMessage(refused ? report.toTerminationMessage() : "");
        }
      }
      if (isNew || !delivered) {
        delivered = send(report, isNew);
      }
      if (!refused) {
        return Optional.of(result.edits());
      }
      if (System.nanoTime() - deadline >= 0) {
        err.println("rankwire: giving up: " + report.cause());
        return Optional.empty();
      }
      if (said == null) {
        err.printf(
            "rankwire: trying again every %s s, for %s s%n",
            pace.retry.toSeconds(), pace.limit.toSeconds());
      }
      said = report;
      awaitOtherNodeTopology(read(Wrapping.NODE_TOPOLOGY_FILE));
    }
  }

  private Attempt.Result attempt() {
    String stored = read(Wrapping.SETTINGS_FILE);
    String digest = Report.digestOf(stored);
    try {
      Path start = starts.begin();
      Attempt.Result result;
      try {
        result =
            plan(
                new Attempt(command, container, digest, new EngineFiles(start)),
                StoredSettings.decode(stored));
      } catch (RuntimeException failure) {
        result = failed(digest, failure);
      }
      if (result.report().outcome() != Report.Outcome.Refused) {
        Starts.markStarted(start, result.edits());
      }
      return result;
    } catch (IOException failure) {
      return failed(digest, failure);
    }
  }

  private Attempt.Result plan(Attempt attempt, Settings settings) throws IOException {
    try {
      return attempt.run(settings, () -> nodeTopology(settings));
    } catch (Refusal refusal) {
      // It is wrapped for its claim, which may be for NICs alone, as a KV store's or a router's is.
      if (refusal.reason() == Reason.NoGpus
          && container.gpuLimit() == null
          && !container.verifyOnly()) {
        return attempt.withoutNics(
            refusal.finding().about("the command starts with no NIC selected"));
      }
      throw refusal;
    }
  }

  private Attempt.Result failed(String digest, Exception failure) {
    return new Attempt.Result(
        Edits.NONE,
        Report.failed(
            container.name(),
            digest,
            container.verifyOnly() ? Report.Outcome.VerifyMismatch : Report.Outcome.Refused,
            failure instanceof Refusal refusal ? refusal.finding() : unexpected(failure)));
  }

  static Finding unexpected(Throwable failure) {
    String place =
        Stream.of(failure.getStackTrace())
            .filter(frame -> frame.getClassName().startsWith("dev.rankwire."))
            .map(frame -> " at " + frame.getFileName() + ":" + frame.getLineNumber())
            .findFirst()
            .orElse("");
    return new Finding(
        Reason.PodRefused,
        "the wrapper failed with %s%s. Check that %s can be written and has room; if so, report this as a bug in Rankwire"
            .formatted(failure, place, Wrapping.FOLDER));
  }

  /** The operator chooses by the node's labels, and writes a name or else a finding. */
  private String nodeTopology(Settings settings) {
    boolean needed = settings.nodeTypes().size() > 1;
    if (needed) {
      awaitOtherNodeTopology("");
    }
    String[] choice = read(Wrapping.NODE_TOPOLOGY_FILE).split(": ", 2);
    if (choice.length == 2) {
      boolean ambiguous = choice[0].equals(Reason.AmbiguousTopology.name());
      throw new Refusal(
          ambiguous ? Reason.AmbiguousTopology : Reason.NoMatchingTopology, choice[1]);
    }
    if (needed && choice[0].isEmpty()) {
      throw new Refusal(
          Reason.NoMatchingTopology,
          "the operator has not yet said, in the pod's annotation %s, which of the nodeTopologies fits this node; check that it is running, or use discover: {}"
              .formatted(Names.NODE_TOPOLOGY));
    }
    return choice[0];
  }

  /** Returns when the operator's choice is no longer {@code known}, or it is time to try again. */
  private void awaitOtherNodeTopology(String known) {
    long deadline = System.nanoTime() + pace.retry.toNanos();
    while (read(Wrapping.NODE_TOPOLOGY_FILE).equals(known) && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(pace.poll.toNanos());
    }
  }

  /** Whether it arrived. A pod that was created while the operator was down has no address. */
  private boolean send(Report report, boolean sayWhyNot) {
    String operator = read(Wrapping.OPERATOR_FILE);
    if (operator.isEmpty()) {
      return false;
    }
    Optional<String> failure =
        ReportSender.send(report, operator, read(Wrapping.TOKEN_FILE).strip(), pace.report);
    if (failure.isPresent() && sayWhyNot) {
      err.println(
          "rankwire: the status will not show this start: the report to the operator failed: "
              + failure.get());
    }
    return failure.isEmpty();
  }

  /** Written at once, since a probe may end the container before the wrapper gives up. */
  private void writeTerminationMessage(String message) {
    String path =
        requireNonNullElse(
            container.terminationMessagePath(), WrappedContainer.DEFAULT_TERMINATION_MESSAGE_PATH);
    try {
      Files.writeString(Path.of(path), message, StandardOpenOption.TRUNCATE_EXISTING);
    } catch (IOException e) {
      err.println("rankwire: cannot write the termination message to " + path);
    }
  }

  /** An annotation that is not set gives an empty file. */
  private String read(String file) {
    try {
      return new String(Files.readAllBytes(podFolder.resolve(file)), UTF_8);
    } catch (IOException absent) {
      return "";
    }
  }
}
