package dev.rankwire.cli;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Json;
import dev.rankwire.target.Outcome;
import java.io.PrintWriter;
import java.util.ArrayList;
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
    List<PlanView> views = views(manifests.read(command));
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
                    view.workloadPlan()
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
          format == Format.json ? List.of() : view.warnings(),
          view.problems());
    }
    return views.stream().allMatch(view -> view.problems().isEmpty()) ? 0 : 1;
  }

  private static List<PlanView> views(ManifestSet manifestSet) {
    List<PlanView> views = new ArrayList<>();
    for (ManifestSet.Resource resource : manifestSet.resources()) {
      views.add(
          Refusal.about(
              manifestSet.resources().size() > 1 ? resource.name() : "",
              () -> view(manifestSet, resource)));
    }
    if (views.isEmpty()) {
      manifestSet
          .nodeTopologies()
          .forEach((name, spec) -> views.add(withoutWorkload(Settings.wholeNode(name, spec))));
    }
    if (views.isEmpty()) {
      throw new Refusal(Reason.InvalidInput, "the files hold no InferenceTopology or NodeTopology");
    }
    return views;
  }

  private static PlanView view(ManifestSet manifestSet, ManifestSet.Resource resource) {
    if (!manifestSet.hasWorkloads() || resource.target().isEmpty()) {
      return withoutWorkload(manifestSet.settings(resource));
    }
    Outcome outcome = manifestSet.run(resource, new WrapperSource.Webhook());
    return view(resource.name(), outcome.plan(), outcome.warnings(), outcome.problems());
  }

  private static PlanView withoutWorkload(Settings settings) {
    WorkloadPlan workloadPlan = WorkloadPlan.withoutWorkload(settings);
    return view(settings.name(), workloadPlan, workloadPlan.warnings(), List.of());
  }

  private static PlanView view(
      String name, WorkloadPlan workloadPlan, List<Finding> warnings, List<Finding> problems) {
    List<Finding> all = new ArrayList<>(warnings);
    if (!workloadPlan.isLiteral()) {
      String example =
          workloadPlan.plan().isPresent()
              ? "; those shown are for a pod with the first GPUs of the first kind of node"
              : "";
      all.add(new Finding(Reason.PerPodDelivery, "each pod gets its NICs as it starts" + example));
    }
    return new PlanView(name, workloadPlan, all, problems);
  }
}
