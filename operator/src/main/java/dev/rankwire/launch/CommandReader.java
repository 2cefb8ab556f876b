package dev.rankwire.launch;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rankwire.launch.Programs.Server;
import dev.rankwire.launch.Setting.Origin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
      Set.of(
          "echo", "printf", "grep", "pgrep", "pkill", "pip", "pip3", "which", "[", "[[", ":",
          "test", "cat", "cd", "chmod", "cp", "ln", "ls", "mkdir", "mv", "patch", "sed");

  /** How the scripts in vLLM's images are told to start Ray. */
  private static final Pattern RAY_OPTION = Pattern.compile("--ray_(address|cluster_size)\\b");

  private static final Pattern ASSIGNMENT = Pattern.compile("[A-Za-z_]\\w*+=");
  private static final Pattern SCRIPT_OPTION = Pattern.compile("-(?=[a-z]*c)[a-z]++");

  private static final int MAX_WRAPPER_OPTIONS = 4;

  private final Budget budget;
  private final List<Invocation> invocations = new ArrayList<>();
  private final boolean environmentIsComplete;
  private @Nullable Server firstServer;
  private Map<String, Setting> lastEnvironment;
  private boolean startsRay;
  private boolean sourcesFile;
  private boolean environmentCleared;
  private boolean gaveUp;

  CommandReader(Budget budget, Map<String, Setting> env, boolean environmentIsComplete) {
    this.budget = budget;
    this.environmentIsComplete = environmentIsComplete;
    this.lastEnvironment = env;
  }

  /** The launches found; none when there were too many to read them all. */
  List<Invocation> invocations() {
    return gaveUp ? List.of() : List.copyOf(invocations);
  }

  Optional<Server> firstServer() {
    return Optional.ofNullable(gaveUp ? null : firstServer);
  }

  boolean startsRay() {
    return startsRay;
  }

  /** Whether a variable that the environment lacks is known to be unset. */
  boolean environmentIsComplete() {
    return environmentIsComplete;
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
      Server started = Programs.startedBy(argv.get(i));
      Server served = next.equals("serve") ? Programs.servedBy(argv.get(i)) : null;
      if (ASSIGNMENT.matcher(word).lookingAt()) {
        String[] sides = word.split("=", 2);
        own.put(sides[0], new Setting(new Text(sides[1]), Origin.SCRIPT));
      } else if (word.equals("-u") && next.matches("[A-Z_]\\w*+")) {
        own.put(next, new Setting(Text.EMPTY, Origin.SCRIPT));
      } else if (NOT_WRAPPERS.contains(program)) {
        return;
      } else if (started != null) {
        launch(started, rest, env);
        break;
      } else if (served != null) {
        launch(served, rest.subList(1, rest.size()), env);
        break;
      } else if (inShell && SCRIPT_OPTION.matcher(word).matches()) {
        shell(rest, env);
        break;
      }
      startsRay |=
          (program.equals("ray") && Set.of("start", "symmetric-run").contains(next))
              || RAY_OPTION.matcher(word).lookingAt();
      inShell |= SHELLS.contains(program);
      cleared |= clearsEnvironment(program, rest);
    }
    environmentCleared |= cleared && invocations.size() > before;
  }

  private static boolean clearsEnvironment(String program, List<Text> arguments) {
    Stream<String> options = arguments.stream().limit(MAX_WRAPPER_OPTIONS).map(Text::chars);
    return switch (program) {
      case "env" -> options.limit(1).anyMatch(Set.of("-", "-i", "--ignore-environment")::contains);
      case "sudo" -> options.noneMatch(option -> option.matches("-[A-Za-z]*E.*|--preserve-env"));
      default -> false;
    };
  }

  void launch(Server server, List<Text> arguments, Supplier<Map<String, Setting>> env) {
    if (affordable()) {
      firstServer = requireNonNullElse(firstServer, server);
      invocations.add(
          new Invocation(server.engine(), Flags.parse(server.engine(), arguments), env.get()));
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
