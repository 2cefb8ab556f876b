package dev.rankwire.exec;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.hardware.sysfs.SysfsTree;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Settings and commands for the wrapper's tests. */
final class Pods {
  static final String DISCOVER = "topology: {discover: {}}";
  static final String DGX = "topology: {preset: dgx-h100}";
  static final String SGLANG = "python3 -m sglang.launch_server ";

  /** Two kinds of node, of which "halved" leaves out GPU 0's NIC. */
  static final String TWO_KINDS = "topology: {nodeTopologies: [whole, halved]}";

  private Pods() {}

  /** The pod's annotation for a spec in YAML's flow style, without its braces. */
  static String stored(String spec) {
    ObjectNode json = Json.object().put("version", 1).put("resource", "test");
    json.set("spec", yaml("{targetRef: {name: test}, " + spec + "}"));
    json.set(
        "nodeTopologies",
        yaml(
            "{whole: {preset: dgx-h100, nodeSelector: {kind: whole}}, halved: {preset: dgx-h100, excludeNics: [mlx5_0], nodeSelector: {kind: halved}}}"));
    return StoredSettings.encode(StoredSettings.decode(Json.write(json)));
  }

  static Settings settings(String spec) {
    return StoredSettings.decode(stored(spec));
  }

  /** {@code words} are split at spaces. */
  static Command command(SysfsTree host, String words, String... environment) {
    return command(host, List.of(words.split(" ")), environment);
  }

  static Command command(SysfsTree host, List<String> words, String... environment) {
    return new Command(
        words,
        Stream.concat(Stream.of("RANKWIRE_HOST_ROOT=" + host.root()), Stream.of(environment))
            .toList());
  }

  static Attempt.Result attempt(String spec, Integer gpuLimit, Command command, Path files)
      throws IOException {
    return new Attempt(
            command,
            new WrappedContainer("engine", gpuLimit, false, null),
            Report.digestOf(stored(spec)),
            new EngineFiles(files))
        .run(settings(spec), () -> "");
  }

  /** Each rank as "container's GPU:node's GPU:NICs". */
  static List<String> ranks(Report report) {
    return report.ranks().stream()
        .map(rank -> rank.gpu() + ":" + rank.nodeGpu() + ":" + String.join("+", rank.nics()))
        .toList();
  }

  private static JsonNode yaml(String text) {
    return Document.readAll("test", text).get(0).tree();
  }
}
