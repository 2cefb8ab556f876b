package dev.rankwire;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.cli.ManifestSet;
import dev.rankwire.hardware.Pasted;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Resources;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Shell;
import dev.rankwire.topology.NodeType;
import dev.rankwire.topology.NodeTypes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The manual's YAML is valid, its links lead somewhere, and it explains every reason. */
class DocsTest {
  private static final Pattern YAML_BLOCK =
      Pattern.compile("^( *)```ya?ml\n(.*?)^\\1```", Pattern.MULTILINE | Pattern.DOTALL);
  private static final Pattern LINK = Pattern.compile("\\]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");

  static List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.list(Shell.ROOT.resolve("docs"))) {
      return Stream.concat(
              Stream.of(Shell.ROOT.resolve("README.md"), Shell.ROOT.resolve("CHANGELOG.md")),
              docs.filter(page -> page.toString().endsWith(".md")).sorted())
          .toList();
    }
  }

  /**
   * A block with a kind is a whole document. One that starts with a comment says what it is part
   * of, and need only parse. Any other is part of an InferenceTopology's spec.
   */
  @ParameterizedTest
  @MethodSource("pages")
  void yamlBlocksAreValid(Path page) throws IOException {
    for (MatchResult block : YAML_BLOCK.matcher(Files.readString(page)).results().toList()) {
      String text = Pasted.clean(block.group(2));
      List<Document> documents = Document.readAll(page.getFileName().toString(), text);
      assertThat(documents).as(text).isNotEmpty();
      JsonNode first = documents.get(0).tree();
      if (first.has("kind")) {
        ManifestSet manifestSet = new ManifestSet(documents);
        manifestSet
            .nodeTopologies()
            .forEach((name, spec) -> NodeTypes.ofNodeTopology(name, spec).plan());
        manifestSet.resources().stream()
            .filter(resource -> resource.spec().topology().nodeTopologies() == null)
            .forEach(
                resource -> manifestSet.settings(resource).nodeTypes().forEach(NodeType::plan));
      } else if (!text.startsWith("#")) {
        ObjectNode resource = Fixtures.resource("a", 1);
        resource
            .withObject("/spec")
            .setAll((ObjectNode) (first.has("spec") ? first.get("spec") : first));
        if (resource.get("spec").has("selector")) {
          resource.withObject("/spec").remove("targetRef");
        }
        Resources.inferenceTopology(resource, documents.get(0));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void linksLeadSomewhere(Path page) throws IOException {
    for (MatchResult link : LINK.matcher(Files.readString(page)).results().toList()) {
      Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
      assertThat(target).exists();
      if (link.group(2) != null) {
        assertThat(
                Files.readAllLines(target).stream()
                    .filter(line -> line.startsWith("#"))
                    .map(DocsTest::anchor))
            .as(link.group())
            .contains(link.group(2));
      }
    }
  }

  private static String anchor(String heading) {
    return heading
        .toLowerCase(Locale.ROOT)
        .replaceAll("[^a-z0-9_ -]", "")
        .strip()
        .replace(' ', '-');
  }

  @Test
  void troubleshootingHasARowForEachReasonAndNoOther() throws IOException {
    String page = Files.readString(Shell.ROOT.resolve("docs/troubleshooting.md"));
    List<String> rows =
        Pattern.compile("^\\| `([A-Z]\\w+)` \\|", Pattern.MULTILINE)
            .matcher(page)
            .results()
            .map(row -> row.group(1))
            .toList();
    assertThat(rows)
        .containsExactlyInAnyOrderElementsOf(Stream.of(Reason.values()).map(Reason::name).toList());
  }
}
