package dev.rankwire.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.exec.HostWrapper;
import dev.rankwire.exec.OwnProcess;
import dev.rankwire.hardware.Pasted;
import dev.rankwire.inject.Settings;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    description = "Start an engine on this Linux host, with each rank's NICs.",
    footer = "  rankwire exec -f topology.yaml -- python3 -m sglang.launch_server --tp-size 8")
final class ExecCommand implements Callable<Integer> {
  private static final int MAX_BYTES = 8 * 1024 * 1024;

  @Spec CommandSpec command;

  @Option(
      names = {"-f", "--filename"},
      required = true,
      paramLabel = "FILE",
      description =
          "One InferenceTopology, which needs no targetRef, and the NodeTopology objects that it names. Repeat for more files.")
  List<String> files;

  @Option(
      names = "--node-topology",
      paramLabel = "NAME",
      description = "Which of the resource's several nodeTopologies describes this host.")
  String nodeTopology = "";

  @Parameters(arity = "1..*", paramLabel = "COMMAND", description = "The engine and its arguments.")
  List<String> words = List.of();

  @Override
  public Integer call() throws IOException {
    if (!System.getProperty("os.name").equals("Linux")) {
      throw new Refusal(Reason.InvalidInput, "exec needs Linux; rankwire plan runs anywhere");
    }
    OwnProcess process = OwnProcess.capture(words.size());
    Settings settings = settings();
    if (settings.nodeTypes().size() > 1 && nodeTopology.isEmpty()) {
      throw new Refusal(
          Reason.AmbiguousTopology,
          "say which kind of node this is, with --node-topology and one of "
              + String.join(", ", settings.nodeTopologies().keySet()));
    }
    return HostWrapper.run(process, settings, nodeTopology, command.commandLine().getErr());
  }

  private Settings settings() {
    List<Map.Entry<String, InferenceTopologySpec>> resources = new ArrayList<>();
    Map<String, NodeTopologySpec> nodes = new HashMap<>();
    for (String file : files) {
      String text = InputFiles.read(file, RankwireCommand.stdin(command), MAX_BYTES);
      for (Document document : Document.readAll(InputFiles.label(file), Pasted.clean(text))) {
        for (ObjectNode object : document.objects()) {
          String name = Json.name(object.path("metadata"));
          if (!Resources.isRankwires(object)) {
            continue;
          }
          if (object.path("kind").asText().equals(Resources.NODE_TOPOLOGY)) {
            nodes.put(name, Resources.nodeTopology(object, document));
            continue;
          }
          // The command is the target here, but the schema asks for one.
          if (object.path("spec") instanceof ObjectNode spec
              && !spec.has("targetRef")
              && !spec.has("selector")) {
            spec.putObject("targetRef").put("name", "engine");
          }
          resources.add(Map.entry(name, Resources.inferenceTopology(object, document)));
        }
      }
    }
    if (resources.size() != 1) {
      throw new Refusal(
          Reason.InvalidInput,
          "the files must hold one InferenceTopology, and they hold " + resources.size());
    }
    return Settings.resolve(
        resources.get(0).getKey(),
        resources.get(0).getValue(),
        name -> Optional.ofNullable(nodes.get(name)));
  }
}
