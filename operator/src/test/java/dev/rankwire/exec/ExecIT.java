package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.sysfs.SysfsTree;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs the wrapper as a process on a made-up host, and reads the engine's own /proc. */
@EnabledOnOs(OS.LINUX)
class ExecIT {
  private static final String LAUNCHER = "\"$LAUNCHER\" exec -f \"$FOLDER/topology.yaml\" --";
  private static final String JAR = "\"$JAVA\" -jar \"$JAR\" exec -f \"$FOLDER/topology.yaml\"";
  private static final String IN_POD =
      "\"$JAVA\" -Drankwire.home=\"$FOLDER\" -cp \"$JAR\" dev.rankwire.exec.PodMain";

  /** A program that waits for its input, with arguments that are easy to damage. */
  private static final String ENGINE =
      " cat -- - '' 'two words' \"it's\" '\"' $'a\\nb' $'\\xff\\xfe' é '$$(HOME)' '$(OTHER)' '*' @file -- -h -f ''";

  @TempDir Path folder;
  private final List<Process> processes = new ArrayList<>();
  private SysfsTree host;

  @BeforeEach
  void createHost() throws IOException {
    host = SysfsTree.dgxH100(folder.resolve("host")).onlyGpus(4, 5);
    String spec = "tensorParallelSize: 2, " + Pods.DISCOVER;
    Files.writeString(
        folder.resolve("topology.yaml"),
        "{apiVersion: rankwire.dev/v1alpha1, kind: InferenceTopology, metadata: {name: test}, spec: {"
            + spec
            + "}}");
    Files.writeString(folder.resolve("settings"), Pods.stored(spec));
    Files.writeString(folder.resolve("message"), "");
  }

  @AfterEach
  void stopProcesses() {
    processes.forEach(Process::destroyForcibly);
  }

  @Test
  void throughTheLauncherTheProcessIsAsItWouldHaveBeen() throws Exception {
    assertSameProcess(
        "ulimit -Sn 777; umask 027; exec 7</dev/zero 12>/dev/null;"
            + " exec env --ignore-signal=HUP,PIPE --block-signal=USR1 a.b-c=1 $'RAW=\\xff\\n' EMPTY="
            + " JAVA_TOOL_OPTIONS=-Xbroken _JAVA_OPTIONS=-Xbroken JDK_JAVA_OPTIONS=-Xbroken"
            + " LD_LIBRARY_PATH=/nowhere ",
        LAUNCHER);
  }

  /** The JVM raises the soft limit on open files unless an option tells it not to. */
  @Test
  void fromTheJarAloneToo() throws Exception {
    assertSameProcess(
        "ulimit -Sn $(ulimit -Hn); exec 7</dev/zero;"
            + " exec env --ignore-signal=HUP --block-signal=USR1 a.b-c=1 $'RAW=\\xff\\n' ",
        JAR);
  }

  @Test
  void inputOutputAndExitStatusAreTheEngines() throws Exception {
    Process engine =
        start("exec " + LAUNCHER + " sh -c 'read x; echo $x $0; exit 7' '$(RANKWIRE_NICS)'");
    engine.getOutputStream().write("hello\n".getBytes(ISO_8859_1));
    engine.getOutputStream().close();
    assertThat(engine.getInputStream()).hasContent("hello mlx5_6,mlx5_9");
    assertThat(engine.waitFor()).isEqualTo(7);
    assertThat(log()).containsPattern("1 +5 +1 +0 +0 +mlx5_9 +PXB");
  }

  @Test
  void aConfigFileIsFoundByARelativeNameInAnyLocale() throws Exception {
    Process engine =
        start(
            """
            cd "$FOLDER"; echo {} >'é +.json'
            export LC_ALL=C RANKWIRE_ADDRESS=10.1.2.3 SGLANG_HICACHE_MOONCAKE_CONFIG_PATH='é +.json'
            printf '#!/bin/sh\\ncat "$SGLANG_HICACHE_MOONCAKE_CONFIG_PATH"' >python3; chmod +x python3
            TMPDIR=$FOLDER PATH=$FOLDER:$PATH exec %s python3 -m sglang.launch_server --hicache-storage-backend mooncake
            """
                .formatted(LAUNCHER));
    assertThat(new String(engine.getInputStream().readAllBytes(), ISO_8859_1))
        .as(log())
        .contains("mlx5_9", "10.1.2.3");
    assertThat(folder).isDirectoryContaining("glob:**/rankwire-*");
  }

  @Test
  void aCommandThatCannotStartEndsAsInAShell() throws Exception {
    assertThat(start("exec " + LAUNCHER + " no-such-engine").waitFor()).isEqualTo(127);
    assertThat(log()).contains("rankwire: cannot start no-such-engine: No such file");
    assertThat(start("exec " + LAUNCHER + " \"$FOLDER/settings\"").waitFor()).isEqualTo(126);
  }

