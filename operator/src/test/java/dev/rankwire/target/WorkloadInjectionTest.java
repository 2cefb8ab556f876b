package dev.rankwire.target;

import static dev.rankwire.inject.Specs.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Specs;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.support.Fixtures;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Telling an upgrade from an edit, and what the reconciler writes for pods that need the wrapper.
 */
class WorkloadInjectionTest {
  private static final WrapperSource WEBHOOK = new WrapperSource.Webhook();

  private static Workload workload(int gpus) {
    ObjectNode set = Fixtures.statefulSet("a", 1, gpus);
    ObjectNode template = Specs.pod(gpus);
    Specs.engine(template)
        .withArray("/volumeMounts")
        .add(Fixtures.yaml("{name: data, mountPath: /data}"));
    set.withObject("/spec").set("template", template);
    return new Workload(TargetKind.StatefulSet, set);
  }

  private static Outcome run(Workload workload, String spec) {
    return WorkloadInjection.forOperator(settings(spec), new SplitWorkload(workload), WEBHOOK);
  }

  /** As a build with a wrong preset would have injected it: the same inputs, and another NIC. */
  private static Workload injectedByAnotherBuild() {
    SplitWorkload split = new SplitWorkload(workload(8));
    SplitWorkload.Wanted other = run(workload(8), "topology: {preset: dgx-b200}").wanted();
    return split
        .inject(
            new SplitWorkload.Wanted(
                "a",
                other.writer(),
                run(workload(8), "").wanted().inputs(),
                1,
                other.byTemplate(),
                Map.of(),
                null))
        .result();
  }

  @Test
  void anUpgradeIsDeferredAndShowsNoNicThatThePodsLack() {
    Workload live = injectedByAnotherBuild();
    Outcome outcome = run(live, "");
    assertThat(outcome.edit().result()).isEqualTo(live);
    assertThat(outcome.warnings()).extracting(Finding::reason).contains(Reason.UpgradePending);
    assertThat(outcome.ranks()).hasSize(8).allMatch(rank -> rank.nics().isEmpty());
    assertThat(run(workload(8), "").ranks()).hasSize(8).noneMatch(rank -> rank.nics().isEmpty());
  }

  @ParameterizedTest
  @ValueSource(strings = {"readOnly: true", "subPath: models", "name: other", "mountPath: /models"})
  void aUsersEditOfAMountIsNoUpgrade(String edit) {
    Workload live = injectedByAnotherBuild();
    Fixtures.engine(live.json()).withObject("/volumeMounts/0").setAll(Fixtures.yaml(edit));
    Outcome outcome = run(live, "");
    assertThat(outcome.edit().deferred()).isFalse();
    assertThat(Fixtures.env(Fixtures.engine(outcome.edit().result().json())))
        .containsEntry("RANKWIRE_NICS", Fixtures.DGX_NICS);
  }

  @Test
  void writingOutWhatWasOnceADefaultIsAnEdit() {
    assertThat(
            run(injectedByAnotherBuild(), "libraries: [Mooncake, UCC, UCX, NCCL]")
                .edit()
                .deferred())
        .isFalse();
  }

  @Test
  void aManifestGetsWhatThisBuildGives() {
    Outcome outcome =
        WorkloadInjection.forManifest(
            settings(""),
            new SplitWorkload(injectedByAnotherBuild()),
            WEBHOOK,
            Injection.ConfigFiles.UNFILLED);
    assertThat(outcome.edit().result().templates())
        .isEqualTo(run(workload(8), "").edit().result().templates());
    assertThat(new SplitWorkload(outcome.edit().result()).rendered()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "2, '', required",
    "8, 'topology: {discover: {}}', required",
    "8, 'verify: true', verify"
  })
  void aTemplateIsOnlyMarkedForTheWrapper(int gpus, String spec, String mark) {
    Workload result = run(workload(gpus), spec).edit().result();
    PodTemplate template = result.templates().get(0);
    assertThat(template.labels()).containsEntry(Names.WRAP, mark);
    assertThat(template.initContainers()).isEmpty();
    assertThat(Specs.engine(template.json()).get("command"))
        .isEqualTo(Specs.engine(Specs.pod(gpus)).get("command"));
    assertThat(result.annotation(Names.SETTINGS)).hasValue(StoredSettings.encode(settings(spec)));
    assertThat(new SplitWorkload(result).restored()).isEqualTo(workload(gpus));
  }

  @Test
  void newSettingsForTheWrapperRestartPodsOnlyWhenAskedTo() {
    Workload live = run(workload(2), "").edit().result();
    Outcome outcome = run(live, "fabric: {trafficClass: 106}");
    assertThat(outcome.edit().restartsPods()).isFalse();
    assertThat(outcome.edit().result().annotation(Names.SETTINGS).orElseThrow()).contains("106");
    Workload restarted = outcome.restartingPods(new SplitWorkload(live)).edit().result();
    assertThat(restarted.revision()).isNotEqualTo(live.revision());
    assertThat(run(restarted, "fabric: {trafficClass: 106}").edit().result()).isEqualTo(restarted);
  }

  @Test
  void withoutAdmissionOnlyAWorkloadThatNeedsTheWrapperIsRefused() {
    WrapperSource none = new WrapperSource.None("admission is off");
    assertThatThrownBy(
            () -> WorkloadInjection.forOperator(settings(""), new SplitWorkload(workload(2)), none))
        .isInstanceOfSatisfying(
            Refusal.class,
            refusal -> assertThat(refusal.reason()).isEqualTo(Reason.AdmissionUnavailable))
        .hasMessageContaining("admission is off");
    assertThat(
            WorkloadInjection.forOperator(settings(""), new SplitWorkload(workload(8)), none)
                .edit()
                .restartsPods())
        .isTrue();
  }

  @Test
  void aMismatchStopsAFirstInjectionAndAnInjectedWorkloadFollowsItsCommand() {
    assertThatThrownBy(() -> run(workload(8), "tensorParallelSize: 16"))
        .isInstanceOfSatisfying(
            Refusal.class,
            refusal -> assertThat(refusal.reason()).isEqualTo(Reason.ParallelismMismatch));
    Outcome outcome = run(run(workload(8), "").edit().result(), "tensorParallelSize: 16");
    assertThat(outcome.problems())
        .extracting(Finding::reason)
        .containsExactly(Reason.ParallelismMismatch);
    assertThat(outcome.edit().restartsPods()).isFalse();
  }
}
