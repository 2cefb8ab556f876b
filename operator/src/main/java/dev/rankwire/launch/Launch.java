package dev.rankwire.launch;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.rankwire.launch.Programs.Server;
import dev.rankwire.launch.Setting.Origin;
import dev.rankwire.plan.Engine;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a container's command and env show of how the engine starts. What cannot be read is unknown,
 * never guessed. A script may start the engine in several places, as for a leader and its workers;
 * a flag or variable on which they differ is unknown too.
 */
public final class Launch {
  /** As the kubelet, a shell, printenv or a line of Python reads a variable. */
  private static final Pattern REFERENCE =
      Pattern.compile("(?:\\$[({]?+|printenv\\s++|(?:environ(?:\\.get)?+|getenv)\\W{2,3}+)(\\w++)");

  private static final Pattern ASSIGNMENT = Pattern.compile("(?<![\\w-])(\\w++)=");
  private static final Pattern FLAG = Pattern.compile("(?<![\\w-])--[a-z][\\w-]*+");

  /** The target of a redirection, tee, cp or mv. */
  private static final Pattern FILE_WRITTEN =
      Pattern.compile(
          "(?:>|\\btee\\h++(?:-a\\h)?+|\\b(?:cp|mv)\\h++\\S++\\h)\\h*+[\"']?+([\\w$({~./-]++)");

  private final List<Invocation> invocations;
  private final @Nullable Server server;
  private final boolean engineFound;
  private final boolean commandNamesEngine;
  private final boolean startsRay;
  private final boolean sourcesFile;
  private final boolean clearsEnvironment;
  private final Set<String> referredTo;
  private final Set<String> flagsWritten;
  private final List<String> assigned;
  private final List<String> filesWritten;

  /**
   * Reads a launch.
   *
   * @param injected placeholders for the variables that Rankwire puts before the container's
   * @param declared the engine to assume where the command names none
   */
  public Launch(
      EngineContainer container, Map<String, String> injected, @Nullable Engine declared) {
    Budget budget = new Budget();
    Map<String, Setting> settings = new HashMap<>();
    Function<String, Text> expand =
        text ->
            container.isRunning()
                ? KubernetesExpansion.byWrapper(text, injected)
                : KubernetesExpansion.byKubelet(text, settings, budget);
    injected.forEach(
        (name, value) -> settings.put(name, new Setting(new Text(value), Origin.INJECTED)));
    for (EngineContainer.UserVariable variable : container.env()) {
      String value = variable.value();
      settings.put(
          variable.name(),
          new Setting(
              value == null ? Text.FROM_ENVIRONMENT : expand.apply(value), Origin.CONTAINER));
    }
    List<Text> argv = container.words().stream().map(expand).toList();

    CommandReader reader = new CommandReader(budget, settings, container.isRunning());
    reader.command(argv, () -> settings);
    commandNamesEngine = !reader.invocations().isEmpty();
    startsRay = reader.startsRay();
    server =
        reader
            .firstServer()
            .or(() -> Optional.ofNullable(declared).map(Server::of))
            .or(() -> Programs.suggestedBy(container.image(), container.args()))
            .orElse(null);
    if (container.command().isEmpty() && !commandNamesEngine && areFlags(container.args())) {
      reader.launch(Server.of(engine()), argv, () -> settings);
    }
    engineFound = !reader.invocations().isEmpty();
    invocations =
        engineFound
            ? reader.invocations()
            : List.of(new Invocation(engine(), Flags.UNKNOWN, reader.lastEnvironment()));
    sourcesFile = reader.hasSourcedFile() || settings.containsKey("BASH_ENV");
    clearsEnvironment = reader.hasClearedEnvironment();

    String code =
        container.words().stream().map(ShellLexer::withoutComments).collect(joining("\n"));
    String codeAndValues =
        container.env().stream()
            .flatMap(variable -> Stream.ofNullable(variable.value()))
            .collect(joining("\n", code + "\n", ""));
    filesWritten = FILE_WRITTEN.matcher(code).results().map(found -> found.group(1)).toList();
    assigned = ASSIGNMENT.matcher(code).results().map(found -> found.group(1)).toList();
    referredTo =
        REFERENCE.matcher(codeAndValues).results().map(found -> found.group(1)).collect(toSet());
    flagsWritten = FLAG.matcher(code).results().map(found -> found.group()).collect(toSet());
  }

  /** Whether args alone look like flags, after a model at most, for an entrypoint to pass on. */
  private static boolean areFlags(List<String> args) {
    return args.stream().limit(3).anyMatch(word -> word.matches("(?s)--[a-z].*|-[tpd]p(=.*)?"))
        && args.stream().limit(2).noneMatch(word -> word.matches("[^-].*\\.(sh|py)|ray|python3?"));
  }

