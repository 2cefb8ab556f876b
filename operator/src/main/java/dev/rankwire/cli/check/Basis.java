package dev.rankwire.cli.check;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.api.TopologySpec;
import dev.rankwire.cli.pods.PlainSettings;
import dev.rankwire.cli.pods.Resource;
import dev.rankwire.inject.Delivery;
import dev.rankwire.inject.Settings;
import dev.rankwire.manifest.Resources;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a pod is checked with.
 *
 * @param resource the InferenceTopology that covers the pod; empty if none does
 * @param topology the hardware's name; empty when none is known
 * @param delivery the one that the resource asks for, whatever the hardware here would allow
 */
record Basis(Settings settings, String resource, String topology, @Nullable Delivery delivery) {
  /** What a resource with nothing but a selector and this topology would ask for. */
  static Basis withDefaults(Hardware hardware, Optional<String> topology) {
    String name = topology.orElse("");
    return new Basis(PlainSettings.on(name, hardware.nodeTopologies().get(name)), "", name, null);
  }

  /**
   * The resource's own settings. {@code topology} stands in where they tell no hardware: under
   * {@code discover}, and where their NodeTopology is not among those that could be read.
   */
  static Basis of(
      Resource resource,
      Map<String, NodeTopologySpec> readable,
      Hardware hardware,
      Optional<String> topology) {
    TopologySpec own = resource.spec().topology();
    List<String> named = requireNonNullElse(own.nodeTopologies(), List.of());
    if (own.discover() == null && readable.keySet().containsAll(named)) {
      return new Basis(
          Settings.resolve(
              resource.name(), resource.spec(), name -> Optional.ofNullable(readable.get(name))),
          resource.name(),
          named.isEmpty()
              ? requireNonNullElse(own.preset(), resource.name())
              : String.join(",", named),
          null);
    }
    String standIn = topology.filter(unused -> hardware.given()).orElse("");
    return new Basis(
        PlainSettings.withHardware(
            resource.name(),
            Resources.withoutDefaults(resource.spec()),
            standIn,
            hardware.nodeTopologies().get(standIn)),
        resource.name(),
        standIn,
        own.discover() == null ? null : Delivery.PerPod);
  }

  /** Whether it is known what Rankwire would do, as it is not with no hardware and no resource. */
  boolean settlesDelivery() {
    return delivery != null || !topology.isEmpty();
  }
}
