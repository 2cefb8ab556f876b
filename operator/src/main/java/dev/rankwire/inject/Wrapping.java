package dev.rankwire.inject;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.Api;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.Variable;
import dev.rankwire.manifest.Json;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The entries that put the wrapper before an engine's command. Nothing here plans. */
public final class Wrapping {
  /** Where the install container copies Rankwire. Every container of the pod can write there. */
  public static final String FOLDER = "/rankwire";

  public static final String PROGRAM = FOLDER + "/exec";

  /** The wrapper's only argument in a start-up probe, which passes once the engine has started. */
  public static final String STARTED_OPTION = "--rankwire-started";

  /** Where the wrapper finds the next four files. One whose annotation is not set is empty. */
  public static final String POD_FOLDER = "/run/rankwire";

  public static final String SETTINGS_FILE = "settings";
  public static final String OPERATOR_FILE = "operator";
  public static final String NODE_TOPOLOGY_FILE = "node-topology";
  public static final String TOKEN_FILE = "token";

  /** The API server does not accept a token for this audience, so the engine gains no rights. */
  public static final String TOKEN_AUDIENCE = Api.GROUP;

  /** The copy takes about half of this, and the containers' logs need some room too. */
  private static final int MIN_STORAGE_MIB = 256;

  private static final String POD_ADDRESS_FIELD = "status.podIP";
  private static final BigDecimal TENTH = new BigDecimal("0.1");

  private Wrapping() {}

  static boolean canWrap(EngineContainer container) {
    return !container.command().isEmpty();
  }

  /** {@code pod} is the user's own, without an earlier injection. */
  static void add(
      AdditionsBuilder additions,
      PodTemplate pod,
      List<EngineContainer> engines,
      Settings settings,
      String image,
      boolean verifyOnly) {
    for (EngineContainer engine : engines) {
      EngineContainer.GpuRequest gpus = engine.devices().gpus();
      String messagePath =
          pod.container(engine.name())
              .path("terminationMessagePath")
              .asText(WrappedContainer.DEFAULT_TERMINATION_MESSAGE_PATH);
      additions.wrapCommand(engine.name());
      additions.addVariable(
          engine.name(),
          new Variable.Literal(
              WrappedContainer.VARIABLE,
              Json.write(
                  new WrappedContainer(
                      engine.name(),
                      gpus == null ? null : gpus.count(),
                      verifyOnly,
                      messagePath.equals(WrappedContainer.DEFAULT_TERMINATION_MESSAGE_PATH)
                          ? null
                          : messagePath))));
      if (variable(
              Json.objects(pod.container(engine.name()), "env"), WrappedContainer.ADDRESS_VARIABLE)
          .isEmpty()) {
        additions.addVariable(
            engine.name(),
            new Variable.PodField(WrappedContainer.ADDRESS_VARIABLE, POD_ADDRESS_FIELD));
      }
      additions.addMount(engine.name(), AdditionsBuilder.mount(Names.PROGRAM_VOLUME, FOLDER));
      additions.addMount(
          engine.name(),
          AdditionsBuilder.mount(Names.POD_VOLUME, POD_FOLDER).put("readOnly", true));
    }
    additions.addInitContainer(installContainer(pod.container(engines.get(0).name()), image));
    // On disk, since a volume in memory would count against the engine's limit.
    ObjectNode program = Json.object().put("name", Names.PROGRAM_VOLUME);
    program.putObject("emptyDir");
    additions.addVolume(program);
    additions.addVolume(podVolume());
    additions.annotate(Names.SETTINGS, StoredSettings.encode(settings));
    if (settings.nodeTypes().size() > 1) {
      additions.label(Names.CHOOSE_NODE_TOPOLOGY, "true");
    }
  }

  /**
   * The list that holds the wrapper's path; empty if the container is not wrapped. Another webhook
   * may have put its own program first, and moved the command to the arguments.
   */
  static Optional<String> programField(JsonNode container) {
    if (container.at("/command/0").asText().equals(PROGRAM)) {
      return Optional.of("command");
    }
    return variable(Json.objects(container, "env"), WrappedContainer.VARIABLE)
        .flatMap(
            unused ->
                Stream.of("command", "args")
                    .filter(field -> Json.strings(container.path(field)).contains(PROGRAM))
                    .findFirst());
  }

  /** Whether the first address among a container's variables is the one that {@link #add} gives. */
  static boolean hasAddedAddress(List<ObjectNode> env) {
    return variable(env, WrappedContainer.VARIABLE).isPresent()
        && variable(env, WrappedContainer.ADDRESS_VARIABLE)
            .filter(
                address ->
                    address.at("/valueFrom/fieldRef/fieldPath").asText().equals(POD_ADDRESS_FIELD))
            .isPresent();
  }

  private static Optional<ObjectNode> variable(List<ObjectNode> env, String name) {
    return env.stream().filter(variable -> Json.name(variable).equals(name)).findFirst();
  }

  /** Refuses a pod that could not run with the wrapper's volumes. */
  static void requireRoom(PodTemplate pod, List<EngineContainer> engines) {
    engines.forEach(Wrapping::requireFreePaths);
    requireStorage(pod);
  }