  /**
   * The engine whose rules apply. Where nothing tells, those are SGLang's, whose variables harm no
   * other engine; a bare Ray worker reads none of them.
   */
  public Engine engine() {
    return server != null ? server.engine() : startsRay ? Engine.Other : Engine.SGLang;
  }

  /** Empty where neither the command, the resource nor the image tells. */
  public Optional<String> engineName() {
    return Optional.ofNullable(server).map(Server::name);
  }

  /**
   * Whether it sets up a KV connector that no flag names. Other engines may, and Dynamo's vLLM
   * worker did by default in the releases that have --is-prefill-worker.
   */
  public Evidence choosesConnector() {
    if (server == null
        || !server.choosesConnector()
        || flag("--kv-transfer-config", "--connector").isPresent()) {
      return engine() == Engine.Other ? Evidence.Maybe : Evidence.No;
    }
    return hasFlag("--is-prefill-worker", "--is-decode-worker") ? Evidence.Yes : Evidence.Maybe;
  }

  /** Never empty: when no engine was found, one invocation with unknown flags stands in. */
  public List<Invocation> invocations() {
    return invocations;
  }

  /** Whether the engine's arguments were found, in a command or for the image's entrypoint. */
  public boolean engineFound() {
    return engineFound;
  }

  public boolean commandNamesEngine() {
    return commandNamesEngine;
  }

  /** Whether the command starts Ray, or tells the engine to use it. */
  public boolean usesRay() {
    return startsRay
        || hasFlag("--use-ray")
        || Stream.of("--distributed-executor-backend", "--data-parallel-backend", "-dpb")
            .anyMatch(flag -> flag(flag).filter(value -> value.is("ray")).isPresent());
  }

  /** Whether the shell runs a file that we cannot see, which may change any variable. */
  public boolean sourcesFile() {
    return sourcesFile;
  }

  /** Whether the engine starts behind a program that does not pass variables on. */
  public boolean clearsEnvironment() {
    return clearsEnvironment;
  }

  /** Whether there may be flags that we cannot see. */
  public boolean incomplete() {
    return hiddenFlags().isPresent();
  }

  /** The hole in which more flags may stand, if there is one. */
  public Optional<Text> hiddenFlags() {
    return agreed(invocation -> invocation.flags().hidden(), Text.UNKNOWN);
  }

  /**
   * A flag's value. One that appears only where we cannot follow it, as in an array, is unknown.
   */
  public Optional<Text> flag(String... spellings) {
    Optional<Text> value = agreed(invocation -> invocation.flags().get(spellings), Text.UNKNOWN);
    boolean elsewhere =
        value.isEmpty() && incomplete() && Stream.of(spellings).anyMatch(flagsWritten::contains);
    return elsewhere ? Optional.of(Text.UNKNOWN) : value;
  }

  /** Whether the engine has this flag wherever the command starts it. */
  public boolean hasFlag(String... spellings) {
    return invocations.stream().allMatch(invocation -> invocation.flags().has(spellings));
  }

  public Optional<Setting> setting(String name) {
    Optional<Setting> setting =
        agreed(invocation -> Optional.ofNullable(invocation.env().get(name)), Setting.MAYBE);
    if (engineFound) {
      return setting;
    }
    // Any other assignment, as in a here-document, may be meant for the engine.
    int assignments = Collections.frequency(assigned, name);
    boolean followed =
        setting
            .filter(last -> last.origin() == Origin.SCRIPT || last.origin() == Origin.FALLBACK)
            .isPresent();
    return assignments <= (followed ? 1 : 0) ? setting : Optional.of(Setting.MAYBE);
  }

  /** The variable's value, unless it is unset or empty. */
  public Optional<Text> variable(String name) {
    return setting(name).map(Setting::value).filter(value -> !value.is(""));
  }

  /** Whether some backend or connector flag names this lower-case word. */
  public Evidence selects(String backend) {
    return invocations.stream()
        .map(invocation -> invocation.flags().selects(backend))
        .reduce(Evidence.No, Evidence::or);
  }

  /** Whether the command, comments aside, or another variable's value reads this variable. */
  public boolean refersTo(String name) {
    return referredTo.contains(name);
  }

  /** The paths that the command is seen to write to, as it spells them. */
  public List<String> filesWritten() {
    return filesWritten;
  }

  private <T> Optional<T> agreed(Function<Invocation, Optional<T>> property, T otherwise) {
    List<Optional<T>> values = invocations.stream().map(property).distinct().toList();
    return values.size() == 1 ? values.get(0) : Optional.of(otherwise);
  }
}
