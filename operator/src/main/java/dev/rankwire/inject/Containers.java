package dev.rankwire.inject;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Launch;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the containers of a pod spec, and finds those that run an engine. */
public final class Containers {
  /** The names of Secrets that hold a token or a key, and so no library's settings. */
  private static final Pattern CREDENTIALS =
      Pattern.compile("token|^hf\\b|hugging|cred|key|auth|passw|\\b(s3|aws|ngc)\\b");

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
        PodDevices.of(pod, container, env),
        Json.objects(container, "volumeMounts").stream()
            .map(mount -> mount.path("mountPath").asText())
            .toList());
  }

  private static boolean mayHoldSettings(JsonNode source) {
    return !CREDENTIALS.matcher(source.at("/secretRef/name").asText()).find();
  }
}
