package dev.rankwire.cli;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.exec.Installer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description = "Copy the wrapper out of Rankwire's image, as a pod's init container does.",
    footer = "  rankwire install /rankwire")
final class InstallCommand implements Runnable {
  @Parameters(paramLabel = "FOLDER", description = "Where the engine's container will find it.")
  Path folder = Path.of("");

  @Override
  public void run() {
    Path runtime = Path.of(System.getProperty("java.home"));
    Path wrapper = Path.of(System.getProperty("java.class.path")).resolveSibling("wrapper");
    if (!Files.isDirectory(wrapper)) {
      throw new Refusal(
          Reason.InvalidInput,
          "install works only in Rankwire's image, which holds the wrapper's runtime; on a host, use rankwire exec");
    }
    try {
      Installer.install(wrapper, runtime, folder);
    } catch (IOException e) {
      throw new Refusal(
          Reason.InvalidInput,
          "cannot copy the wrapper to %s: %s. It needs a folder that this user can write, with 150 MB free"
              .formatted(folder, e));
    }
  }
}
