package dev.rankwire.launch;

import static java.util.stream.Collectors.joining;

import dev.rankwire.launch.Setting.Origin;
import dev.rankwire.plan.Engine;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the engine launches in a command, through wrappers such as env, numactl and bash -c. */
final class CommandReader {
  private static final Set<String> SHELLS = Set.of("sh", "bash", "dash", "ash", "zsh");

  /** Programs whose arguments may name an engine without starting it. */
  private static final Set<String> NOT_WRAPPERS =
      Set.of("echo", "printf", "grep", "pgrep", "pkill", "pip", "pip3", "which", "[", "[[", ":");

  private static final Map<String, Engine> MODULES =
      Map.of(
          "sglang.launch_server",
          Engine.SGLang,
          "sglang_router.launch_server",
          Engine.SGLang,
          "dynamo.sglang",
          Engine.SGLang,
          "dynamo.sglang.worker",
          Engine.SGLang,
          "vllm.entrypoints.openai.api_server",
          Engine.vLLM,
          "vllm.entrypoints.api_server",
          Engine.vLLM,
          "dynamo.vllm",
          Engine.vLLM);
  private static final Map<String, Engine> SERVE_COMMANDS =
      Map.of(
          "sglang", Engine.SGLang, "vllm", Engine.vLLM, "vllm.entrypoints.cli.main", Engine.vLLM);
  private static final Pattern ASSIGNMENT = Pattern.compile("[A-Za-z_]\\w*+=");
  private static final Pattern SCRIPT_OPTION = Pattern.compile("-(?=[a-z]*c)[a-z]++");

  private static final int MAX_WRAPPER_OPTIONS = 4;

  private final Budget budget;
  private final List<Invocation> invocations = new ArrayList<>();
  private Map<String, Setting> lastEnvironment;
  private boolean sourcesFile;
  private boolean environmentCleared;
  private boolean gaveUp;

  CommandReader(Budget budget, Map<String, Setting> env) {
    this.budget = budget;
    this.lastEnvironment = env;
  }

  /** The launches found; none when there were too many to read them all. */
  List<Invocation> invocations() {
    return gaveUp ? List.of() : List.copyOf(invocations);
  }

  /** The environment at the end of the outermost script. */
  Map<String, Setting> lastEnvironment() {
    return lastEnvironment;
  }

  boolean hasClearedEnvironment() {
    return environmentCleared;
  }

  boolean hasSourcedFile() {
    return sourcesFile;
  }

  void sourcesFile() {
    sourcesFile = true;
  }

  String copy(Text value) {
    return budget.copy(value.chars());
  }

  /** Reads one command. The environment is asked for only if the command needs it. */
  void command(List<Text> argv, Supplier<Map<String, Setting>> inherited) {
    Map<String, Setting> own = new HashMap<>();
    Supplier<Map<String, Setting>> env =
        () -> {
          Map<String, Setting> merged = new HashMap<>(inherited.get());
          merged.putAll(own);
          return merged;
        };
    boolean inShell = false;
    boolean cleared = false;
    int before = invocations.size();
    for (int i = 0; i < argv.size(); i++) {
      String word = argv.get(i).chars();
      String program = argv.get(i).baseName();
      List<Text> rest = argv.subList(i + 1, argv.size());
      String next = rest.isEmpty() ? "" : rest.get(0).chars();
      Engine module = engineOfModule(word);
      Engine served = next.equals("serve") ? SERVE_COMMANDS.get(program) : null;
      if (ASSIGNMENT.matcher(word).lookingAt()) {
        String[] sides = word.split("=", 2);
        own.put(sides[0], new Setting(new Text(sides[1]), Origin.SCRIPT));
      } else if (word.equals("-u") && next.matches("[A-Z_]\\w*+")) {
        own.put(next, new Setting(new Text(""), Origin.SCRIPT));
      } else if (NOT_WRAPPERS.contains(program)) {
        return;
      } else if (module != null) {
        launch(module, rest, env);
        break;
      } else if (served != null) {
        launch(served, rest.subList(1, rest.size()), env);
        break;
      } else if (inShell && SCRIPT_OPTION.matcher(word).matches()) {
        shell(rest, env);
        break;
      }
      inShell |= SHELLS.contains(program);
      cleared |= clearsEnvironment(program, rest);
    }
    environmentCleared |= cleared && invocations.size() > before;
  }

  /** A Python module, by its name or by the path of its file. */
  private static @Nullable Engine engineOfModule(String word) {
    if (word.endsWith(".py")) {
      String dotted = "." + word.replace('/', '.');
      return MODULES.keySet().stream()
          .filter(name -> dotted.endsWith("." + name + ".py"))
          .findFirst()
          .map(MODULES::get)
          .orElse(null);
    }
    return MODULES.get(word.startsWith("-m") ? word.substring(2) : word);
  }

  private static boolean clearsEnvironment(String program, List<Text> arguments) {
    Stream<String> options = arguments.stream().limit(MAX_WRAPPER_OPTIONS).map(Text::chars);
    return switch (program) {
      case "env" -> options.limit(1).anyMatch(Set.of("-", "-i", "--ignore-environment")::contains);
      case "sudo" -> options.noneMatch(option -> option.matches("-[A-Za-z]*E.*|--preserve-env"));
      default -> false;
    };
  }

  void launch(Engine engine, List<Text> arguments, Supplier<Map<String, Setting>> env) {
    if (affordable()) {
      invocations.add(new Invocation(engine, Flags.parse(engine, arguments), env.get()));
    }
  }

  /** Reads a script, and returns whether it starts an engine. */
  boolean launchesIn(String script, Supplier<Map<String, Setting>> env, Text arguments) {
    int before = invocations.size();
    if (affordable()) {
      lastEnvironment = new ShellScript(this, env.get(), arguments).read(budget.copy(script));
    }
    return invocations.size() > before;
  }

  /** What follows -c is any more options, the script, its $0 and its arguments. */
  private void shell(List<Text> words, Supplier<Map<String, Setting>> env) {
    for (int i = 0; i < words.size(); i++) {
      if (!words.get(i).chars().matches("--|[-+][a-z]++|pipefail")) {
        Text arguments =
            new Text(
                words.stream().skip(i + 2L).map(Text::chars).collect(joining(ShellScript.SPLIT)));
        launchesIn(words.get(i).chars(), env, arguments);
        return;
      }
    }
  }

  private boolean affordable() {
    gaveUp |= !budget.takeProgram();
    return !gaveUp;
  }
}