  @Test
  void aRefusalRunsNothing() throws Exception {
    host.onlyGpus();
    assertThat(start("exec " + LAUNCHER + " touch \"$FOLDER/ran\"").waitFor()).isEqualTo(1);
    assertThat(log()).startsWith("NoGpus: ");
    assertThat(folder.resolve("ran")).doesNotExist();
  }

  @Test
  void inAPodTheProbeAndOtherCommandsFollowTheEnginesProcess() throws Exception {
    assertThat(probePasses()).isFalse();
    Process engine = started("exec " + IN_POD + " cat");
    assertThat(probePasses()).isTrue();

    host.down("mlx5_6");
    Process other = start("exec " + IN_POD + " printenv RANKWIRE_NICS");
    assertThat(other.getInputStream()).hasContent("mlx5_6,mlx5_9");
    assertThat(log()).doesNotContain("rankwire:");

    engine.destroy();
    assertThat(engine.waitFor()).isEqualTo(143);
    assertThat(probePasses()).isFalse();
    assertThat(proc(started("exec " + IN_POD + " cat"), "environ"))
        .contains("RANKWIRE_NICS=")
        .doesNotContain("mlx5_6");
  }

  @Test
  void aWaitingWrapperEndsOnSigterm() throws Exception {
    host.onlyGpus(4);
    Process wrapper = start("exec " + IN_POD + " cat");
    Eventually.holds(() -> assertThat(log()).contains("trying again"));
    assertThat(probePasses()).isFalse();
    wrapper.destroy();
    assertThat(wrapper.waitFor()).isEqualTo(143);
    assertThat(folder.resolve("message")).content().contains("TopologyMismatch");
  }

  private void assertSameProcess(String setUp, String wrapper) throws Exception {
    Process plain = started(setUp + ENGINE);
    Process wrapped = started(setUp + wrapper + ENGINE);
    assertThat(stateOf(wrapped)).isEqualTo(stateOf(plain));
    assertThat(proc(wrapped, "environ"))
        .startsWith(proc(plain, "environ") + "RANKWIRE_NICS=mlx5_6,mlx5_9\0");
  }

  private Map<String, Object> stateOf(Process process) throws IOException {
    Map<String, Object> state = new LinkedHashMap<>();
    state.put("arguments", proc(process, "cmdline"));
    state.put("limits", proc(process, "limits"));
    state.put(
        "status",
        proc(process, "status")
            .lines()
            .filter(line -> line.matches("(Sig(Blk|Ign|Cgt)|Umask|Threads):.*"))
            // glibc keeps signals 32 and 33 for its threads, and lets no program set them.
            .map(line -> line.replace("SigIgn:\t000000018", "SigIgn:\t000000008"))
            .toList());
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + process.pid() + "/fd"))) {
      state.put("descriptors", descriptors.map(Path::getFileName).sorted().toList());
    }
    state.put("children", process.children().count());
    return state;
  }

  /** Returns once cat runs under the process id that was started. */
  private Process started(String script) throws IOException {
    Process process = start(script);
    process.getOutputStream().write('x');
    process.getOutputStream().flush();
    assertThat(process.getInputStream().read()).as(log()).isEqualTo('x');
    assertThat(proc(process, "comm")).isEqualTo("cat\n");
    return process;
  }

  private Process start(String script) throws IOException {
    // In a file, since Java would encode an argument by the locale.
    Path file = Files.writeString(Files.createTempFile(folder, "start", ".sh"), script);
    ProcessBuilder builder =
        new ProcessBuilder("bash", file.toString()).redirectError(folder.resolve("log").toFile());
    String java = System.getProperty("java.home");
    builder
        .environment()
        .putAll(
            Map.of(
                "FOLDER", folder.toString(),
                "LAUNCHER", Shell.ROOT.resolve("hack/rankwire").toString(),
                "JAR", Shell.ROOT.resolve("operator/target/rankwire.jar").toString(),
                "JAVA_HOME", java,
                "JAVA", java + "/bin/java",
                "RANKWIRE_HOST_ROOT", host.root().toString(),
                "RANKWIRE_SETTINGS_FOLDER", folder.toString(),
                "RANKWIRE_CONTAINER",
                    Json.write(new WrappedContainer("engine", 2, false, folder + "/message"))));
    Process process = builder.start();
    processes.add(process);
    return process;
  }

  private boolean probePasses() throws Exception {
    String script =
        Files.readString(Shell.ROOT.resolve("operator/src/image/wrapper/exec"))
            .replace(Wrapping.FOLDER + "/", folder + "/");
    Files.writeString(folder.resolve("exec"), script);
    return start("exec sh \"$FOLDER/exec\" " + Wrapping.STARTED_OPTION).waitFor() == 0;
  }

  private static String proc(Process process, String file) throws IOException {
    return Files.readString(Path.of("/proc/" + process.pid(), file), ISO_8859_1);
  }

  private String log() throws IOException {
    return Files.readString(folder.resolve("log"), ISO_8859_1);
  }
}
