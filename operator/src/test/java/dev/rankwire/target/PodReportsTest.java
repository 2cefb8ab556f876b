package dev.rankwire.target;

import static dev.rankwire.support.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.exec.Report;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.WrapperReports;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodReportsTest {
  /**
   * The container's status is YAML, in which REFUSAL stands for the wrapper's termination message.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      none           | ready: false                                                     | Unreported
      Started        | ready: true                                                      | Verified
      VerifyMismatch | ready: true                                                      | Started
      Refused        | state: {running: {}}                                             | Refused
      Refused        | ready: true                                                      | Unreported
      garbage        | ready: false                                                     | Unreported
      otherSettings  | ready: false                                                     | Unreported
      none           | state: {terminated: {message: REFUSAL}}                          | Refused
      none           | state: {terminated: {message: out of memory}}                    | Unreported
      Started        | state: {waiting: {}}, lastState: {terminated: {message: REFUSAL}} | Refused
      Started        | state: {running: {}}, lastState: {terminated: {message: REFUSAL}} | Verified
      none           | state: {running: {}}, lastState: {terminated: {message: REFUSAL}} | Refused
      """)
  void theNewestWordOfTheWrapperCounts(String report, String status, PodReports.State expected) {
    ObjectNode pod = pod(Wrapping.PROGRAM);
    String text =
        switch (report) {
          case "none" -> null;
          case "garbage" -> "{\"outcome\": \"Refused\"}";
          case "Started" -> WrapperReports.started(pod, 4096).toJson();
          case "otherSettings" ->
              WrapperReports.failed(Json.object(), Report.Outcome.Refused).toJson();
          default -> WrapperReports.failed(pod, Report.Outcome.valueOf(report)).toJson();
        };
    if (text != null) {
      pod.withObject("/metadata/annotations").put(WrapperReports.ANNOTATION, text);
    }
    String refusal =
        Json.write(WrapperReports.failed(pod, Report.Outcome.Refused).toTerminationMessage());
    pod.withArray("/status/containerStatuses")
        .add(yaml("{name: engine, " + status.replace("REFUSAL", refusal) + "}"));

    PodState state = PodState.of(pod);
    assertThat(state.reports().state()).isEqualTo(expected);
    assertThat(state.reports().refusal())
        .isEqualTo(expected == PodReports.State.Refused ? WrapperReports.CAUSE.toString() : null);
    assertThat(state.ready()).as("for a rollout").isEqualTo(expected != PodReports.State.Refused);
    assertThat(state.reports().problems()).hasSize(report.equals("VerifyMismatch") ? 1 : 0);
  }

  @ParameterizedTest
  @CsvSource({
    "'', false, True, NotWrapped",
    "required, false, True, WrapperMissing",
    "verify, false, True, Unreported",
    "'', true, True, NotWrapped",
    "'', true, False, WrapperMissing"
  })
  void aPodWithoutTheWrapper(
      String label, boolean hasProbe, String initialized, PodReports.State expected) {
    ObjectNode pod = pod("python3");
    pod.withObject("/metadata/labels").put(Names.WRAP, label);
    pod.withArray("/spec/initContainers")
        .addObject()
        .put("name", hasProbe ? Names.PROBE_CONTAINER : "fetch");
    pod.withArray("/status/conditions")
        .addObject()
        .put("type", "Initialized")
        .put("status", initialized);
    assertThat(PodState.of(pod).reports().state()).isEqualTo(expected);
  }

  private static ObjectNode pod(String program) {
    return yaml(
        """
        metadata: {name: p, annotations: {%s: text}}
        spec: {containers: [{name: engine, command: [%s]}]}
        status: {conditions: [{type: Ready, status: "True"}]}
        """
            .formatted(Names.SETTINGS, program));
  }
}
