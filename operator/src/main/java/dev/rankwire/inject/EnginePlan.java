package dev.rankwire.inject;

import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.EngineLayout;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibraryState;
import dev.rankwire.library.Variable;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One engine container's NICs, as far as the pod spec tells them.
 *
 * @param plan exact if {@link #literal}; else an example, on the first GPUs of the first kind of
 *     node that fits, or null under {@code discover}
 */
public record EnginePlan(EngineLayout engine, @Nullable PodPlan plan, Values values) {

  /** Where its variables get their values. */
  public enum Values {
    IN_POD_SPEC,
    FROM_WRAPPER,
    /** It gets none, since nothing would read them. */
    NONE
  }

  public EnginePlan(EngineLayout engine, @Nullable PodPlan plan, boolean literal) {
    this(engine, plan, literal ? Values.IN_POD_SPEC : Values.FROM_WRAPPER);
  }

  /** Whether nothing is left to the wrapper. */
  public boolean literal() {
    return values != Values.FROM_WRAPPER;
  }

  public EngineContainer container() {
    return engine.container();
  }

  /** The plan that its pods really get; null if only the wrapper will know. */
  public @Nullable PodPlan exactPlan() {
    return literal() ? plan : null;
  }

  /**
   * What to compare the user's own lists with: the exact plan, else one that holds on any GPUs of
   * the only kind of node. Null if the node is not known either.
   */
  public @Nullable PodPlan planForEveryPod() {
    if (literal() || plan == null) {
      return plan;
    }
    return engine.setup().oneKindOfNode() ? engine.forEveryPod(plan.node()) : null;
  }

  public Map<Library, LibraryState> libraries() {
    return engine.setup().libraries(planForEveryPod());
  }

  /** {@link #variables} as text. A field of the pod shows as its path in angle brackets. */
  public Map<String, String> env() {
    Map<String, String> env = new LinkedHashMap<>();
    for (Variable variable : variables()) {
      if (variable instanceof Variable.Literal fixed) {
        env.put(fixed.name(), fixed.value());
      } else if (variable instanceof Variable.PodField field) {
        env.put(field.name(), "<" + field.fieldPath() + ">");
      }
    }
    return env;
  }

  /** With the values of {@link #plan}. Without one, those that depend on it are left out. */
  public List<Variable> variables() {
    List<Variable> resolved = new ArrayList<>();
    if (values == Values.NONE) {
      return resolved;
    }
    for (Variable variable : engine.setup().variables()) {
      if (!(variable instanceof Variable.Planned planned)) {
        resolved.add(variable);
      } else if (plan != null) {
        planned
            .valueFor(plan)
            .ifPresent(value -> resolved.add(new Variable.Literal(planned.name(), value)));
      }
    }
    if (literal() && !container().isRunning()) {
      engine.setup().hookPath().ifPresent(resolved::add);
    }
    return resolved;
  }
}