  /**
   * The kubelet evicts a pod whose emptyDirs outgrow its limit, even if only a sidecar sets one.
   * That limit is the sum over the containers that run together, or an init container's if higher.
   */
  private static void requireStorage(PodTemplate pod) {
    BigDecimal running =
        Stream.concat(
                pod.containers().stream(),
                pod.initContainers().stream()
                    .filter(init -> init.path("restartPolicy").asText().equals("Always")))
            .map(Wrapping::storageLimit)
            .reduce(BigDecimal.ZERO, BigDecimal::add);
    BigDecimal limit =
        pod.initContainers().stream().map(Wrapping::storageLimit).reduce(running, BigDecimal::max);
    if (limit.signum() > 0
        && limit.compareTo(BigDecimal.valueOf((long) MIN_STORAGE_MIB << 20)) < 0) {
      throw new Refusal(
          Reason.UnsupportedPod,
          "the pod's ephemeral-storage limits add up to less than %sMi, so the wrapper's files could get it evicted; raise the engine's limit to at least that"
              .formatted(MIN_STORAGE_MIB));
    }
  }

  private static BigDecimal storageLimit(ObjectNode container) {
    JsonNode limits = container.at("/resources/limits");
    return limits.hasNonNull("ephemeral-storage")
        ? Quantities.amount(limits.get("ephemeral-storage"))
        : BigDecimal.ZERO;
  }

  private static void requireFreePaths(EngineContainer engine) {
    for (String path : engine.mountPaths()) {
      if (Stream.of(FOLDER, POD_FOLDER).anyMatch(folder -> (path + "/").startsWith(folder + "/"))) {
        throw new Refusal(
            Reason.UnsupportedPod,
            "container "
                + engine.name()
                + " mounts a volume at "
                + path
                + ", where the wrapper goes; mount it elsewhere");
      }
    }
  }

  /**
   * It asks for no device: an init container that holds the engine's devices gets the running pod
   * killed when the kubelet restarts. With the engine's CPU, memory and security context, the pod
   * keeps its QoS class, its effective requests and its Pod Security level, and fits the same
   * quota.
   */
  private static ObjectNode installContainer(ObjectNode engine, String image) {
    ObjectNode container =
        Json.object()
            .put("name", Names.INSTALL_CONTAINER)
            .put("image", image)
            .put("imagePullPolicy", "IfNotPresent");
    container.putArray("args").add("install").add(FOLDER);
    container.set("resources", resourcesLike(engine.path("resources")));
    if (engine.hasNonNull("securityContext")) {
      container.set("securityContext", engine.get("securityContext").deepCopy());
    }
    container.putArray("volumeMounts").add(AdditionsBuilder.mount(Names.PROGRAM_VOLUME, FOLDER));
    return container
        .put("terminationMessagePath", WrappedContainer.DEFAULT_TERMINATION_MESSAGE_PATH)
        .put("terminationMessagePolicy", "FallbackToLogsOnError");
  }

  private static ObjectNode resourcesLike(JsonNode engine) {
    ObjectNode resources = Json.object();
    for (String field : List.of("limits", "requests")) {
      for (String name : List.of("cpu", "memory", "ephemeral-storage")) {
        JsonNode amount = engine.path(field).path(name);
        if (!amount.isMissingNode() && !amount.isNull()) {
          resources.withObjectProperty(field).set(name, amount);
        }
      }
    }
    // The CPU manager gives whole CPUs to a container that asks for whole ones, and then hands them
    // on to the engine in a way that can fail its full-pcpus-only check for ever.
    JsonNode limit = resources.at("/limits/cpu");
    if (!limit.isMissingNode()) {
      BigDecimal cpus = Quantities.amount(limit);
      JsonNode request = resources.at("/requests/cpu");
      if (cpus.signum() > 0
          && cpus.scale() <= 0
          && (request.isMissingNode() || Quantities.amount(request).compareTo(cpus) == 0)) {
        String fraction = cpus.subtract(TENTH).movePointRight(3).toPlainString() + "m";
        resources.withObjectProperty("limits").put("cpu", fraction);
        if (!request.isMissingNode()) {
          resources.withObjectProperty("requests").put("cpu", fraction);
        }
      }
    }
    return resources;
  }

  private static ObjectNode podVolume() {
    ObjectNode volume = Json.object().put("name", Names.POD_VOLUME);
    ArrayNode sources = volume.putObject("projected").put("defaultMode", 0644).putArray("sources");
    sources
        .addObject()
        .putObject("downwardAPI")
        .putArray("items")
        .add(AdditionsBuilder.annotationFile(SETTINGS_FILE, Names.SETTINGS))
        .add(AdditionsBuilder.annotationFile(OPERATOR_FILE, Names.OPERATOR))
        .add(AdditionsBuilder.annotationFile(NODE_TOPOLOGY_FILE, Names.NODE_TOPOLOGY));
    sources
        .addObject()
        .putObject("serviceAccountToken")
        .put("audience", TOKEN_AUDIENCE)
        .put("expirationSeconds", 3600)
        .put("path", TOKEN_FILE);
    return volume;
  }

  /**
   * Keeps the container unready, and its liveness probe from ending it, while the wrapper waits for
   * a fault to be mended. A readiness probe is not enough: a worker's often passes without asking
   * the engine. It never fails often enough to restart the container.
   */
  static ObjectNode startedProbe() {
    ObjectNode probe = Json.object();
    probe.putObject("exec").putArray("command").add(PROGRAM).add(STARTED_OPTION);
    return probe
        .put("periodSeconds", 1)
        .put("timeoutSeconds", 5)
        .put("successThreshold", 1)
        .put("failureThreshold", 1_000_000);
  }

  static boolean isStartedProbe(JsonNode probe) {
    return probe.at("/exec/command/1").asText().equals(STARTED_OPTION);
  }
}
