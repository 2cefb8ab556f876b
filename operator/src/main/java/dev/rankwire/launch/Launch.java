package dev.rankwire.launch;

import static java.util.stream.Collectors.joining;

import dev.rankwire.launch.Setting.Origin;
import dev.rankwire.plan.Engine;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What a container's command and env show of how the engine starts. What cannot be read is unknown,
 * never guessed. A script may start the engine in several places, as for a leader and its workers;
 * a flag or variable on which they differ is unknown too.
 */
public final class Launch {
  private final List<Invocation> invocations;
  private final boolean engineFound;
  private final boolean sourcesFile;
  private final boolean clearsEnvironment;
  private final String commandText;
  private final String allText;

  /**
   * Reads a launch.
   *
   * @param env the container's variables in order, with {@link Text#UNKNOWN} for a {@code
   *     valueFrom}
   * @param injected stand-ins for the variables that Rankwire puts before those
   * @param engine what the image's entrypoint is taken to start
   */
  public Launch(
      List<String> command,
      List<String> args,
      List<Map.Entry<String, Text>> env,
      Map<String, String> injected,
      Engine engine) {
    Budget budget = new Budget();
    Map<String, Setting> settings = new HashMap<>();
    injected.forEach(
        (name, value) -> settings.put(name, new Setting(new Text(value), Origin.INJECTED)));
    for (Map.Entry<String, Text> variable : env) {
      Text value = KubernetesExpansion.expand(variable.getValue().chars(), settings, budget);
      settings.put(variable.getKey(), new Setting(value, Origin.CONTAINER));
    }
    List<String> words = Stream.concat(command.stream(), args.stream()).toList();
    List<Text> argv =
        words.stream().map(word -> KubernetesExpansion.expand(word, settings, budget)).toList();

    CommandReader reader = new CommandReader(budget, settings);
    reader.command(argv, () -> settings);
    if (command.isEmpty() && reader.invocations().isEmpty() && areEngineArguments(args)) {
      reader.launch(engine, argv, () -> settings);
    }
    engineFound = !reader.invocations().isEmpty();
    invocations =
        engineFound
            ? reader.invocations()
            : List.of(new Invocation(engine, Flags.UNKNOWN, reader.lastEnvironment()));
    sourcesFile = reader.hasSourcedFile() || settings.containsKey("BASH_ENV");
    clearsEnvironment = reader.hasClearedEnvironment();
    commandText = String.join("\n", words);
    allText =
        env.stream().map(v -> v.getValue().chars()).collect(joining("\n", commandText + "\n", ""));
  }

  /** Whether args alone look like flags, after a model at most, for an entrypoint to pass on. */
  private static boolean areEngineArguments(List<String> args) {
    return args.stream().limit(2).anyMatch(word -> word.matches("(?s)--[a-z].*|-[tpd]p(=.*)?"))
        && !args.get(0).matches(".*\\.(sh|py)");
  }

  /** Never empty: when no engine was found, one invocation with unknown flags stands in. */
  public List<Invocation> invocations() {
    return invocations;
  }

  public boolean engineFound() {
    return engineFound;
  }

  /** Whether the shell runs a file that we cannot see, which may change any variable. */
  public boolean sourcesFile() {
    return sourcesFile;
  }

  /** Whether the engine starts behind a wrapper that does not pass variables on. */
  public boolean clearsEnvironment() {
    return clearsEnvironment;
  }

  /** Whether there may be flags that we cannot see. */
  public boolean incomplete() {
    return invocations.stream().anyMatch(invocation -> invocation.flags().incomplete());
  }

  /**
   * A flag's value. One that appears only where we cannot follow it, as in an array, is unknown.
   */
  public Optional<Text> flag(String... spellings) {
    Optional<Text> value = agreed(invocation -> invocation.flags().get(spellings), Text.UNKNOWN);
    boolean elsewhere = value.isEmpty() && incomplete() && mentions(spellings[0]);
    return elsewhere ? Optional.of(Text.UNKNOWN) : value;
  }

  public Optional<Setting> setting(String name) {
    Optional<Setting> setting =
        agreed(invocation -> Optional.ofNullable(invocation.env().get(name)), Setting.MAYBE);
    if (engineFound) {
      return setting;
    }
    // Any other assignment, as in a here-document, may be meant for the engine.
    int first = commandText.indexOf(name + "=");
    boolean followed =
        setting
                .filter(s -> s.origin() == Origin.SCRIPT || s.origin() == Origin.FALLBACK)
                .isPresent()
            && first == commandText.lastIndexOf(name + "=");
    return first < 0 || followed ? setting : Optional.of(Setting.MAYBE);
  }

  /** The variable's value, unless it is unset or empty. */
  public Optional<Text> variable(String name) {
    return setting(name).map(Setting::value).filter(value -> !value.is(""));
  }

  /** Whether some backend or connector flag may hold this lower-case word. */
  public boolean maySelect(String backend) {
    return invocations.stream().anyMatch(invocation -> invocation.flags().maySelect(backend));
  }

  /** Whether the text occurs anywhere in the command or in a variable's value. */
  public boolean mentions(String text) {
    return allText.contains(text);
  }

  private <T> Optional<T> agreed(Function<Invocation, Optional<T>> property, T otherwise) {
    List<Optional<T>> values = invocations.stream().map(property).distinct().toList();
    return values.size() == 1 ? values.get(0) : Optional.of(otherwise);
  }
}
