package dev.rankwire.library;

import dev.rankwire.plan.PodPlan;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Short ways to state a variable. */
public final class Variables {
  private Variables() {}

  /** A variable that has a value on any hardware. */
  public static Variable planned(String name, Function<PodPlan, String> value) {
    return new Variable.Planned(name, value.andThen(Optional::of));
  }

  /** The variable, if the resource gives it a value. */
  public static List<Variable> ifSet(String name, @Nullable Object value) {
    return value == null ? List.of() : List.of(new Variable.Literal(name, value.toString()));
  }

  /** NCCL and NVSHMEM take an interface's name as a prefix unless it follows an equals sign. */
  static List<Variable> exactInterface(String name, @Nullable String tcpInterface) {
    return ifSet(name, tcpInterface == null ? null : "=" + tcpInterface);
  }
}
