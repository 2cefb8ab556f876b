package dev.rankwire.controller;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FabricCheckTest {
  /** Each pod is its link layer, its MTU and a digit for each rail; - has not reported. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      InfiniBand/4096/01 InfiniBand/4096/12 -                 | true  | ''
      InfiniBand/4096/01 InfiniBand/4096/23                   | false | ''
      InfiniBand/4096/01 InfiniBand/4096/12 InfiniBand/4096/23 | true  | pod p0 has rails 0, 1 and pod p2 has rails 2, 3
      - InfiniBand/4096/0 Ethernet/4096/0                     | false | pod p1 has link layer InfiniBand and pod p2 has link layer Ethernet
      Ethernet/1024/0 Ethernet/1024/0 Ethernet/4096/0         | false | pod p0 has MTU 1024 and pod p2 has MTU 4096
      """)
  void namesTwoPodsThatCannotReachEachOther(String fabric, boolean isolated, String expected) {
    List<PodState> pods = new ArrayList<>();
    for (String pod : fabric.split(" ", -1)) {
      String[] parts = pod.split("/", -1);
      PodReports.Links links =
          pod.equals("-")
              ? PodReports.Links.NONE
              : new PodReports.Links(
                  Set.of(LinkLayer.valueOf(parts[0])),
                  Set.of(Integer.valueOf(parts[1])),
                  parts[2]
                      .chars()
                      .mapToObj(Character::getNumericValue)
                      .collect(Collectors.toSet()));
      pods.add(
          Examples.pod(
              "p" + pods.size(),
              true,
              new PodReports(PodReports.State.Verified, null, List.of(), List.of(), links)));
    }
    assertThat(
            FabricCheck.mismatches(pods, isolated).stream()
                .map(found -> found.message().replaceFirst(":.*", ""))
                .collect(joining("; ")))
        .isEqualTo(expected);
  }
}
