package dev.rankwire.exec;

import dev.rankwire.inject.Settings;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.launch.EngineContainer;
import org.jspecify.annotations.Nullable;

/** Tells the operator whether an edit of the settings is worth a restart of a wrapped pod. */
public final class Replan {
  private Replan() {}

  /**
   * Whether the container would start with other values under {@code next}. True where that cannot
   * be ruled out.
   *
   * @param container as the pod's spec has it, without Rankwire's additions
   * @param current the text of the pod's settings annotation
   * @param nodeTopology the pod's annotation of that name; empty if it has none
   * @param report null if the container has sent none
   */
  public static boolean changesValues(
      EngineContainer container,
      String current,
      String nodeTopology,
      @Nullable Report report,
      Settings next) {
    return !StoredSettings.encode(next).equals(current);
  }
}
