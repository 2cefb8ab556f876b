package dev.rankwire.cli;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.manifest.Json;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    description = "Show each rank's NICs and the variables, without a cluster.",
    footer = {
      "  rankwire plan -f examples/sglang-tp16-two-nodes.yaml",
      "  kubectl get pod prefill-0 -o yaml | rankwire plan -f - -f topology.yaml",
      "  rankwire import topo.txt | rankwire plan -f - -o svg > node.svg"
    })
final class PlanCommand implements Callable<Integer> {
  enum Format {
    table,
    json,
    svg
  }

  @Spec CommandSpec command;
  @Mixin ManifestOptions manifests = new ManifestOptions();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table (the default), json or svg.")
  Format format = Format.table;

  @Override
  public Integer call() {
    List<PlanView> views = new PlanViews(manifests.read(command)).all();
    if (format == Format.svg && views.size() > 1) {
      throw new Refusal(
          Reason.InvalidInput, "a picture shows one resource, and the files hold " + views.size());
    }
    PrintWriter out = command.commandLine().getOut();
    PrintWriter err = command.commandLine().getErr();
    for (int i = 0; i < views.size(); i++) {
      PlanView view = views.get(i);
      switch (format) {
        case json -> out.println(Json.write(view.toJson()));
        case svg ->
            out.print(
                PlanPicture.svg(
                    view.name(),
                    view.first()
                        .plan()
                        .orElseThrow(
                            () ->
                                new Refusal(
                                    Reason.InvalidInput,
                                    "with discover, there is no hardware to draw until a pod starts"))
                        .node()));
        case table -> {
          out.print(i == 0 ? "" : "\n");
          view.printTable(out);
        }
      }
      out.flush();
      Findings.print(
          err,
          views.size() > 1 ? view.name() : "",
          format == Format.json ? List.of() : view.notes(),
          view.problems());
    }
    return views.stream().allMatch(view -> view.problems().isEmpty()) ? 0 : 1;
  }
}
