package dev.rankwire.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Shell;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How long processes take to start: the operator, and each command. */
final class StartUp {
  private static final int RUNS = 5 * Rig.REPEATS;
  private static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  private StartUp() {}

  /** An SDK operator with no settings and nothing to do. */
  public static final class Untuned implements Reconciler<InferenceTopology> {
    public static void main(String[] args) {
      Operator operator = new Operator();
      operator.register(new Untuned());
      operator.start();
      System.out.println("is watching");
    }

    @Override
    public UpdateControl<InferenceTopology> reconcile(
        InferenceTopology resource, Context<InferenceTopology> context) {
      return UpdateControl.noUpdate();
    }
  }

  /** The least that a Java program costs. */
  public static final class Hello {
    private Hello() {}

    public static void main(String[] args) {
      System.out.println("hello");
    }
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  static void operator() throws Exception {
    try (Rig rig = new Rig("--no-controllers")) {
      Timings ours = new Timings();
      Timings untuned = new Timings();
      String classPath = System.getProperty("java.class.path");
      List<String> baseline =
          List.of(
              JAVA,
              "-Dkubeconfig=" + rig.cluster.dir.resolve("operator.kubeconfig"),
              "-cp",
              classPath,
              Untuned.class.getName());
      for (int run = 0; run < RUNS; run++) {
        String port = "" + freePort();
        ours.add(
            untilWatching(
                () -> rig.launch(List.of(), "--http-address", "127.0.0.1", "--http-port", port)));
        untuned.add(untilWatching(() -> new OperatorProcess(rig.cluster, baseline)));
      }
      Timings.ratioRow("Process start to ready, ms", ours, untuned);
    }
  }

  private static double untilWatching(Supplier<OperatorProcess> launch)
      throws InterruptedException {
    long start = System.nanoTime();
    OperatorProcess operator = launch.get();
    while (!operator.log().contains("is watching")) {
      assertThat(operator.process.isAlive()).as(operator.log()).isTrue();
      Thread.sleep(5);
    }
    double millis = (System.nanoTime() - start) / 1e6;
    operator.kill();
    return millis;
  }

  static void commands() throws Exception {
    Path scratch = Files.createTempDirectory(Shell.ROOT.resolve("operator/target"), "commands");
    String corpus = System.getenv("RANKWIRE_CORPUS");
    List<Path> dumps =
        corpus == null
            ? List.of(Shell.ROOT.resolve("operator/src/test/resources/dumps/hwloc.xml"))
            : List.of(
                Path.of(corpus, "nvidia-smi/oci-a100-8gpu-18nic.txt"),
                Path.of(corpus, "hwloc/aws-p5.48xl.xml"));
    Map<String, List<String>> commands = new LinkedHashMap<>();
    for (Path dump : dumps) {
      ObjectNode resource = Fixtures.resource("a", 8);
      resource.withObject("/spec").putObject("topology").put("dump", Files.readString(dump));
      Path manifest =
          Files.writeString(
              scratch.resolve(dump.getFileName() + ".yaml"), Fixtures.stream(resource));
      String size = " of a " + Files.size(dump) / 1000 + " kB dump";
      commands.put("`plan`" + size, List.of("plan", "-f", manifest.toString()));
      commands.put("`import`" + size, List.of("import", dump.toString()));
    }

    Map<String, List<String>> ways = new LinkedHashMap<>();
    ways.put("image", Rig.RANKWIRE);
    ways.put("launcher", List.of(Shell.ROOT.resolve("hack/rankwire").toString()));
    ways.put(
        "`java -jar`",
        List.of(JAVA, "-jar", Shell.ROOT.resolve("operator/target/rankwire.jar").toString()));
    List<String> hello =
        List.of(
            JAVA,
            "-cp",
            Shell.ROOT.resolve("operator/target/test-classes").toString(),
            Hello.class.getName());
    for (Map.Entry<String, List<String>> way : ways.entrySet()) {
      for (Map.Entry<String, List<String>> command : commands.entrySet()) {
        List<Timings> times =
            inTurns(
                Stream.of(way.getValue(), command.getValue()).flatMap(List::stream).toList(),
                hello);
        Timings.row(
            command.getKey() + ", " + way.getKey() + ", ms",
            times.get(0),
            times.get(1),
            "+" + Math.round(times.get(0).median() - times.get(1).median()));
      }
    }

    List<Timings> times = inTurns(render(scratch, 1000), render(scratch, 100));
    Timings.ratioRow("`render` of 1000 workloads, beside 100, ms", times.get(0), times.get(1));
  }

  private static List<String> render(Path scratch, int count) throws IOException {
    JsonNode[] objects =
        IntStream.range(0, count)
            .boxed()
            .flatMap(i -> Stream.of(Rig.resource(i, ""), Rig.statefulSet(i, 8)))
            .toArray(JsonNode[]::new);
    return Rig.command(
        "render",
        "-f",
        Files.writeString(scratch.resolve(count + ".yaml"), Fixtures.stream(objects)).toString());
  }

  /** The first run of each is left out: it fills the page cache. */
  private static List<Timings> inTurns(List<String> ours, List<String> baseline) throws Exception {
    List<Timings> times = List.of(new Timings(), new Timings());
    for (int run = -1; run < RUNS; run++) {
      for (int side = 0; side < 2; side++) {
        List<String> command = side == 0 ? ours : baseline;
        double millis = Timings.millis(() -> Shell.run("", command).succeeded());
        if (run >= 0) {
          times.get(side).add(millis);
        }
      }
    }
    return times;
  }
}
