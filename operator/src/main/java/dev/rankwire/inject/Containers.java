package dev.rankwire.inject;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Launch;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the containers of a pod spec, and finds those that run an engine. */
public final class Containers {
  private static final List<String> NETWORK_ANNOTATIONS =
      List.of("k8s.v1.cni.cncf.io/networks", "networking.gke.io/interfaces");

  /** The names of Secrets that hold a token or a key, and so no library's settings. */
  private static final Pattern CREDENTIALS =
      Pattern.compile("token|^hf\\b|hugging|cred|key|auth|passw|\\b(s3|aws|ngc)\\b");

  /** Claims for NVIDIA's ComputeDomains, which bring neither a GPU nor a NIC. */
  private static final Pattern NVLINK_CHANNEL = Pattern.compile("compute-?domain|imex");

  /** Extended resources that are known to be no RDMA device. */
  private static final Pattern NOT_A_NIC =
      Pattern.compile(
          "\\b(fuse|kvm|tun|vhost-net|eni|eip|sgx|gdrcopy|gdrdrv)\\b|/v?gpu|/PrivateIPv4");

  private Containers() {}

  public static List<EngineContainer> all(PodTemplate pod) {
    return pod.containers().stream().map(container -> read(pod, container)).toList();
  }

  /** Those with a GPU limit, else those with a claim, which may be for GPUs. */
  public static List<EngineContainer> withGpus(PodTemplate pod) {
    List<EngineContainer> all = all(pod);
    List<EngineContainer> byLimit =
        all.stream().filter(container -> container.devices().gpus() != null).toList();
    return byLimit.isEmpty()
        ? all.stream().filter(container -> container.devices().claims()).toList()
        : byLimit;
  }

  /** {@code names} are those that the resource gives, if it does. Never empty. */
  public static List<EngineContainer> engines(PodTemplate pod, @Nullable List<String> names) {
    if (names != null) {
      List<EngineContainer> named =
          all(pod).stream().filter(container -> names.contains(container.name())).toList();
      if (named.isEmpty()) {
        throw new Refusal(
            Reason.ContainerNotFound,
            "containers names no container of " + pod.name() + ", which has " + namesOf(all(pod)));
      }
      return named;
    }
    List<EngineContainer> withGpus = withGpus(pod);
    List<EngineContainer> candidates = withGpus.isEmpty() ? all(pod) : withGpus;
    List<EngineContainer> engines =
        candidates.size() == 1
            ? candidates
            : candidates.stream().filter(Containers::startsAnEngine).toList();
    if (engines.isEmpty()) {
      throw new Refusal(
          Reason.AmbiguousContainer,
          "the engine could be any of "
              + namesOf(candidates)
              + "; name it in selector.containers or targetRef.containers (targetRef is immutable, so re-create this resource)");
    }
    return engines;
  }

  /** Arguments alone do not count: a sidecar's entrypoint takes flags too. */
  public static boolean startsAnEngine(EngineContainer container) {
    return new Launch(container, Map.of(), null).commandNamesEngine();
  }

  private static String namesOf(List<EngineContainer> containers) {
    return containers.stream().map(EngineContainer::name).collect(joining(", "));
  }

  public static boolean hasSecondaryNetwork(PodTemplate pod) {
    return NETWORK_ANNOTATIONS.stream().anyMatch(pod.json().at("/metadata/annotations")::has);
  }

  private static EngineContainer read(PodTemplate pod, ObjectNode container) {
    List<EngineContainer.UserVariable> env = new ArrayList<>();
    pod.providedEnv()
        .forEach((name, value) -> env.add(new EngineContainer.UserVariable(name, value)));
    for (ObjectNode variable : Json.objects(container, "env")) {
      env.add(
          new EngineContainer.UserVariable(
              Json.name(variable),
              variable.hasNonNull("valueFrom") ? null : variable.path("value").asText("")));
    }
    return new EngineContainer(
        Json.name(container),
        container.path("image").asText(""),
        Json.strings(container.path("command")),
        Json.strings(container.path("args")),
        env,
        container.path("envFrom").valueStream().anyMatch(Containers::mayHoldSettings),
        devices(pod, container, env),
        Json.objects(container, "volumeMounts").stream()
            .map(mount -> mount.path("mountPath").asText())
            .toList());
  }

  private static boolean mayHoldSettings(JsonNode source) {
    return !CREDENTIALS.matcher(source.at("/secretRef/name").asText()).find();
  }

  private static EngineContainer.Devices devices(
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
            || hasSecondaryNetwork(pod)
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
        !deviceClaims.isEmpty(),
        network(pod, otherDevices));
  }

  private static EngineContainer.Network network(PodTemplate pod, List<String> devices) {
    if (pod.json().at("/spec/hostNetwork").asBoolean()) {
      return EngineContainer.Network.Host;
    }
    return hasSecondaryNetwork(pod)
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
