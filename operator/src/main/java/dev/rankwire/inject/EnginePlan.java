package dev.rankwire.inject;

import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.EngineLayout;
import dev.rankwire.library.Variable;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One engine container's NICs, as far as the pod spec tells them.
 *
 * @param plan exact if {@code literal}; else an example, on the first GPUs of the first kind of
 *     node that fits, or null under {@code discover}
 * @param literal whether its values are written in the pod spec, and not left to the wrapper
 */
public record EnginePlan(EngineLayout engine, @Nullable PodPlan plan, boolean literal) {

  public EngineContainer container() {
    return engine.container();
  }

  /** The plan that its pods really get; null if only the wrapper will know. */
  public @Nullable PodPlan exactPlan() {
    return literal ? plan : null;
  }

  /** With the values of {@link #plan}. Without one, those that depend on it are left out. */
  public List<Variable> variables() {
    List<Variable> resolved = new ArrayList<>();
    for (Variable variable : engine.setup().variables()) {
      if (!(variable instanceof Variable.Planned planned)) {
        resolved.add(variable);
      } else if (plan != null) {
        planned
            .valueFor(plan)
            .ifPresent(value -> resolved.add(new Variable.Literal(planned.name(), value)));
      }
    }
    return resolved;
  }
}
