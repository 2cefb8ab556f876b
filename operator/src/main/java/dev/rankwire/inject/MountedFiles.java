package dev.rankwire.inject;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Finds the ConfigMap behind a file in a container. */
public final class MountedFiles {
  private MountedFiles() {}

  /** One key of a ConfigMap. */
  public record Source(String configMap, String key) {}

  /** The keys that could be mounted at {@code path}: several when a projected volume holds it. */
  public static List<Source> sourcesOf(PodTemplate pod, String container, String path) {
    return Json.objects(pod.container(container), "volumeMounts").stream()
        .filter(mount -> (path + "/").startsWith(folderOf(mount)))
        .max(Comparator.comparing(mount -> folderOf(mount).length()))
        .map(mount -> inVolume(pod.volumeOf(mount), pathInVolume(mount, path)))
        .orElse(List.of());
  }

  private static String folderOf(JsonNode mount) {
    String mountPath = mount.path("mountPath").asText();
    return mountPath.endsWith("/") ? mountPath : mountPath + "/";
  }

  private static String pathInVolume(JsonNode mount, String path) {
    String below = (path + "/").substring(folderOf(mount).length());
    return Stream.of((mount.path("subPath").asText() + "/" + below).split("/"))
        .filter(part -> !part.isEmpty() && !part.equals("."))
        .collect(joining("/"));
  }

  private static List<Source> inVolume(JsonNode volume, String file) {
    List<Source> sources = new ArrayList<>();
    for (JsonNode holder :
        volume.has("projected") ? volume.at("/projected/sources") : List.of(volume)) {
      JsonNode configMap = holder.path("configMap");
      if (configMap.isObject() && configMap.path("items").isEmpty()) {
        sources.add(new Source(Json.name(configMap), file));
      }
      configMap
          .path("items")
          .valueStream()
          .filter(item -> item.path("path").asText().equals(file))
          .forEach(
              item -> sources.add(new Source(Json.name(configMap), item.path("key").asText())));
    }
    return sources;
  }
}
