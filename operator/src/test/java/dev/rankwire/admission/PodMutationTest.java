package dev.rankwire.admission;

import static dev.rankwire.admission.Samples.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.support.Fixtures;
import io.fabric8.zjsonpatch.JsonPatch;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PodMutationTest {
  private static final PodMutation WEBHOOK = new PodMutation(IMAGE, "where to report");
  private static final Fixed DGX = settings("");

  private record Fixed(Settings ofWorkload) implements PodMutation.Sources {
    @Override
    public Optional<Settings> ofSelector() {
      return Optional.of(ofWorkload);
    }
  }

  private static Fixed settings(String spec) {
    return new Fixed(
        Settings.resolve(
            "a",
            Resources.withDefaults(selector("a", "a", spec).path("spec"), "test"),
            name -> Optional.empty()));
  }

  private static ObjectNode admit(ObjectNode pod) {
    ObjectNode before = pod.deepCopy();
    ObjectNode result = WEBHOOK.apply(pod, DGX).result();
    assertThat(pod).isEqualTo(before);
    assertThat(WEBHOOK.apply(result, DGX).result()).as("the second call").isEqualTo(result);
    return result;
  }

  private static ObjectNode ofFirstRelease() throws IOException {
    return podFrom(firstRelease().get(3).at("/spec/template"));
  }

  private static boolean verifiesOnly(JsonNode pod) {
    return Json.parse(Fixtures.env(engine(pod)).get(WrappedContainer.VARIABLE))
        .orElseThrow()
        .path("verifyOnly")
        .asBoolean();
  }

  private static void assertRefused(
      PodMutation webhook, ObjectNode pod, Fixed settings, Reason reason) {
    assertThatThrownBy(() -> webhook.apply(pod, settings))
        .isInstanceOfSatisfying(
            Refusal.class, refusal -> assertThat(refusal.reason()).isEqualTo(reason));
  }

  @Test
  void aMarkedPodGetsTheWrapperAndWhereToReport() {
    ObjectNode pod = admit(labelled(pod("a", 2), Names.WRAP, Names.WRAP_REQUIRED));
    assertThat(engine(pod).at("/command/0").asText()).isEqualTo(Wrapping.PROGRAM);
    assertThat(annotation(pod, Names.OPERATOR)).isEqualTo("where to report");
    assertThat(verifiesOnly(pod)).isFalse();
    assertThat(verifiesOnly(admit(labelled(pod("a", 8), Names.WRAP, Names.WRAP_TO_VERIFY))))
        .isTrue();
  }

  @Test
  void aRenderedPodIsOnlyToldWhereToReportAndLosesCopiedReports() {
    ObjectNode rendered =
        labelled(
            admit(labelled(pod("a", 2), Names.WRAP, Names.WRAP_REQUIRED)),
            Names.WRAP,
            Names.WRAP_RENDERED);
    ObjectNode copy = rendered.deepCopy();
    copy.withObject("/metadata/annotations")
        .put(Names.OPERATOR, "another cluster")
        .put(Names.NODE_TOPOLOGY, "another node's")
        .put(Names.REPORT_PREFIX + "engine", "another pod's");
    assertThat(new PodMutation("", "where to report").apply(copy, DGX).result())
        .isEqualTo(rendered);
  }

  @Test
  void aSelectorGivesLiteralsOrTheWrapperByThePodsShape() {
    ObjectNode wholeNode = admit(pod("a", 8));
    assertThat(Fixtures.env(engine(wholeNode))).containsEntry("RANKWIRE_NICS", Fixtures.DGX_NICS);
    assertThat(initContainers(wholeNode)).isEmpty();
    assertThat(annotation(wholeNode, Names.OPERATOR)).isEmpty();
    assertThat(initContainers(admit(pod("a", 2)))).containsExactly(Names.INSTALL_CONTAINER);
  }

  @Test
  void aSelectorLeavesOtherPodsAlone() {
    for (ObjectNode pod :
        List.of(
            pod("a", 0),
            labelled(pod("a", 8), Names.REVISION, "1xabc"),
            labelled(pod("a", 8), "app.kubernetes.io/name", "rankwire"))) {
      assertThat(admit(pod)).isEqualTo(pod);
    }
  }

  @Test
  void aLaterWebhooksDuplicateVariableStaysAndWins() {
    ObjectNode pod = admit(pod("a", 8));
    engine(pod).withArray("env").addObject().put("name", "NCCL_IB_HCA").put("value", "mlx5_0");
    assertThat(engine(admit(pod)).path("env"))
        .filteredOn(variable -> Json.name(variable).equals("NCCL_IB_HCA"))
        .extracting(variable -> variable.path("value").asText())
        .containsExactly("mlx5_0");
  }

  @Test
  void aCommandThatContradictsTheDeclaredSizeIsFollowedWithAWarning() {
    Mutation mutation = WEBHOOK.apply(pod("a", 8), settings("tensorParallelSize: 4"));
    assertThat(mutation.result()).isEqualTo(admit(pod("a", 8)));
    assertThat(mutation.warnings())
        .extracting(warning -> warning.reason())
        .containsExactly(Reason.ParallelismMismatch);
  }

  @Test
  void whatCannotBeInjectedIsRefusedWithItsReason() {
    ObjectNode marked = labelled(pod("a", 2), Names.WRAP, Names.WRAP_REQUIRED);
    assertRefused(new PodMutation("", ""), marked, DGX, Reason.AdmissionUnavailable);
    assertRefused(new PodMutation("", ""), pod("a", 2), DGX, Reason.AdmissionUnavailable);
    ObjectNode huge = marked.deepCopy();
    while (engine(huge).path("env").size() <= PodMutation.MAX_LIST) {
      engine(huge).withArray("env").addObject().put("name", "A");
    }
    assertRefused(WEBHOOK, huge, DGX, Reason.InputTooLarge);
    engine(marked).remove("command");
    assertRefused(WEBHOOK, marked, DGX, Reason.NoCommand);
  }

  @Test
  void aPodOfTheFirstReleaseSwapsTheProbeAndTheWaitForTheWrapper() throws IOException {
    ObjectNode pod = admit(ofFirstRelease());
    assertThat(initContainers(pod)).containsExactly(Names.INSTALL_CONTAINER);
    assertThat(verifiesOnly(pod)).isFalse();
    assertThat(pod.toString())
        .doesNotContain("RANKWIRE_POD_", "rankwire-answer", "rankwire-digest");
    assertThat(Fixtures.env(engine(pod)))
        .containsEntry("MY_NICS", "$(RANKWIRE_NICS)")
        .doesNotContainKeys("RANKWIRE_NICS", "NCCL_IB_HCA");
  }

  @Test
  void oneThatHadNoWaitOnlyVerifies() throws IOException {
    ObjectNode pod = ofFirstRelease();
    pod.withArray("/spec/initContainers").remove(1);
    assertThat(verifiesOnly(admit(pod))).isTrue();
  }

  @Test
  void oneWithNoCommandGetsAllTheNodesNics() throws IOException {
    ObjectNode before = ofFirstRelease();
    engine(before).remove("command");
    ObjectNode pod = admit(before);
    assertThat(initContainers(pod)).isEmpty();
    assertThat(Fixtures.env(engine(pod))).containsEntry("RANKWIRE_NICS", Fixtures.DGX_NICS);
    assertThat(annotation(pod, Names.SELECTED_BY)).isEmpty();
  }

  private static JsonNode patchFor(ObjectNode pod, ObjectNode result) throws IOException {
    String reply = new Review("u", "n", pod).allow(Mutation.to(result));
    return Json.mapper()
        .readTree(Json.mapper().readTree(reply).at("/response/patch").binaryValue());
  }

  @Test
  void thePatchGivesTheResultAndRepeatsNothingOfTheUsers() throws IOException {
    Random random = new Random(1);
    for (int i = 0; i < 60; i++) {
      ObjectNode pod = i % 3 == 0 ? ofFirstRelease() : pod("a", i % 3 == 1 ? 2 : 8);
      for (int n = i < 3 ? 900 : random.nextInt(12); n > 0; n--) {
        engine(pod)
            .withArray("env")
            .insertObject(random.nextInt(engine(pod).path("env").size() + 1))
            .put("name", "USERS_" + random.nextInt(5))
            .put("value", "~/" + random.nextInt(2));
      }
      ObjectNode result = admit(pod);
      JsonNode patch = patchFor(pod, result);
      assertThat(JsonPatch.apply(patch, pod)).isEqualTo(result);
      assertThat(patch.toString()).doesNotContain("USERS_", "launch_server");
    }
  }
}
