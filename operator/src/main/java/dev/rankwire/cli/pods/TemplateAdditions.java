package dev.rankwire.cli.pods;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Takes out of a pod what Rankwire wrote into its workload's template. The record of that is on the
 * workload, which a reader of pods may not see. So mounts are known by their names, and NIC lists
 * by their values: each names just the NICs of {@code RANKWIRE_NICS}. A list of the user's that
 * does the same goes too, which hides no fault.
 */
final class TemplateAdditions {
  private TemplateAdditions() {}

  static void removeFrom(PodTemplate pod) {
    if (!pod.labels().containsKey(Names.REVISION)) {
      return;
    }
    for (ObjectNode container : pod.containers()) {
      List<ObjectNode> mounts = Json.objects(container, "volumeMounts");
      container
          .putArray("volumeMounts")
          .addAll(
              mounts.stream().filter(mount -> !Names.isReservedVolume(Json.name(mount))).toList());
      List<ObjectNode> env = Json.objects(container, "env");
      env.stream()
          .filter(variable -> Json.name(variable).equals("RANKWIRE_NICS"))
          .findFirst()
          .map(TemplateAdditions::words)
          .ifPresent(
              nics ->
                  container
                      .putArray("env")
                      .addAll(env.stream().filter(each -> !isInjected(each, nics)).toList()));
    }
  }

  private static boolean isInjected(ObjectNode variable, Set<String> nics) {
    Set<String> stems = nics.stream().map(TemplateAdditions::stem).collect(toSet());
    Set<String> named =
        words(variable).stream().filter(word -> stems.contains(stem(word))).collect(toSet());
    return Json.name(variable).startsWith("RANKWIRE_") || (!nics.isEmpty() && named.equals(nics));
  }

  private static Set<String> words(ObjectNode variable) {
    return Stream.of(variable.path("value").asText().split("[^\\w.-]+"))
        .filter(word -> !word.isEmpty())
        .collect(toSet());
  }

  /** What NICs of one family share, such as "mlx_" for mlx5_0 and mlx5_11. */
  private static String stem(String name) {
    return name.replaceAll("\\d", "");
  }
}
