package dev.rankwire.controller;

import static dev.rankwire.controller.Examples.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.api.InferenceTopologyStatus.LastInjection;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RepairsTest {
  /** An empty count after the write means that there must be none. */
  @ParameterizedTest
  @CsvSource({
    "same, 0, , false, 1",
    "same, 2, 59, false, 3",
    "same, 3, 59, false, ",
    "same, 3, 61, false, 1",
    "same, 3, 61, true, ",
    "other, 3, 1, true, 0"
  })
  void stopsAfterThreeRepairsWithinAnHourOfEachOther(
      String digest, int repairs, Integer minutesAgo, boolean gaveUp, Integer after) {
    LastInjection last =
        new LastInjection(
            digest,
            repairs,
            minutesAgo == null ? null : NOW.minus(Duration.ofMinutes(minutesAgo)).toString());
    assertThat(Repairs.afterWrite(last, "same", gaveUp, NOW).map(LastInjection::repairs))
        .isEqualTo(Optional.ofNullable(after));
  }
}
