package dev.rankwire.inject;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.manifest.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a pod spec shows of a container's GPUs, RDMA devices and networks. */
public final class PodDevices {
  /** Multus's own, and those from which Spiderpool's webhook writes it. */
  private static final List<String> MULTUS_NETWORKS =
      List.of(
          "k8s.v1.cni.cncf.io/networks",
          "cni.spidernet.io/rdma-resource-inject",
          "cni.spidernet.io/network-resource-inject");

  private static final String GKE_NETWORKS = "networking.gke.io/interfaces";

  /** Claims for NVIDIA's ComputeDomains, which bring neither a GPU nor a NIC. */
  private static final Pattern NVLINK_CHANNEL = Pattern.compile("compute-?domain|imex");

  /** Extended resources that are known to be no RDMA device. */
  private static final Pattern NOT_A_NIC =
      Pattern.compile(
          "\\b(fuse|kvm|tun|vhost-net|eni|eip|sgx|gdrcopy|gdrdrv)\\b|/v?gpu|/PrivateIPv4");

  private PodDevices() {}

  public static boolean hasSecondaryNetwork(PodTemplate pod) {
    return hasMultusNetwork(pod) || isAnnotated(pod, GKE_NETWORKS);
  }

  private static boolean hasMultusNetwork(PodTemplate pod) {
    return MULTUS_NETWORKS.stream().anyMatch(key -> isAnnotated(pod, key));
  }

  private static boolean isAnnotated(PodTemplate pod, String key) {
    return pod.json().at("/metadata/annotations").has(key);
  }

  static EngineContainer.Devices of(
      PodTemplate pod, ObjectNode container, List<EngineContainer.UserVariable> env) {
    Map<String, Integer> resources = extendedResources(container);
    List<String> otherDevices =
        resources.keySet().stream()
            .filter(name -> !isGpuResource(name) && !NOT_A_NIC.matcher(name).find())
            .toList();
    // A network driver adds its devices to the whole pod, whichever container names the claim.
    Set<String> deviceClaims =
        pod.json()
            .at("/spec/resourceClaims")
            .valueStream()
            .filter(
                claim ->
                    claim
                        .valueStream()
                        .noneMatch(name -> NVLINK_CHANNEL.matcher(name.asText()).find()))
            .map(Json::name)
            .collect(Collectors.toSet());
    boolean claims =
        container
            .at("/resources/claims")
            .valueStream()
            .map(Json::name)
            .anyMatch(deviceClaims::contains);
    boolean privileged = container.at("/securityContext/privileged").asBoolean();
    boolean rdmaAccess =
        privileged
            || !otherDevices.isEmpty()
            || isAnnotated(pod, GKE_NETWORKS)
            // NVIDIA's container runtime then mounts /dev/infiniband.
            || env.contains(new EngineContainer.UserVariable("NVIDIA_MOFED", "enabled"))
            || Json.objects(container, "volumeMounts").stream()
                .anyMatch(
                    mount ->
                        pod.volumeOf(mount)
                            .at("/hostPath/path")
                            .asText()
                            .matches("/dev/?|/dev/infiniband.*"));
    return new EngineContainer.Devices(
        gpuRequest(resources),
        claims,
        privileged,
        rdmaAccess,
        otherDevices.stream().anyMatch(name -> name.endsWith("/efa")),
        // Multus brings an RDMA device only if a webhook adds the network's resource to the pod.
        !deviceClaims.isEmpty() || hasMultusNetwork(pod),
        network(pod, otherDevices));
  }

  private static EngineContainer.Network network(PodTemplate pod, List<String> devices) {
    if (pod.json().at("/spec/hostNetwork").asBoolean()) {
      return EngineContainer.Network.Host;
    }
    // Clouds have annotations of their own, such as k8s.volcengine.com/pod-networks.
    boolean cloudNetwork =
        pod.json()
            .at("/metadata/annotations")
            .propertyStream()
            .anyMatch(entry -> entry.getKey().matches(".*/(pod-)?networks"));
    return hasSecondaryNetwork(pod)
            || cloudNetwork
            || devices.stream().anyMatch(name -> name.startsWith("networking.gke.io.networks/"))
        ? EngineContainer.Network.Secondary
        : EngineContainer.Network.Pod;
  }

  private static EngineContainer.@Nullable GpuRequest gpuRequest(Map<String, Integer> resources) {
    for (Vendor vendor : Vendor.values()) {
      Integer count = resources.get(GpuTraits.of(vendor, null).resourceName());
      if (count != null) {
        return new EngineContainer.GpuRequest(vendor, count);
      }
    }
    return null;
  }

  /** How many of each device it asks for, zero left out. A limit wins over a request. */
  private static Map<String, Integer> extendedResources(ObjectNode container) {
    Map<String, Integer> counts = new HashMap<>();
    for (String field : List.of("requests", "limits")) {
      container
          .path("resources")
          .path(field)
          .propertyStream()
          .filter(entry -> entry.getKey().contains("/"))
          .forEach(
              entry ->
                  counts.put(
                      entry.getKey(), (int) Quantities.amount(entry.getValue()).doubleValue()));
    }
    counts.values().removeIf(count -> count <= 0);
    return counts;
  }

  /** Whole GPUs, or shares of one, such as nvidia.com/gpumem and nvidia.com/mig-1g.10gb. */
  private static boolean isGpuResource(String resource) {
    return resource.startsWith("nvidia.com/mig-")
        || Stream.of(Vendor.values())
            .anyMatch(vendor -> resource.startsWith(GpuTraits.of(vendor, null).resourceName()));
  }
}
