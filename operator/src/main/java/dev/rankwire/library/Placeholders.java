package dev.rankwire.library;

import dev.rankwire.launch.Text;
import java.util.Map;

/**
 * Values of the same shape as the planned ones, for reading a launch before the NICs are known.
 * They go through the user's quoting as the real ones will, so one that comes out changed shows a
 * quoting mistake.
 */
public final class Placeholders {
  private static final String MARK = "\uE001";

  public static final String NICS = MARK + "," + MARK;
  public static final String GPU_MAP = JsonText.object(Map.of(0, NICS + "gpu"));
  public static final String DEVICE_NAME = JsonText.object(Map.of(0, NICS + "rank"));

  static final Map<String, String> BY_VARIABLE =
      Map.of(
          "RANKWIRE_NICS", NICS,
          "RANKWIRE_GPU_DEVICES", GPU_MAP,
          "RANKWIRE_DEVICE_NAME", JsonText.string(DEVICE_NAME));

  private Placeholders() {}

  public static boolean occurIn(Text text) {
    return text.chars().contains(MARK);
  }
}
