package dev.rankwire.rollout;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Names;
import dev.rankwire.support.Fixtures;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Revision;
import dev.rankwire.target.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** States that a cluster passes through too quickly for RolloutIT to catch. */
class GroupRestartTest {
  /**
   * A letter for each pod: o is old and n new, in capitals when Ready; - is missing. Spaces part
   * the groups.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      OO OO O-   | ''      | a-4
      OO OO on   | ''      | a-4
      OO o- NN   | ''      | a-2
      oo oo oo   | ''      | a-5 a-4
      OO oo NN   | ''      | a-3 a-2
      on OO nn   | ''      | a-0
      # The pods were listed just before Kubernetes deleted the highest.
      OO oo OO   | ''      | ''
      oo oo nn   | ''      | ''
      nn oo NN   | ''      | ''
      # Kubernetes waits for ever on a partial group.
      OO OO OO n | ''      | a-5 a-4
      OO OO nn n | ''      | ''
      OO OO NN n | ''      | a-3 a-2
      OO oo OO n | ''      | a-3 a-2
      OO OO OO o | ''      | a-6
      # The number is maxUnavailable, which unready pods use up.
      OO oo OO   | 1       | a-3 a-2
      oo oo oo   | 4       | a-5 a-4 a-3 a-2
      oo oo nn   | 4       | a-3 a-2
      oo nn nn   | 4       | ''
      o o o      | 1       | a-2
      o o n      | 1       | ''
      o o o      | ''      | ''
      o - -      | Ordered | a-0
      O o N      | Ordered | a-1
      O o n      | Ordered | ''
      O O O      | Ordered | ''
      """)
  void deletesOnlyTheGroupWhoseTurnItIs(String groups, String strategy, String due) {
    String letters = groups.replace(" ", "");
    int size = groups.indexOf(' ');
    ObjectNode set = Fixtures.statefulSet("a", letters.length(), 8);
    if (strategy.equals("Ordered")) {
      set.withObject("/spec").remove("podManagementPolicy");
      letters = letters.replace("-", "");
    } else if (!strategy.isEmpty()) {
      set.withObject("/spec/updateStrategy/rollingUpdate")
          .put("maxUnavailable", Integer.parseInt(strategy));
    }
    set.withObject("/spec/template/metadata/labels").put(Names.REVISION, size + "xn");
    set.withObject("/status").put("updateRevision", "n");
    List<PodState> pods = new ArrayList<>();
    for (int i = 0; i < letters.length(); i++) {
      char letter = letters.charAt(i);
      String revision = String.valueOf(Character.toLowerCase(letter));
      pods.add(
          new PodState(
              "a-" + i,
              null,
              "",
              new Revision(size, revision),
              revision,
              0,
              "node",
              letter != '-',
              Character.isUpperCase(letter),
              PodReports.NOT_WRAPPED));
    }
    assertThat(
            new GroupRestart(new Workload(TargetKind.StatefulSet, set), pods)
                .due().stream().map(PodState::name).collect(joining(" ")))
        .isEqualTo(due);
  }

  /** Of four injected pods of a restored set, one has no node. */
  @ParameterizedTest
  @CsvSource({"3, 4, ''", "2, 4, a-3", "3, 3, a-3 a-2 a-1 a-0"})
  void withoutARollingUpdateBlockNoPodIsDeletedToComeBackOld(
      int unscheduled, int currentReplicas, String deleted) {
    ObjectNode set = Fixtures.statefulSet("a", 4, 8);
    set.withObject("/spec/updateStrategy").put("type", "RollingUpdate");
    set.withObject("/status")
        .put("updateRevision", "n")
        .put("currentRevision", "o")
        .put("currentReplicas", currentReplicas);
    List<PodState> pods =
        IntStream.range(0, 4)
            .mapToObj(
                i ->
                    new PodState(
                        "a-" + i,
                        null,
                        "",
                        new Revision(2, "o"),
                        "o",
                        0,
                        i == unscheduled ? "" : "node",
                        true,
                        false,
                        PodReports.NOT_WRAPPED))
            .toList();
    assertThat(
            new GroupRestart(new Workload(TargetKind.StatefulSet, set), pods)
                .allIfNoneServes().stream().map(PodState::name).collect(joining(" ")))
        .isEqualTo(deleted);
  }
}
