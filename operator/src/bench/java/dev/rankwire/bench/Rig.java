package dev.rankwire.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.bench.BareClient.Call;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorProcess;
import dev.rankwire.support.Shell;
import dev.rankwire.support.TestCluster;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A control plane, the clients that load it, and the operator as the image runs it. */
final class Rig implements AutoCloseable {
  /** The command line of the image's entry point, from hack/bench. */
  static final List<String> RANKWIRE = List.of(System.getProperty("rankwire.command").split("\n"));

  static final int REPEATS = Integer.getInteger("repeats", 3);
  static final int WORKLOADS = Integer.getInteger("workloads", 1000);

  /** Tensor-parallel size and the rest of the spec; workloads take them in turn. */
  private static final List<Map.Entry<Integer, String>> SHAPES =
      List.of(
          Map.entry(8, ""),
          Map.entry(16, "fabric: {gidIndex: 3}"),
          Map.entry(8, "engine: vLLM, topology: {preset: oci-h100}"));

  final TestCluster cluster;
  final BareClient admin;

  /** With the operator's identity, so that it pays the same for authorization and audit. */
  final BareClient bare;

  private final RandomAccessFile audit;
  private final Map<String, Integer> writes = new HashMap<>();
  private int namespaces;

  Rig(String... options) throws Exception {
    cluster = new TestCluster(options);
    admin = new BareClient(cluster.dir.resolve("kubeconfig"));
    bare = new BareClient(cluster.dir.resolve("operator.kubeconfig"));
    audit = new RandomAccessFile(cluster.dir.resolve("audit.log").toFile(), "rw");
  }

  static List<String> command(String... args) {
    return Stream.concat(RANKWIRE.stream(), Stream.of(args)).toList();
  }

  static int shapes() {
    return SHAPES.size();
  }

  static String name(int index) {
    return "w%05d".formatted(index);
  }

  static ObjectNode resource(int index, String spec) {
    Map.Entry<Integer, String> shape = SHAPES.get(index % SHAPES.size());
    ObjectNode resource = Fixtures.resource(name(index), shape.getKey(), shape.getValue());
    resource.withObject("/spec").setAll(Fixtures.yaml("{" + spec + "}"));
    return resource;
  }

  static ObjectNode statefulSet(int index, int gpus) {
    Map.Entry<Integer, String> shape = SHAPES.get(index % SHAPES.size());
    ObjectNode set = Fixtures.statefulSet(name(index), 0, gpus);
    String launch =
        shape.getValue().contains("vLLM")
            ? "vllm serve /models/m"
            : "python3 -m sglang.launch_server --model-path /models/m";
    Fixtures.engine(set)
        .putArray("command")
        .add("bash")
        .add("-c")
        .add("exec " + launch + " --tensor-parallel-size " + shape.getKey() * gpus / 8);
    return set;
  }

  String namespace() {
    String name = "bench-" + namespaces++;
    admin.send(
        new Call(
            "POST",
            "api/v1/namespaces",
            "application/json",
            "{\"metadata\":{\"name\":\"" + name + "\"}}"));
    return name;
  }

  /** Returns their resourceVersions. */
  List<String> create(Kind kind, String namespace, int count, IntFunction<ObjectNode> object)
      throws Exception {
    return admin.sendAll(
        IntStream.range(0, count)
            .mapToObj(i -> List.of(Call.create(kind, namespace, object.apply(i))))
            .toList(),
        8);
  }

  /** Returns the StatefulSets' resourceVersions. */
  List<String> createWorkloads(String namespace, int count, String spec) throws Exception {
    List<String> versions = create(Kind.STATEFUL_SET, namespace, count, i -> statefulSet(i, 8));
    create(Kind.INFERENCE_TOPOLOGY, namespace, count, i -> resource(i, spec));
    return versions;
  }

  /** Returns at once. With no namespaces, it watches all. */
  OperatorProcess launch(List<String> watched, String... options) {
    List<String> command =
        new ArrayList<>(
            command("run", "--kubeconfig", cluster.dir.resolve("operator.kubeconfig").toString()));
    watched.forEach(namespace -> command.addAll(List.of("-n", namespace)));
    command.addAll(List.of(options));
    return new OperatorProcess(cluster, command);
  }

  /** Holds the operator while its work is set up, so that the set-up is not in its time. */
  static void whilePaused(OperatorProcess operator, Timings.Step setUp) throws Exception {
    Shell.run("", List.of("sh", "-c", "kill -STOP " + operator.process.pid())).succeeded();
    setUp.run();
  }

  static void resume(OperatorProcess operator) {
    Shell.run("", List.of("sh", "-c", "kill -CONT " + operator.process.pid())).succeeded();
  }

  /**
   * Write requests so far under the operator's identity; {@code resource} is as in the audit log.
   */
  int writes(String namespace, String resource) throws IOException {
    byte[] fresh = new byte[(int) (audit.length() - audit.getFilePointer())];
    audit.readFully(fresh);
    String text = new String(fresh, java.nio.charset.StandardCharsets.ISO_8859_1);
    int whole = text.lastIndexOf('\n') + 1;
    audit.seek(audit.getFilePointer() - (fresh.length - whole));
    text.substring(0, whole)
        .lines()
        .forEach(
            line -> {
              int start = line.indexOf("/namespaces/");
              if (start > 0) {
                String[] path = line.substring(start, line.indexOf('"', start)).split("[/?]");
                writes.merge(
                    path[2]
                        + " "
                        + (path.length > 5 && path[5].equals("status") ? "status" : path[3]),
                    1,
                    Integer::sum);
              }
            });
    return writes.getOrDefault(namespace + " " + resource, 0);
  }

  void awaitWrites(String namespace, String resource, int count, OperatorProcess operator)
      throws Exception {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(10);
    while (writes(namespace, resource) < count) {
      if (!operator.process.isAlive() || System.nanoTime() > deadline) {
        throw new IllegalStateException(
            "the operator made "
                + writes(namespace, resource)
                + " of "
                + count
                + " writes; see "
                + cluster.dir);
      }
      Thread.sleep(25);
    }
  }

  JsonNode get(Kind kind, String namespace, String name) {
    return admin.get(kind.path(namespace, name));
  }

  /** So that a quick wrong answer does not count. */
  void requireAllReady(String namespace) {
    String reasons =
        cluster.kubectl("", "get", "itopo", "-n", namespace, "--no-headers").succeeded();
    assertThat(reasons.lines()).isNotEmpty().allMatch(line -> line.contains(" True "));
  }

  @Override
  public void close() throws IOException {
    audit.close();
    cluster.close();
  }
}
