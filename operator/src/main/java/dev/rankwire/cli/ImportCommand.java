package dev.rankwire.cli;

import dev.rankwire.api.Api;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.dump.Dumps;
import dev.rankwire.hardware.sysfs.Host;
import dev.rankwire.plan.NicFilter;
import dev.rankwire.plan.Planner;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    description = "Turn hardware dumps into a NodeTopology.",
    footer = {
      "  rankwire import topo.txt ibstat.txt --name h100 > h100.yaml",
      "  ssh gpu-node 'nvidia-smi topo -m; ibstat' | rankwire import -",
      "  rankwire import --this-host"
    })
final class ImportCommand implements Runnable {
  /** UTF-8 takes up to three bytes for a character. */
  private static final int MAX_BYTES = 3 * Dumps.MAX_LENGTH;

  @Spec CommandSpec command;

  @Parameters(
      paramLabel = "FILE",
      description =
          "One dump (nvidia-smi topo -m, NCCL or RCCL XML, hwloc XML, Mooncake topology JSON) and any companions from the same node (ibstat, ibv_devinfo, ibdev2netdev, nvidia-smi --query-gpu CSV). - is standard input.")
  List<String> files = new ArrayList<>();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "The NodeTopology's name (default: gpu-node).")
  String name = "gpu-node";

  @Option(
      names = "--this-host",
      description =
          "Read this machine's sysfs, below RANKWIRE_HOST_ROOT (default: /), in place of files.")
  boolean thisHost;

  @Override
  public void run() {
    if (thisHost != files.isEmpty()) {
      throw new ParameterException(command.commandLine(), "Give either files or --this-host");
    }
    if (!name.matches(Api.OBJECT_NAME)) {
      throw new ParameterException(
          command.commandLine(),
          "--name takes a Kubernetes name: lower-case letters, digits, '-' and '.'");
    }
    Machine machine =
        thisHost ? Host.read(Host.root(System.getenv())).inRuntimeOrder() : readFiles();
    // The YAML comes first, because editing it is the remedy for most of the planner's refusals.
    PrintWriter out = command.commandLine().getOut();
    out.print(ImportedTopology.yaml(name, machine));
    out.flush();
    Findings.print(
        command.commandLine().getErr(),
        "",
        Planner.plan(machine, NicFilter.NONE).warnings(),
        List.of());
  }

  private Machine readFiles() {
    Map<String, String> texts = new LinkedHashMap<>();
    for (String file : files) {
      texts.computeIfAbsent(
          InputFiles.label(file),
          label -> InputFiles.read(file, RankwireCommand.stdin(command), MAX_BYTES));
    }
    return Dumps.read(texts);
  }
}
