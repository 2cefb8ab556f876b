package dev.rankwire.exec;

import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.manifest.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Stands in for the kubelet while hack/image runs the wrapper. It fails unless the wrapper reports
 * a start.
 */
final class TrainingPod {
  private static final String SETTINGS =
      """
      {"version": 1, "resource": "training",
       "spec": {"targetRef": {"name": "training"}, "topology": {"preset": "dgx-h100"}}}
      """;

  private TrainingPod() {}

  /** Takes a folder to work in, and the command to run. */
  public static void main(String[] args) throws Exception {
    Path pod = Files.createTempDirectory(Path.of(args[0]), "pod");
    try (StandInOperator operator = new StandInOperator(pod.resolve("keys"))) {
      Files.writeString(pod.resolve(Wrapping.OPERATOR_FILE), operator.annotation(operator.port()));
      Files.writeString(pod.resolve(Wrapping.SETTINGS_FILE), SETTINGS);
      ProcessBuilder builder = new ProcessBuilder(List.of(args).subList(1, args.length));
      builder.environment().put(PodMain.POD_FOLDER_VARIABLE, pod.toString());
      builder
          .environment()
          .put(
              WrappedContainer.VARIABLE,
              Json.write(new WrappedContainer("engine", 8, false, pod + "/message")));
      Process wrapper = builder.inheritIO().start();
      // A wrapper that refuses keeps trying for minutes.
      if (!wrapper.waitFor(1, TimeUnit.MINUTES)) {
        wrapper.destroy();
      }
      if (operator.reports.stream().noneMatch(r -> r.outcome() == Report.Outcome.Started)) {
        throw new IllegalStateException("the wrapper reported no start: " + operator.reports);
      }
    }
  }
}
