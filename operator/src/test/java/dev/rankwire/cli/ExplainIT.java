package dev.rankwire.cli;

import static dev.rankwire.support.Fixtures.selector;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Shell;
import dev.rankwire.support.WrapperReports;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code explain} beside a running operator. The test reports in the wrapper's place. */
class ExplainIT extends OperatorTestBase {
  private Shell explain(String... name) {
    Stream<String> options =
        Stream.of(
            "explain",
            "-n",
            space.name,
            "--kubeconfig",
            space.cluster.dir.resolve("kubeconfig").toString());
    return Shell.run(
        "", Shell.rankwire(Stream.concat(options, Stream.of(name)).toArray(String[]::new)));
  }

  @Test
  void aSelectorShowsEachPodsOwnNics() {
    space.apply(selector("s", "app: m", ""));
    space.awaitReady("s");
    space.apply(
        Fixtures.pod("whole", "m", 8, 8),
        Fixtures.pod("part-0", "m", 2, 2),
        Fixtures.pod("part-1", "m", 2, 2),
        Fixtures.pod("router", "m", 0, 1));
    JsonNode reporting = space.get(Pod.class, "part-0");
    WrapperReports.store(space, reporting, WrapperReports.started(reporting, 4096));
    space.awaitStatus("s", "/pods/unreported", "1");
    space.awaitStatus("s", "/podsUpToDate", "3/3");
    String out = explain("s").succeeded();
    assertThat(out)
        .startsWith("s: app=m")
        .contains("1 pod like whole, container engine: SGLang TP 8, 8 GPUs each, delivery Template")
        .containsPattern("\nwhole .* " + Fixtures.DGX_NICS + "\n")
        .containsPattern("\npart-0 .* mlx5_\\d+\n")
        .containsPattern("\npart-1 .*unreported")
        .doesNotContain("router");
  }

  @Test
  void aWorkloadShowsItsPipelineStagesAndTheListSaysWhatIsNotReady() {
    ObjectNode set = CheckTest.sglang("a", 8);
    set.withObject("/spec").put("replicas", 2);
    Fixtures.engine(set).withArray("args").add("--pp-size=2").add("--nnodes=2");
    space.apply(Fixtures.resource("a", 8), Fixtures.resource("lost", 8), set);
    space.awaitStatus("a", "/podsUpToDate", "2/2");
    space.awaitRefusal("lost", Reason.TargetNotFound);
    assertThat(explain("a").succeeded())
        .containsPattern("GPU +TP +PP +DISTANCE")
        .containsPattern("\na-1 .* 7 +7 +1 +PXB +mlx5_11\n");

    Shell list = explain();
    assertThat(list.status()).isEqualTo(1);
    assertThat(list.out())
        .containsPattern("\na +StatefulSet.a +True +Injected +Template +2/2")
        .containsPattern("\nlost +StatefulSet.lost +False +TargetNotFound")
        .contains("\nlost: ");
    assertThat(explain("none").err()).contains("there is no InferenceTopology none");
  }
}
