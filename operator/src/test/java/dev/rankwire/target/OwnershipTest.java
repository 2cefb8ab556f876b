package dev.rankwire.target;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Specs;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whose a variable is, by the field owners that each tool leaves behind. */
class OwnershipTest {
  private static final String VARIABLE = "NCCL_IB_HCA";

  private static Workload injected() {
    ObjectNode set = Fixtures.statefulSet("a", 1, 8);
    set.withObject("/spec").set("template", Specs.pod(8));
    return WorkloadInjection.forOperator(
            Specs.settings(""),
            new SplitWorkload(new Workload(TargetKind.StatefulSet, set)),
            new WrapperSource.Webhook())
        .edit()
        .result();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      # manager     | operation | owns the record | new value | record's writer | variable | workload
      rankwire      | Update    | true            |           | false           | injected | managed
      velero-server | Update    | true            |           | false           | injected | managed
      argocd        | Apply     | false           |           | false           | user's   | managed
      argocd        | Apply     | false           | mlx5_0    | false           | user's   | managed
      kubectl-set   | Update    | false           | mlx5_0    | false           | user's   | managed
      argocd        | Apply     | true            |           | false           | injected | rendered
      velero-server | Update    | true            |           | true            | injected | rendered
      helm          | Update    | true            |           |                 | injected | rendered
      kubectl       | Update    | true            |           |                 | injected | managed
      """)
  void fieldOwnersDecide(
      String manager,
      String operation,
      boolean ownsRecord,
      String value,
      Boolean byRender,
      String variable,
      String workload) {
    Workload live = injected();
    ObjectNode record =
        (ObjectNode) Json.parse(live.annotation(Names.RECORD).orElseThrow()).orElseThrow();
    live.json()
        .withObject("/metadata/annotations")
        .put(Names.RECORD, Json.write(record.put("rendered", byRender).removeNulls()));
    ObjectNode fields =
        live.json()
            .withArray("/metadata/managedFields")
            .addObject()
            .put("manager", manager)
            .put("operation", operation)
            .putObject("fieldsV1");
    fields
        .withObject("/f:spec/f:template/f:spec/f:containers")
        .putObject("k:{\"name\":\"engine\"}")
        .putObject("f:env")
        .putObject("k:{\"name\":\"" + VARIABLE + "\"}")
        .putObject("f:value");
    if (ownsRecord) {
      fields.withObject("/f:metadata/f:annotations").putObject("f:" + Names.RECORD);
    }
    if (value != null) {
      Json.objects(Fixtures.engine(live.json()), "env").stream()
          .filter(entry -> Json.name(entry).equals(VARIABLE))
          .forEach(entry -> entry.put("value", value));
    }

    SplitWorkload split = new SplitWorkload(live);
    assertThat(
            Fixtures.env(Fixtures.engine(split.restored().json())).containsKey(VARIABLE)
                ? "user's"
                : "injected")
        .isEqualTo(variable);
    assertThat(split.rendered() ? "rendered" : "managed").isEqualTo(workload);
  }

  @ParameterizedTest
  @CsvSource({
    "helm, Update, 8, true",
    "helm, Apply, 8, false",
    "helm, Update, 2, false",
    "kubectl-create, Update, 8, false"
  })
  void aToolThatWouldWipeALeaderWorkerSetsVariablesIsWarnedOf(
      String manager, String operation, int gpus, boolean warned) {
    ObjectNode set =
        Fixtures.yaml(
            "metadata: {name: a, managedFields: [{manager: %s, operation: %s}]}"
                .formatted(manager, operation));
    set.withObject("/spec/leaderWorkerTemplate").set("workerTemplate", Specs.pod(gpus));
    Outcome outcome =
        WorkloadInjection.forOperator(
            Specs.settings(""),
            new SplitWorkload(new Workload(TargetKind.LeaderWorkerSet, set)),
            new WrapperSource.Webhook());
    assertThat(
            outcome.warnings().stream()
                .anyMatch(
                    warning ->
                        warning.reason() == Reason.ClientSideApply
                            && warning.message().contains("selector")))
        .isEqualTo(warned);
  }
}
