package dev.rankwire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.io.Writer;

/** An AOT cache records one process, so hack/image has this one run each command in turn. */
final class Training {

  private Training() {}

  /** Takes an example's path, and a folder to install the wrapper in. */
  public static void main(String[] args) {
    execute("plan", "-f", args[0]);
    execute("render", "-f", args[0], "--image", "rankwire");
    execute("install", args[1]);
  }

  private static void execute(String... args) {
    PrintWriter discarded = new PrintWriter(Writer.nullWriter());
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    int status = RankwireCommand.execute(args, System.in, discarded, err);
    if (status != 0) {
      System.exit(status);
    }
  }
}
