package dev.rankwire.launch;

import dev.rankwire.plan.Engine;
import java.util.Map;
import java.util.Optional;

/** One place where a command starts an engine, and the environment that it has there. */
public record Invocation(Engine engine, Flags flags, Map<String, Setting> env) {
  /** The variable's value, unless it is unset or empty. */
  public Optional<Text> variable(String name) {
    return Optional.ofNullable(env.get(name)).map(Setting::value).filter(value -> !value.is(""));
  }
}
