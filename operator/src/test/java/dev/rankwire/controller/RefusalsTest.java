package dev.rankwire.controller;

import static dev.rankwire.controller.Examples.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus.LastRefusal;
import dev.rankwire.support.Fixtures;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefusalsTest {
  /**
   * One of two pods was refused and went some minutes ago. Each letter is a pod now: s has started,
   * r is Ready with no report, and u is neither. With no expected count it is a selector's.
   */
  @ParameterizedTest
  @CsvSource({
    "s, 2, 60, true",
    "su, 2, 60, true",
    "'', 2, 60, true",
    "ss, 2, 0, false",
    "sr, 2, 0, false",
    "s, 1, 0, false",
    "'', 0, 0, false",
    "s, , 9, true",
    "su, , 60, true",
    "s, , 11, false",
    "ss, , 0, false"
  })
  void theCauseIsKeptUntilAPodHasStartedInItsPlace(
      String letters, Integer expected, int minutesAgo, boolean kept) {
    InferenceTopology resource = Examples.resource(Fixtures.resource("a", 1));
    LastRefusal earlier =
        new LastRefusal(
            "a-1", "node", "NoNics: none", 2, NOW.minus(Duration.ofMinutes(minutesAgo)).toString());
    PodSummary summary = new PodSummary(List.of(), List.of(), earlier);
    resource.setStatus(new StatusBuilder(resource).pods(summary, summary.counts(0), 0).build());
    List<PodState> pods =
        letters
            .chars()
            .mapToObj(
                letter ->
                    Examples.pod(
                        "p",
                        letter == 'r',
                        PodReports.of(
                            letter == 's'
                                ? PodReports.State.Verified
                                : PodReports.State.Unreported)))
            .toList();
    assertThat(
            Refusals.last(
                resource,
                pods,
                expected == null ? OptionalInt.empty() : OptionalInt.of(expected),
                NOW))
        .isEqualTo(kept ? earlier : null);
  }
}
