package dev.rankwire.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.cli.Cli;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.HostReport;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.hardware.sysfs.Host;
import dev.rankwire.hardware.sysfs.SysfsTree;
import dev.rankwire.plan.NicFilter;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Shell;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On this machine HIP numbers the GPUs 3, 2, 1, 0, 7, 6, 5, 4 in PCI order. */
class HostCheckTest {
  @TempDir Path folder;

  private NodeType declared(boolean addressed) {
    Machine machine = Host.read(SysfsTree.mi300x(folder.resolve("whole")).root()).inRuntimeOrder();
    List<Gpu> gpus =
        machine.gpus().stream()
            .map(gpu -> new Gpu(addressed ? gpu.pci() : null, null, gpu.wiring()))
            .toList();
    return new NodeType(
        "", Map.of(), "", new Machine(gpus, machine.nics(), Vendor.AMD, null), NicFilter.NONE);
  }

  private HostReport twoGpus() {
    return Host.read(SysfsTree.mi300x(folder.resolve("part")).onlyGpus(0, 1).root());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWholeNodeIsInTheOrderDeclared(boolean addressed) {
    HostReport report = Host.read(SysfsTree.mi300x(folder.resolve("pod")).root());
    assertThat(new HostCheck(declared(addressed), report).ownGpus())
        .containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
  }

  @Test
  void someGpusAreFoundByAddressAndNeverGuessed() {
    HostReport report = twoGpus();
    assertThat(new HostCheck(declared(true), report).ownGpus()).containsExactly(2, 3);
    assertThatThrownBy(report::inRuntimeOrder).hasMessageContaining("only 2 of the 8");
  }

  @Test
  void withoutAddressesSuchAPodIsRefused() {
    NodeType type = declared(false);
    HostReport report = twoGpus();
    assertThatThrownBy(() -> new HostCheck(type, report)).hasMessageContaining("its pci");
  }

  @Test
  void itsWorkloadIsRefusedBeforeAnyEdit() {
    ObjectNode set = Fixtures.statefulSet("a", 1, 1);
    Fixtures.engine(set)
        .withObject("/resources/limits")
        .put("amd.com/gpu", 1)
        .remove("nvidia.com/gpu");
    Fixtures.engine(set).putArray("command").add("/serve.sh");
    ObjectNode resource = Fixtures.resource("a", 1, "topology: {gpus: [{nics: [a]}, {nics: [b]}]}");
    Shell result = Cli.run(Fixtures.stream(resource, set), "render", "-f", "-");
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).startsWith("UnsupportedPod").contains("its pci");
  }
}
