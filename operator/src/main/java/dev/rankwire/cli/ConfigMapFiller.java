package dev.rankwire.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.MountedFiles;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Writes {@code device_name} into the Mooncake config files that the manifests' ConfigMaps hold.
 */
final class ConfigMapFiller {
  private final Manifests manifests;
  private final Map<String, String> filledKeys = new HashMap<>();

  ConfigMapFiller(Manifests manifests) {
    this.manifests = manifests;
  }

  /** For a workload in this namespace. Unless {@code write}, it only tells what it could fill. */
  Injection.ConfigFiles in(String namespace, boolean write) {
    return (pod, container, file, plan) -> {
      for (MountedFiles.Source source :
          MountedFiles.sourcesOf(pod, container.name(), file.path())) {
        Optional<ObjectNode> configMap = manifests.configMap(source.configMap(), namespace);
        if (configMap.isPresent()
            && configMap.get().path("data") instanceof ObjectNode data
            && data.path(source.key()).isTextual()) {
          String contents = file.fill(data.get(source.key()).asText(), plan);
          requireOneValue(configMap.get(), source, contents);
          if (write) {
            data.put(source.key(), contents);
          }
          return true;
        }
      }
      return false;
    };
  }

  private void requireOneValue(ObjectNode configMap, MountedFiles.Source source, String contents) {
    String key = Manifests.namespaceOf(configMap) + "/" + source;
    if (!contents.equals(filledKeys.computeIfAbsent(key, unused -> contents))) {
      throw new Refusal(
          Reason.DeviceNameShadowed,
          "ConfigMap "
              + source.configMap()
              + " is mounted by engines that need different values of device_name; give each its own");
    }
  }
}
