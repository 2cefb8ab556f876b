package dev.rankwire.cli;

import dev.rankwire.hardware.Pasted;
import dev.rankwire.manifest.Document;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** The files that {@code plan} and {@code render} read. */
final class ManifestOptions {
  static final int MAX_BYTES = 64 * 1024 * 1024;

  @Option(
      names = {"-f", "--filename"},
      required = true,
      paramLabel = "FILE",
      description = "YAML or JSON manifests; - is standard input. Repeat for more.")
  List<Path> files;

  ManifestSet read(CommandSpec command) {
    List<Document> documents = new ArrayList<>();
    for (Path file : files) {
      String text = InputFiles.read(file.toString(), RankwireCommand.stdin(command), MAX_BYTES);
      documents.addAll(Document.readAll(InputFiles.label(file.toString()), Pasted.clean(text)));
    }
    return new ManifestSet(documents);
  }
}
