package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Refusal;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.manifest.Resources;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Map;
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
  private static final Map<String, Class<?>> SUBCOMMANDS = new LinkedHashMap<>();

  static {
    SUBCOMMANDS.put("plan", PlanCommand.class);
    SUBCOMMANDS.put("render", RenderCommand.class);
    SUBCOMMANDS.put("import", ImportCommand.class);
    SUBCOMMANDS.put("explain", ExplainCommand.class);
    SUBCOMMANDS.put("run", RunCommand.class);
    SUBCOMMANDS.put("completion", Completion.class);
  }

  private final InputStream stdin;

  private RankwireCommand(InputStream stdin) {
    this.stdin = stdin;
  }

  static int execute(String[] args, InputStream stdin, PrintWriter out, PrintWriter err) {
    if (args.length > 0 && (args[0].equals("plan") || args[0].equals("render"))) {
      Resources.prepareInBackground();
    }
    System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
    System.setProperty("picocli.disable.closures", "true");
    CommandLine commandLine = new CommandLine(new RankwireCommand(stdin));
    // Reading a subcommand's annotations is most of the start-up time, so only the named one is
    // read.
    boolean named =
        args.length > 0 && SUBCOMMANDS.containsKey(args[0]) && !args[0].equals("completion");
    SUBCOMMANDS.forEach(
        (name, type) -> {
          if (!named || name.equals(args[0])) {
            commandLine.addSubcommand(name, type);
          }
        });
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

  /** Answers --version. */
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
