package dev.rankwire.controller;

import static dev.rankwire.controller.Examples.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.admission.Standing;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.PodReports;
import dev.rankwire.target.PodState;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Workload;
import dev.rankwire.target.WorkloadInjection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkloadDecisionTest {
  private static SplitWorkload fresh(int gpus) {
    return new SplitWorkload(
        new Workload(
            TargetKind.StatefulSet, Fixtures.withCommand(Fixtures.statefulSet("a", 2, gpus))));
  }

  private static InferenceTopology resource(int gpus, String spec) {
    return Examples.resource(Fixtures.resource("a", gpus, spec));
  }

  private static Outcome plan(InferenceTopology resource, SplitWorkload workload) {
    return WorkloadInjection.forOperator(
        Examples.settings(resource), workload, new WrapperSource.Webhook());
  }

  private static InferenceTopologyStatus status(
      InferenceTopology resource, SplitWorkload workload, List<PodState> pods) {
    Outcome outcome = plan(resource, workload);
    WorkloadDecision decision =
        WorkloadDecision.of(resource, workload, outcome, new Standing.InForce(), NOW);
    return WorkloadStatus.of(
            resource, workload.live(), outcome, decision, pods, node -> Optional.empty(), NOW)
        .build();
  }

  private static SplitWorkload injected(int gpus) {
    return new SplitWorkload(plan(resource(gpus, ""), fresh(gpus)).edit().result());
  }

  private static SplitWorkload rendered(int gpus) {
    Workload workload =
        WorkloadInjection.forManifest(
                Examples.settings(resource(gpus, "")),
                fresh(gpus),
                new WrapperSource.Template("image"),
                Injection.ConfigFiles.UNFILLED)
            .edit()
            .result();
    workload
        .json()
        .withObject("/metadata/annotations")
        .put(Names.LAST_APPLIED, Json.write(workload.json()));
    return new SplitWorkload(workload);
  }

  /** Eight GPUs get their values in the template, and two need the wrapper. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      8 | fresh    | ''                    | Unavailable | true  | true  | true Injected
      8 | fresh    | mode: Preview         | InForce     | false | false | false Preview
      8 | injected | ''                    | InForce     | false | true  | true Injected
      8 | injected | mode: Preview         | InForce     | false | true  | true Preview
      8 | injected | fabric: {gidIndex: 3} | InForce     | true  | true  | true Injected
      8 | rendered | ''                    | InForce     | false | false | true Injected
      8 | rendered | fabric: {gidIndex: 3} | InForce     | false | false | false RenderOutdated
      2 | fresh    | ''                    | InForce     | true  | true  | true Injected
      2 | fresh    | ''                    | Pending     | false | false | false RollingOut
      2 | fresh    | ''                    | Unavailable | false | false | false AdmissionUnavailable
      2 | injected | ''                    | Pending     | false | true  | true Injected
      2 | injected | ''                    | Unavailable | false | true  | false AdmissionUnavailable
      2 | rendered | ''                    | Unavailable | false | false | true Injected
      """)
  void decidesWhatToWrite(
      int gpus,
      String state,
      String spec,
      String admission,
      boolean writes,
      boolean finalizer,
      String injected) {
    SplitWorkload workload =
        state.equals("fresh")
            ? fresh(gpus)
            : state.equals("injected") ? injected(gpus) : rendered(gpus);
    InferenceTopology resource = resource(gpus, spec);
    if (!state.equals("fresh")) {
      resource.setStatus(status(resource(gpus, ""), workload, List.of()));
    }
    WorkloadDecision decision =
        WorkloadDecision.of(
            resource, workload, plan(resource, workload), Examples.standing(admission), NOW);
    assertThat(decision.write() != null).as("writes").isEqualTo(writes);
    assertThat(decision.needsFinalizer()).as("finalizer").isEqualTo(finalizer);
    assertThat(decision.injected().holds() + " " + decision.injected().why().reason())
        .isEqualTo(injected);
  }

  @ParameterizedTest
  @CsvSource({
    "2, '', false",
    "2, 'deletionPolicy: Retain', false",
    "2, 'fabric: {gidIndex: 3}', true",
    "2, 'fabric: {gidIndex: 3}, mode: Preview', true",
    "8, 'fabric: {gidIndex: 3}', false"
  })
  void asksThePodsOnlyAboutAnEditOfTheWrappersSettings(int gpus, String spec, boolean asks) {
    SplitWorkload workload = injected(gpus);
    assertThat(WorkloadDecision.dependsOnPods(workload, plan(resource(gpus, spec), workload)))
        .isEqualTo(asks);
  }

  @ParameterizedTest
  @CsvSource({
    "Verified Verified, True Injected, 2/2, Verified",
    "Verified Unreported, True Injected, 2/2, Declared",
    "Verified Started, True Injected, 2/2, Declared",
    "Verified, True Injected, 1/2, Verified",
    "Verified Refused, False PodRefused, 2/2, Declared",
    "Verified WrapperMissing, False PodsNotInjected, 1/2, Declared"
  })
  void thePodsShowInTheStatus(String states, String ready, String upToDate, String hardware) {
    SplitWorkload workload = injected(2);
    List<PodState> pods = new ArrayList<>();
    for (String state : states.split(" ", -1)) {
      PodReports reports =
          new PodReports(
              PodReports.State.valueOf(state),
              state.equals("Refused") ? "NoNics: none" : null,
              List.of(),
              List.of(),
              PodReports.Links.NONE);
      pods.add(
          new PodState(
              "a-" + pods.size(),
              null,
              "",
              workload.live().revision().orElseThrow(),
              "",
              0,
              "node",
              true,
              true,
              reports));
    }
    InferenceTopologyStatus status = status(resource(2, ""), workload, pods);
    assertThat(Examples.condition(status, "Ready")).isEqualTo(ready);
    assertThat(status.podsUpToDate()).isEqualTo(upToDate);
    assertThat(status.hardware()).isEqualTo(hardware);
  }

  @Test
  void previewShowsTheProblemThatApplyWould() {
    SplitWorkload workload = fresh(8);
    Fixtures.engine(workload.live().json())
        .putArray("args")
        .add("--disaggregation-mode=prefill")
        .add("--disaggregation-ib-device=mlx5_0,mlx5_3");
    workload = new SplitWorkload(workload.live());
    String applied = Examples.condition(status(resource(8, ""), workload, List.of()), "Ready");
    InferenceTopologyStatus preview = status(resource(8, "mode: Preview"), workload, List.of());
    assertThat(Examples.condition(preview, "Ready"))
        .isEqualTo(applied)
        .isEqualTo("False DeviceNameShadowed");
    assertThat(Examples.condition(preview, "Injected")).isEqualTo("False Preview");
  }

  @Test
  void anErrorChangesOnlyReady() {
    InferenceTopology resource = resource(8, "");
    InferenceTopologyStatus known = status(resource, injected(8), List.of());
    InferenceTopologyStatus failed =
        StatusBuilder.failed(resource, known, new IllegalStateException("no luck"));
    assertThat(failed).usingRecursiveComparison().ignoringFields("conditions").isEqualTo(known);
    assertThat(Examples.condition(failed, "Ready")).isEqualTo("False ReconcileFailed");
    assertThat(failed.conditions().subList(1, 4)).isEqualTo(known.conditions().subList(1, 4));
  }
}
