package dev.rankwire.cli.pods;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.inject.Settings;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Settings for pods that no resource covers, or whose resource tells no hardware. */
public final class PlainSettings {
  private static final List<String> SOURCES =
      List.of("gpus", "preset", "dump", "nodeTopologies", "discover");

  private PlainSettings() {}

  /** Those of a resource with only a selector and this hardware; with none, {@code discover}. */
  public static Settings on(String name, @Nullable NodeTopologySpec node) {
    return withHardware(name, Json.object().set("selector", Json.object()), name, node);
  }

  /** The spec's settings, with this hardware in place of its own. */
  public static Settings withHardware(
      String resource, ObjectNode spec, String name, @Nullable NodeTopologySpec node) {
    ObjectNode topology = spec.withObjectProperty("topology").remove(SOURCES);
    if (node == null) {
      topology.putObject("discover");
    } else {
      topology.putArray("nodeTopologies").add(name);
    }
    return Settings.resolve(
        resource, Resources.withDefaults(spec, resource), unused -> Optional.ofNullable(node));
  }
}
