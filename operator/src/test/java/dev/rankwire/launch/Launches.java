package dev.rankwire.launch;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Containers to read. A variable is NAME=VALUE, or a bare NAME for a valueFrom. */
final class Launches {
  private Launches() {}

  static EngineContainer container(List<String> command, List<String> args, String... env) {
    return new EngineContainer(
        "engine",
        "",
        command,
        args,
        Stream.of(env)
            .map(entry -> entry.split("=", 2))
            .map(
                sides ->
                    new EngineContainer.UserVariable(sides[0], sides.length == 2 ? sides[1] : null))
            .toList(),
        false,
        EngineContainer.UNKNOWN.devices(),
        List.of());
  }

  static EngineContainer script(String script, String... env) {
    return container(List.of("bash", "-c"), List.of(script), env);
  }

  /** As the wrapper sees it. */
  static EngineContainer running(EngineContainer container) {
    return container.running(new EngineContainer.Observed(Map.of(), null, false));
  }

  static Launch read(EngineContainer container) {
    return new Launch(container, Map.of(), null);
  }
}
