package dev.rankwire.exec;

import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WrappedContainer;
import java.io.IOException;
import java.io.PrintWriter;

/** The wrapper outside Kubernetes. It reports to nobody, and refuses without waiting. */
public final class HostWrapper {
  private HostWrapper() {}

  /**
   * Becomes the command, or else returns an exit status. Refuses by throwing.
   *
   * @param nodeTopology which of several NodeTopology objects describes this host
   */
  public static int run(OwnProcess process, Settings settings, String nodeTopology, PrintWriter err)
      throws IOException {
    Attempt.Result result =
        new Attempt(
                process.command(),
                new WrappedContainer("engine", null, false, null),
                Report.digestOf(""),
                EngineFiles.inTemporaryFolder(process.command().variables()))
            .run(settings, () -> nodeTopology);
    StartLog.print(result.report(), err);
    return process.become(result.edits().applyTo(process.command()), err);
  }
}
