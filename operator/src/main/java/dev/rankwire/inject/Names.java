package dev.rankwire.inject;

import dev.rankwire.api.Api;
import java.util.Set;

/** The names that Rankwire puts on workloads and pods. Users store them, so they never change. */
public final class Names {
  public static final String PREFIX = Api.GROUP + "/";
  public static final String FIELD_MANAGER = "rankwire";
  public static final String FINALIZER = PREFIX + "restore";
  public static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

  /** Annotation of a workload: what Rankwire added to it. */
  public static final String RECORD = PREFIX + "injected";

  /** Annotation of a StatefulSet whose rollout is paused: its own update strategy. */
  public static final String PAUSED = PREFIX + "paused-strategy";

  /** Label of a pod template, and so of its pods: the revision of the injection. */
  public static final String REVISION = PREFIX + "injection";

  /** Label of a pod template whose pods run the wrapper. It has one of the next three values. */
  public static final String WRAP = PREFIX + "wrap";

  /** The engine cannot start without the wrapper, so its pods wait on the webhook. */
  public static final String WRAP_REQUIRED = "required";

  /** The wrapper only checks the node, so its pods start without it if the webhook is down. */
  public static final String WRAP_TO_VERIFY = "verify";

  /** The template holds the wrapper already. The webhook only tells it where to report. */
  public static final String WRAP_RENDERED = "rendered";

  /** Annotation of a wrapped pod, and of its workload: the {@link Settings} last applied. */
  public static final String SETTINGS = PREFIX + "settings";

  /** Annotation of a pod template: the source of the Python hook. */
  public static final String HOOK_SOURCE = PREFIX + "python-hook";

  /** Annotation of a pod: the resource whose selector injected it. */
  public static final String SELECTED_BY = PREFIX + "selected-by";

  /** Annotation of such a pod: the names of the variables that each container was given. */
  public static final String VARIABLES = PREFIX + "variables";

  /** Annotation of a wrapped pod: where the wrapper sends its report. */
  public static final String OPERATOR = PREFIX + "operator";

  /** Label of a wrapped pod that waits for the operator to write the next annotation. */
  public static final String CHOOSE_NODE_TOPOLOGY = PREFIX + "choose-node-topology";

  /** Annotation of a wrapped pod: which of several NodeTopology objects fits its node. */
  public static final String NODE_TOPOLOGY = PREFIX + "node-topology";

  /** Annotations of a wrapped pod, each ending in a container's name: its wrapper's report. */
  public static final String REPORT_PREFIX = "report." + PREFIX;

  public static final String INSTALL_CONTAINER = "rankwire-install";

  static final String PROGRAM_VOLUME = "rankwire-program";
  static final String POD_VOLUME = "rankwire-pod";
  static final String HOOK_VOLUME = "rankwire-hook";

  /** Only templates that 0.1.0 injected per pod have this init container. */
  public static final String PROBE_CONTAINER = "rankwire-probe";

  /** They have this one too, unless the probe only verified the node. */
  public static final String WAIT_CONTAINER = "rankwire-wait";

  /** In those templates, variable X takes its value from this prefix plus X. */
  static final String PROBED_VARIABLE_PREFIX = "RANKWIRE_POD_";

  private static final Set<String> INIT_CONTAINERS =
      Set.of(INSTALL_CONTAINER, PROBE_CONTAINER, WAIT_CONTAINER);
  private static final Set<String> VOLUMES =
      Set.of(PROGRAM_VOLUME, POD_VOLUME, HOOK_VOLUME, "rankwire-digest", "rankwire-answer");
  private static final Set<String> POD_ANNOTATIONS =
      Set.of(HOOK_SOURCE, SETTINGS, SELECTED_BY, VARIABLES, OPERATOR, NODE_TOPOLOGY);

  private Names() {}

  static boolean isReservedInitContainer(String name) {
    return INIT_CONTAINERS.contains(name);
  }

  public static boolean isReservedVolume(String name) {
    return VOLUMES.contains(name) || name.startsWith("rankwire-host-");
  }

  static boolean isReservedPodAnnotation(String key) {
    return POD_ANNOTATIONS.contains(key) || key.startsWith(REPORT_PREFIX);
  }
}
