package dev.rankwire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;

/** The entry point. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    System.exit(
        RankwireCommand.execute(
            args,
            System.in,
            new PrintWriter(System.out, false, UTF_8),
            new PrintWriter(System.err, true, UTF_8)));
  }
}
