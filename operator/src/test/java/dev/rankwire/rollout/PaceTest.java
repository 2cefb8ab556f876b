package dev.rankwire.rollout;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.api.InferenceTopologyStatus.NodeTopologyUse;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PaceTest {
  /**
   * A letter for each workload: o has an old revision, and h is still restarting for one; of those
   * with the new one, r is restarting, d is done, and n needed no restart.
   */
  @ParameterizedTest
  @CsvSource({
    "oooooooooooooooooooo, 10, 1, true",
    "oooooooooooooooooonn, 10, 1, true",
    "ooooooooooooooooooor, 10, 0, false",
    "oooooooooooooooooood, 10, 2, true",
    "oooooooooooooooooord, 10, 1, true",
    "ooooooooooooooooorrd, 10, 0, false",
    "oood, 10, 1, true",
    "oooh, 50, 0, false",
    "hooh, 50, 0, true",
    "ooor, 100, 4, true"
  })
  void oneGoesFirstAndThenAShareAtATime(
      String letters, int percent, int freeTurns, boolean firstMayRestart) {
    TreeMap<String, NodeTopologyUse> users = new TreeMap<>();
    for (int i = 0; i < letters.length(); i++) {
      char letter = letters.charAt(i);
      NodeTopologyUse.State state =
          switch (letter) {
            case 'h', 'r' -> NodeTopologyUse.State.Restarting;
            case 'd', 'o' -> NodeTopologyUse.State.Restarted;
            default -> NodeTopologyUse.State.NoRestart;
          };
      users.put(
          "w" + users.size(),
          new NodeTopologyUse("t", letter == 'o' || letter == 'h' ? "old" : "new", 1, state));
    }
    Pace pace = new Pace("new", percent, users);
    assertThat(pace.freeTurns()).isEqualTo(freeTurns);
    assertThat(pace.mayRestart("w0")).isEqualTo(firstMayRestart);
  }
}
