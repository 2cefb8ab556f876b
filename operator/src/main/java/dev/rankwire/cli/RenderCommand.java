package dev.rankwire.cli;

import dev.rankwire.Refusal;
import dev.rankwire.cli.pods.Resource;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.target.Outcome;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    description = "Print the same documents with their workloads injected, for GitOps.",
    footer = {
      "  rankwire render -f deepseek.yaml | kubectl apply -f -",
      "  helm template ./chart | rankwire render -f -"
    })
final class RenderCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin ManifestOptions manifests = new ManifestOptions();
  @Mixin ImageOption image = new ImageOption();

  @Override
  public Integer call() {
    ManifestSet manifestSet = manifests.read(command);
    PrintWriter err = command.commandLine().getErr();
    boolean ready = true;
    for (Resource resource : manifestSet.resources()) {
      String label = manifestSet.resources().size() > 1 ? resource.name() : "";
      if (resource.target().isEmpty()) {
        err.println(
            "warning: "
                + resource.name()
                + " has a selector, which needs the operator: it is printed as it is, and the operator injects its pods as they are created");
        continue;
      }
      Outcome outcome =
          Refusal.about(
              label,
              () ->
                  manifestSet.run(
                      resource,
                      image.isEmpty()
                          ? new WrapperSource.None(
                              "render does not know Rankwire's image; give it with --image or RANKWIRE_IMAGE")
                          : new WrapperSource.Template(image.get())));
      Findings.print(err, label, outcome.warnings(), outcome.problems());
      ready &= outcome.problems().isEmpty();
    }
    if (manifestSet.resources().isEmpty()) {
      err.println("warning: the files hold no InferenceTopology, so nothing is injected");
    }
    // Nothing is printed otherwise, so that a pipe into kubectl applies nothing.
    if (ready) {
      command.commandLine().getOut().print(manifestSet.toYaml());
    }
    return ready ? 0 : 1;
  }
}
