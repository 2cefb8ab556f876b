package dev.rankwire.library.mooncake;

import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.EngineVersion;

/** Which releases of SGLang take a map of NICs. An unknown one counts as the newest. */
final class SglangReleases {
  private static final EngineVersion FIRST_GPU_MAP = new EngineVersion(0, 5, 5, 2);
  private static final EngineVersion FIRST_RANK_MAP = new EngineVersion(0, 5, 6, 0);
  private static final EngineVersion GPU_MAP_REJECTED = new EngineVersion(0, 5, 9, 0);
  private static final EngineVersion GPU_MAP_RESTORED = new EngineVersion(0, 5, 13, 0);

  private SglangReleases() {}

  static boolean takesRankMap(EngineContainer container) {
    return EngineVersion.of(container)
        .filter(version -> version.isBefore(FIRST_RANK_MAP))
        .isEmpty();
  }

  /**
   * {@code transfers} says whether the launch transfers between engines, where a check rejected
   * maps for a time.
   */
  static boolean takesGpuMap(EngineContainer container, boolean transfers) {
    return EngineVersion.of(container)
        .filter(
            version ->
                version.isBefore(FIRST_GPU_MAP)
                    || (transfers
                        && !version.isBefore(GPU_MAP_REJECTED)
                        && version.isBefore(GPU_MAP_RESTORED)))
        .isEmpty();
  }

  /** The store began to share the transfer engine in the release that rejected maps. */
  static boolean sharesEngine(EngineContainer container) {
    return EngineVersion.of(container)
        .filter(version -> version.isBefore(GPU_MAP_REJECTED))
        .isEmpty();
  }
}
