package dev.rankwire.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.target.Claims;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which of several resources owns a workload. */
class ClaimsTest {
  /** Each claimant is a name and the second in which it was created. */
  @ParameterizedTest
  @CsvSource({"a2 b1, '', b", "a2 b1, a, b", "a1 b1, '', a", "a1 b1, b, b", "a1 b1, gone, a"})
  void theOldestWinsAndATieGoesToTheOneThatHasInjected(
      String claimants, String injectedFor, String winner) {
    assertThat(
            Claims.winner(
                Stream.of(claimants.split(" "))
                    .map(each -> new Claims.Claimant(each.substring(0, 1), each.substring(1)))
                    .toList(),
                injectedFor))
        .contains(winner);
  }
}
