package dev.rankwire.cli;

import static dev.rankwire.cli.Cli.run;
import static dev.rankwire.hardware.dump.Samples.fixture;
import static dev.rankwire.hardware.dump.Samples.fixturePath;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.rankwire.hardware.dump.Samples;
import dev.rankwire.hardware.sysfs.Host;
import dev.rankwire.hardware.sysfs.SysfsTree;
import dev.rankwire.support.Shell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImportCommandTest {
  private static final String MATRIX = fixture("matrix.txt");
  private static final String NODE_TOPOLOGY =
      "apiVersion: rankwire.dev/v1alpha1\nkind: NodeTopology\nmetadata: {name: gpu-node}\nspec:\n";

  private static Shell plan(String manifests) {
    return run(manifests, "plan", "-f", "-", "-o", "json");
  }

  private static String withDump(String dump) {
    return NODE_TOPOLOGY + "  dump: " + TextNode.valueOf(dump) + "\n";
  }

  private static JsonNode ranks(Shell result) throws IOException {
    assertThat(result.status()).as(result.err()).isZero();
    return new ObjectMapper().readTree(result.out()).required("ranks");
  }

  @Test
  void writesShortYaml() {
    Shell result =
        run(
            MATRIX,
            "import",
            "-",
            fixturePath("ibv_devinfo.txt").toString(),
            fixturePath("gpus.csv").toString(),
            "--name",
            "no");
    assertThat(result.status()).isZero();
    assertThat(result.err()).isEmpty();
    assertThat(result.out().lines())
        .hasSize(18)
        .contains(
            "  name: \"no\"",
            "    - {name: mlx5_1, linkLayer: Ethernet, numa: 0, down: true}",
            "    - {pci: \"0000:3a:00.0\", numa: 0, links: {mlx5_2: PIX, mlx5_0: NODE, mlx5_1: NODE, mlx5_3: SYS, mlx5_10: SYS}}  # GPU1",
            "    - {name: mlx5_10, linkLayer: Ethernet, speedGbps: 200, numa: 1}");
  }

  @Test
  void anAmbiguousMachineFailsButGivesYamlToEdit() throws IOException {
    Shell result = run(MATRIX, "import", "-");
    assertThat(result.status()).isEqualTo(1);
    assertThat(result.err()).contains("AmbiguousNics", "mlx5_0, mlx5_1");
    String suggested = result.err().substring(result.err().indexOf("includeNics: [")).strip();
    Shell unedited = plan(result.out().replace("# includeNics: []", suggested));
    assertThat(unedited.status()).isEqualTo(1);
    assertThat(unedited.err()).contains("includeNics");
    String edited =
        result.out().replace("# includeNics: []", "includeNics: [mlx5_1, mlx5_2, mlx5_3, mlx5_10]");
    assertThat(ranks(plan(edited)).at("/0/nics").toString()).isEqualTo("[\"mlx5_1\"]");
  }

  @Test
  void downComputeNicsDoNotHandRanksToStorage() {
    String dump =
        MATRIX
            + fixture("ibstat.txt")
                .replaceAll("Active(?=\\s+Physical state: LinkUp\\s+Rate: 400)", "Down")
                .replace("Rate: 400", "Rate: 10");
    Shell imported = run(dump, "import", "-");
    assertThat(plan(withDump(dump)).err()).contains("AmbiguousNics");
    assertThat(imported.status()).isEqualTo(1);
    assertThat(plan(imported.out()).status()).isEqualTo(1);
    assertThat(plan(imported.out()).err()).contains("includeNics");
  }

  @Test
  void badInputPrintsNoYaml() {
    Shell stray = run("hello", "import", fixturePath("nccl.xml").toString(), "-");
    assertThat(stray.status()).isEqualTo(1);
    assertThat(stray.out()).isEmpty();
    assertThat(stray.err()).contains("InvalidDump", "standard input is in no format");
    assertThat(run("", "import").status()).isEqualTo(2);
    assertThat(run("", "import", "-", "--this-host").status()).isEqualTo(2);
    assertThat(run(MATRIX, "import", "-", "--name", "a: b").status()).isEqualTo(2);
  }

  @Test
  void importThenPlanEqualsPlanOfTheDump() {
    String numbered = MATRIX.replace("mlx5_10", "1e3").replace("mlx5_3", "null");
    String oneNic = "GPU0 GPU1 mlx5_0\nGPU0 X SYS PIX\nGPU1 SYS X SYS\n";
    for (String dump :
        List.of(
            MATRIX,
            numbered,
            oneNic,
            MATRIX + fixture("ibstat.txt") + fixture("gpus.csv"),
            fixture("nccl.xml"))) {
      assertSamePlans(dump);
    }
  }

  @Test
  void importThenPlanEqualsPlanOfEveryRealDump() throws IOException {
    for (Path file : Samples.corpusFiles("nvidia-smi", "nccl-xml", "hwloc")) {
      assertSamePlans(Samples.text(file));
    }
  }

  private static void assertSamePlans(String dump) {
    Shell imported = run(dump, "import", "-");
    assertThat(imported.status()).isEqualTo(plan(withDump(dump)).status());
    if (!imported.out().isEmpty()) {
      for (String filter :
          List.of("", "  excludeNics: ['*0']\n", "  includeNics: ['*1', '*2', '*9s0']\n")) {
        assertThat(plan(imported.out() + filter))
            .as(imported.out())
            .isEqualTo(plan(withDump(dump) + filter));
      }
    }
  }

  @Test
  void whicheverPortsAreDownTheImportPlansAsTheDumpDoes() {
    String[] devices = fixture("ibstat.txt").split("(?=CA ')");
    for (int down = 1; down < 1 << devices.length; down++) {
      StringBuilder dump = new StringBuilder(MATRIX);
      for (int i = 0; i < devices.length; i++) {
        dump.append((down >> i & 1) == 1 ? devices[i].replace("Active", "Down") : devices[i]);
      }
      assertSamePlans(dump.toString());
    }
  }

  @Test
  void aHostReadFromSysfsImports(@TempDir Path root) throws IOException {
    String yaml = ImportedTopology.yaml("dgx", Host.read(SysfsTree.dgxH100(root).root()).machine());
    assertThat(ranks(plan(yaml)).findValues("nics"))
        .extracting(nics -> nics.get(0).asText())
        .isEqualTo(SysfsTree.DGX_COMPUTE);
  }

  @Test
  void aPastedManifestPlansAsTheCleanOne() throws IOException {
    String manifest = run(fixture("nccl.xml"), "import", "-").out();
    String paste = "\uFEFFOur node:\n```yaml\n$ cat node.yaml\n" + manifest.indent(4) + "```\n";
    assertThat(ranks(plan(paste.replace("\n", "\r\n")))).isEqualTo(ranks(plan(manifest)));
  }
}
