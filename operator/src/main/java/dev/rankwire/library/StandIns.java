package dev.rankwire.library;

import dev.rankwire.launch.Text;
import dev.rankwire.plan.Engine;
import java.util.Map;

/**
 * Values of the same shape as ours, for reading a launch before the NICs are known. They go through
 * the user's quoting as the real ones will, so one that comes out changed shows a quoting mistake.
 */
final class StandIns {
  private static final String MARK = "\uE001";

  static final String NICS = MARK + "," + MARK;
  static final String GPU_MAP = JsonText.object(Map.of(0, NICS + "gpu"));
  static final String RANK_MAP = JsonText.object(Map.of(0, NICS + "rank"));

  private StandIns() {}

  static Map<String, String> of(LibrarySettings settings) {
    return Map.of(
        "RANKWIRE_NICS", NICS,
        "RANKWIRE_GPU_DEVICES", GPU_MAP,
        "RANKWIRE_DEVICE_NAME",
            JsonText.string(settings.parallelism().engine() == Engine.SGLang ? RANK_MAP : NICS));
  }

  static boolean occurIn(Text text) {
    return text.chars().contains(MARK);
  }
}
