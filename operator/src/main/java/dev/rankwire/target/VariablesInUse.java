package dev.rankwire.target;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Launch;
import dev.rankwire.manifest.Json;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the injected variables that a workload's own command, arguments or variables read. */
public final class VariablesInUse {
  /** The wrapper's variables are in no template, so they are known by their names. */
  private static final Pattern SET_BY_WRAPPER = Pattern.compile("RANKWIRE_\\w+|MOONCAKE_DEVICE");

  private VariablesInUse() {}

  /** Refuses to take out a variable without which an engine would not start as it is written. */
  public static void requireNone(SplitWorkload workload) {
    boolean wrapped = workload.hasProbe() || workload.live().annotation(Names.SETTINGS).isPresent();
    for (PodTemplate template : workload.restored().templates()) {
      for (EngineContainer container : Containers.all(template)) {
        Set<String> injected =
            new TreeSet<>(
                workload
                    .record()
                    .env()
                    .getOrDefault(
                        InjectionRecord.containerKey(template.name(), container.name()), Map.of())
                    .keySet());
        if (wrapped) {
          SET_BY_WRAPPER
              .matcher(Json.write(template.container(container.name())))
              .results()
              .forEach(name -> injected.add(name.group()));
        }
        // A script that extends PYTHONPATH works as well without the hook's.
        injected.removeIf(name -> name.equals("PYTHONPATH") || container.hasVariable(name));
        Launch launch =
            new Launch(
                container,
                injected.stream().collect(Collectors.toMap(name -> name, name -> name)),
                null);
        injected.removeIf(name -> !launch.refersTo(name));
        if (!injected.isEmpty()) {
          throw new Refusal(
              Reason.VariableInUse,
              "container "
                  + container.name()
                  + " of "
                  + workload.live().target()
                  + " reads "
                  + String.join(", ", injected)
                  + ", which would go; take that out of its command, args and env, or set the variable yourself");
        }
      }
    }
  }
}
