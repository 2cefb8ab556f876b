package dev.rankwire.target;

import static dev.rankwire.support.Fixtures.engine;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.TargetKind;
import dev.rankwire.cli.ManifestSet;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Whatever specs follow one another, the result depends on the last alone, and can be undone. */
class SplitWorkloadPropertyTest {
  private static final List<String> SPECS =
      List.of(
          "",
          "libraries: [NCCL]",
          "fabric: {gidIndex: 3}",
          "verify: true",
          "perRankEnv: PythonHook",
          "topology: {discover: {}}",
          "topology: {discover: {}}, perRankEnv: PythonHook");

  private static final List<Consumer<ObjectNode>> HABITS =
      List.of(
          set -> engine(set).remove("env"),
          set -> engine(set).putArray("env"),
          set ->
              engine(set)
                  .withArray("/env")
                  .addObject()
                  .put("name", "NCCL_IB_HCA")
                  .put("value", "mlx5"),
          set ->
              engine(set)
                  .withArray("/env")
                  .addObject()
                  .put("name", "CUDA_DEVICE_ORDER")
                  .put("value", "PCI_BUS_ID"),
          set -> engine(set).putArray("volumeMounts"),
          set -> engine(set).remove("readinessProbe"),
          set ->
              set.withObject("/spec/template/metadata/annotations")
                  .put("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes", "shm"),
          set -> {
            engine(set)
                .withArray("/volumeMounts")
                .add(Fixtures.yaml("{name: ib, mountPath: /dev/infiniband}"));
            set.withArray("/spec/template/spec/volumes")
                .add(Fixtures.yaml("{name: ib, hostPath: {path: /dev/infiniband}}"));
          },
          set -> engine(set).putObject("fromTheFuture").put("x", 1),
          set -> set.withObject("/spec/template/metadata").putObject("annotations"),
          set -> set.withObject("/spec/template").remove("metadata"),
          set -> set.withObject("/metadata/annotations").put("team", "x"),
          set ->
              set.withArray("/spec/template/spec/initContainers").addObject().put("name", "fetch"),
          set -> set.withArray("/spec/template/spec/volumes").addObject().put("name", "data"));

  private static SplitWorkload.Edit inject(Workload workload, String spec) {
    ManifestSet manifestSet =
        new ManifestSet(Document.readAll("test", Fixtures.stream(Fixtures.resource("a", 8, spec))));
    return WorkloadInjection.forManifest(
            manifestSet.settings(manifestSet.resources().get(0)),
            new SplitWorkload(workload),
            new WrapperSource.Template("image"),
            Injection.ConfigFiles.UNFILLED)
        .edit();
  }

  @Test
  void injectingIsIdempotentAndReversible() {
    Random random = new Random(1);
    for (int round = 0; round < 200; round++) {
      ObjectNode set = Fixtures.statefulSet("a", 1, 8);
      engine(set).putArray("command").add("/serve.sh");
      HABITS.stream().filter(unused -> random.nextInt(3) == 0).forEach(habit -> habit.accept(set));
      Workload own = new Workload(TargetKind.StatefulSet, set);
      Workload live = own;
      for (int step = 0; step < 3; step++) {
        String spec = SPECS.get(random.nextInt(SPECS.size()));
        live = inject(live, spec).result();
        assertThat(live).isEqualTo(inject(own, spec).result());
        assertThat(inject(live, spec).result()).isEqualTo(live);
        assertThat(new SplitWorkload(live).restored()).isEqualTo(own);
        assertThat(Json.objects(engine(live.json()), "env").stream().map(Json::name))
            .doesNotHaveDuplicates();
      }
    }
  }
}
