package dev.rankwire.launch;

import static java.util.stream.Collectors.toSet;

import dev.rankwire.plan.Engine;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The programs that are known to start an engine. */
final class Programs {
  /**
   * An inference server, and the name that it goes by.
   *
   * @param choosesConnector whether it may set up a KV connector with no flag for one
   */
  record Server(Engine engine, String name, boolean choosesConnector) {
    Server(Engine engine, String name) {
      this(engine, name, false);
    }

    static Server of(Engine engine) {
      return new Server(engine, engine.name());
    }
  }

  private static final Server SGLANG = Server.of(Engine.SGLang);
  private static final Server VLLM = Server.of(Engine.vLLM);
  private static final Server DYNAMO_VLLM = new Server(Engine.vLLM, VLLM.name(), true);
  private static final Server TENSORRT = new Server(Engine.Other, "TensorRT-LLM");

  private static final Map<String, Server> MODULES =
      Map.ofEntries(
          Map.entry("sglang.launch_server", SGLANG),
          Map.entry("sglang_router.launch_server", SGLANG),
          Map.entry("dynamo.sglang", SGLANG),
          Map.entry("dynamo.sglang.worker", SGLANG),
          Map.entry("dynamo.sglang.decode_worker", SGLANG),
          Map.entry("vllm.entrypoints.openai.api_server", VLLM),
          Map.entry("vllm.entrypoints.api_server", VLLM),
          Map.entry("vllm.entrypoints.grpc_server", VLLM),
          Map.entry("dynamo.vllm", DYNAMO_VLLM),
          Map.entry("dynamo.trtllm", TENSORRT),
          Map.entry("tensorrt_llm.commands.serve", TENSORRT),
          Map.entry("lightllm.server.api_server", new Server(Engine.Other, "LightLLM")));

  private static final Map<String, Server> EXECUTABLES =
      Map.of(
          "trtllm-serve", TENSORRT,
          "text-generation-launcher", new Server(Engine.Other, "TGI"),
          "llama-server", new Server(Engine.Other, "llama.cpp"));

  private static final Map<String, Server> WITH_SERVE =
      Map.of(
          "sglang", SGLANG,
          "sglang.cli.main", SGLANG,
          "vllm", VLLM,
          "vllm.entrypoints.cli.main", VLLM,
          "lmdeploy", new Server(Engine.Other, "LMDeploy"),
          "ollama", new Server(Engine.Other, "Ollama"));

  private Programs() {}

  /** The server that this word starts, with all that follows as its arguments. */
  static @Nullable Server startedBy(Text word) {
    return EXECUTABLES.getOrDefault(word.baseName(), module(MODULES, word.chars()));
  }

  /** The server that this word starts when {@code serve} follows it. */
  static @Nullable Server servedBy(Text word) {
    return WITH_SERVE.getOrDefault(word.baseName(), module(WITH_SERVE, word.chars()));
  }

  /** A Python module, by its name or by the path of its file. */
  private static @Nullable Server module(Map<String, Server> modules, String word) {
    if (word.endsWith(".py")) {
      String dotted = "." + word.replace('/', '.');
      return modules.keySet().stream()
          .filter(name -> name.contains(".") && dotted.endsWith("." + name + ".py"))
          .findFirst()
          .map(modules::get)
          .orElse(null);
    }
    return modules.get(word.startsWith("-m") ? word.substring(2) : word);
  }

  /** For a command that names no server: what the image's name, else the arguments, point to. */
  static Optional<Server> suggestedBy(String image, List<String> args) {
    Text name = new Text(EngineVersion.repositoryName(image));
    Set<String> flags = args.stream().map(word -> word.split("=", 2)[0]).collect(toSet());
    if (name.names("trtllm").or(name.names("tensorrt")) == Evidence.Yes) {
      return Optional.of(TENSORRT);
    }
    if (name.names("sglang") == Evidence.Yes) {
      return Optional.of(SGLANG);
    }
    if (name.names("vllm") == Evidence.Yes
        || Stream.of("-tp", "--kv-transfer-config", "--gpu-memory-utilization", "--max-model-len")
            .anyMatch(flags::contains)) {
      return Optional.of(VLLM);
    }
    return Stream.of("--model-path", "--tp", "--tp-size").anyMatch(flags::contains)
        ? Optional.of(SGLANG)
        : Optional.empty();
  }
}
