package dev.rankwire;

import org.jspecify.annotations.Nullable;

/** The resource types have enums of their own, so that a rename inside cannot change a CRD. */
public final class Enums {
  private Enums() {}

  /** The constant of {@code type} that has the same name. */
  public static <T extends Enum<T>> T as(Class<T> type, Enum<?> constant) {
    return Enum.valueOf(type, constant.name());
  }

  public static <T extends Enum<T>> @Nullable T asOrNull(
      Class<T> type, @Nullable Enum<?> constant) {
    return constant == null ? null : as(type, constant);
  }
}
