package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.manifest.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** The entry point behind {@code /rankwire/exec}. Its arguments are the command. */
public final class PodMain {
  /** A postStart hook begins while the engine's own wrapper is still planning. */
  private static final Duration WAIT_FOR_ENGINE = Duration.ofSeconds(5);

  /** Stands in for the kubelet's volume when the image is built, and in tests. */
  static final String POD_FOLDER_VARIABLE = "RANKWIRE_SETTINGS_FOLDER";

  private PodMain() {}

  public static void main(String[] args) {
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    int status = 1;
    try {
      status = run(OwnProcess.capture(args.length), err);
    } catch (IOException | InterruptedException | RuntimeException | LinkageError failure) {
      err.println("rankwire: " + PodWrapper.unexpected(failure).message());
    }
    System.exit(status);
  }

  private static int run(OwnProcess process, PrintWriter err)
      throws IOException, InterruptedException {
    Command command = process.command();
    String described = command.variables().get(WrappedContainer.VARIABLE);
    if (described == null) {
      err.println(
          "rankwire: %s is not set, so Rankwire has not wrapped this container; outside a pod, use rankwire exec -f FILE -- COMMAND"
              .formatted(WrappedContainer.VARIABLE));
      return 1;
    }
    WrappedContainer container = Json.mapper().readValue(described, WrappedContainer.class);
    Path home = Path.of(System.getProperty("rankwire.home", Wrapping.FOLDER));
    Starts starts =
        new Starts(
            home.resolve(Installer.STATE_FOLDER).resolve(container.name()),
            ProcessHandle.current().pid());
    Optional<Path> engine = starts.earlier();
    if (engine.isPresent()) {
      return process.become(editsOf(engine.get(), err).applyTo(command), err);
    }

    Path podFolder =
        Path.of(command.variables().getOrDefault(POD_FOLDER_VARIABLE, Wrapping.POD_FOLDER));
    return new PodWrapper(command, container, podFolder, starts, PodWrapper.Pace.NORMAL, err)
        .prepare()
        .map(edits -> process.become(edits.applyTo(command), err))
        .orElse(1);
  }

  /** For kubectl exec, a probe or a hook: what the engine got, whatever the host shows by now. */
  private static Edits editsOf(Path engine, PrintWriter err)
      throws IOException, InterruptedException {
    long deadline = System.nanoTime() + WAIT_FOR_ENGINE.toNanos();
    while (Starts.editsOf(engine).isEmpty() && System.nanoTime() - deadline < 0) {
      Thread.sleep(PodWrapper.Pace.NORMAL.poll().toMillis());
    }
    Optional<Edits> edits = Starts.editsOf(engine);
    if (edits.isEmpty()) {
      err.println("rankwire: the engine has not started, so no variable is set; see its log");
    }
    return edits.orElse(Edits.NONE);
  }
}
