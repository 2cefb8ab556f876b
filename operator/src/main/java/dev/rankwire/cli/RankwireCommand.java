package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Refusal;
import dev.rankwire.kube.ClusterUnavailable;
import java.io.InputStream;
import java.io.PrintWriter;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/** The command line: 0 for success, 1 for a refusal, 2 for wrong usage. */
@Command(
    name = "rankwire",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    versionProvider = RankwireCommand.Version.class,
    description = "Tells every rank of an SGLang or vLLM server which RDMA NICs to use.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  nvidia-smi topo -m | rankwire import - --name h100 > h100.yaml",
      "  rankwire plan -f h100.yaml -f deepseek.yaml",
      "  rankwire explain deepseek -n serving"
    })
final class RankwireCommand {
  private final InputStream stdin;

  private RankwireCommand(InputStream stdin) {
    this.stdin = stdin;
  }

  static int execute(String[] args, InputStream stdin, PrintWriter out, PrintWriter err) {
    CommandLine commandLine =
        new CommandLine(new RankwireCommand(stdin))
            .addSubcommand("check", CheckCommand.class)
            .addSubcommand("plan", PlanCommand.class)
            .addSubcommand("render", RenderCommand.class)
            .addSubcommand("import", ImportCommand.class)
            .addSubcommand("explain", ExplainCommand.class)
            // The engine's own options are not exec's.
            .addSubcommand("exec", new CommandLine(ExecCommand.class).setStopAtPositional(true))
            .addSubcommand("install", InstallCommand.class)
            .addSubcommand("run", RunCommand.class)
            .addSubcommand("completion", Completion.class);
    int status =
        commandLine
            .setOut(out)
            .setErr(err)
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> {
                  if (failure instanceof Refusal refusal) {
                    err.println(refusal.finding());
                  } else if (failure instanceof ClusterUnavailable) {
                    err.println("rankwire: " + failure.getMessage());
                  } else {
                    throw failure;
                  }
                  return 1;
                })
            .execute(args);
    out.flush();
    err.flush();
    return status;
  }

  static InputStream stdin(CommandSpec command) {
    return ((RankwireCommand) command.root().userObject()).stdin;
  }

  static String version() {
    return requireNonNullElse(RankwireCommand.class.getPackage().getImplementationVersion(), "dev");
  }

  /** Gives --version its text. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"rankwire " + version()};
    }
  }

  @Command(
      description = "Print a completion script for bash and zsh.",
      footer = "  source <(rankwire completion)")
  static final class Completion implements Runnable {
    @Spec CommandSpec command;

    @Override
    public void run() {
      command
          .commandLine()
          .getOut()
          .print(AutoComplete.bash("rankwire", command.root().commandLine()));
    }
  }
}
