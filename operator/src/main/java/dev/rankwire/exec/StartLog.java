package dev.rankwire.exec;

import dev.rankwire.Table;
import java.io.PrintWriter;

/** What the wrapper writes to standard error before the engine's own output. */
final class StartLog {
  private StartLog() {}

  static void print(Report report, PrintWriter err) {
    if (!report.ranks().isEmpty()) {
      err.println("rankwire: the NICs of each rank");
      Table table = new Table("GPU", "NODE-GPU", "TP", "PP", "DP", "NICS", "DISTANCE");
      for (Report.Rank rank : report.ranks()) {
        table.add(
            rank.gpu(),
            rank.nodeGpu(),
            rank.tpRank(),
            rank.ppRank(),
            rank.dpRank(),
            rank.nics(),
            rank.distance());
      }
      table.print(err);
    }
    if (report.cause() != null) {
      err.println(
          (report.outcome() == Report.Outcome.Refused
                  ? "rankwire: the engine is not started: "
                  : "rankwire: the engine starts on its template's values, which fail the check: ")
              + report.cause());
    }
    report.problems().forEach(problem -> err.println("rankwire: error: " + problem));
    report.warnings().forEach(warning -> err.println("rankwire: warning: " + warning));
    err.flush();
  }
}
