package dev.rankwire.admission;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rankwire.Digest;
import dev.rankwire.api.Api;
import dev.rankwire.api.PodSelector;
import dev.rankwire.api.PodSelector.Operator;
import dev.rankwire.api.PodSelector.Requirement;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.inject.Names;
import dev.rankwire.kube.Cluster;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MatchCondition;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhook;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.RuleWithOperations;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ServiceReference;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.WebhookClientConfig;
import java.net.URI;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The entries of the webhook configuration, which decide which pods wait on the operator. Every
 * default is written out, so that what the API server stores equals what was asked for.
 *
 * @param digest names this version of the entries; see {@link LoadCheck}
 * @param selectors those that have an entry, by {@link #key}
 * @param leftOut why there is no room for a selector, by {@link #key}
 */
record Webhooks(
    List<MutatingWebhook> entries,
    String digest,
    Map<String, PodSelector> selectors,
    Map<String, String> leftOut) {

  static final String PODS_PATH = "/pods";

  /** etcd stores objects of up to 1.5 MiB. This is room for about 400 ordinary selectors. */
  private static final int SELECTORS_BUDGET = 1024 * 1024;

  /** What an entry takes besides its selector, with two roots in its bundle. */
  private static final int ENTRY_BYTES = 2500;

  private static final int MAX_NAME_IN_ENTRY = 160;
  private static final String LABEL_NAME = "[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?";
  private static final String DNS_LABEL = "[a-z0-9]([a-z0-9-]*[a-z0-9])?";
  private static final Pattern LABEL_VALUE = Pattern.compile("(" + LABEL_NAME + ")?");
  private static final Pattern LABEL_KEY =
      Pattern.compile("((?=[^/]{1,253}/)" + DNS_LABEL + "(\\." + DNS_LABEL + ")*/)?" + LABEL_NAME);

  /** CEL, true of the pods for which {@code Containers.withGpus} finds a container. */
  private static final String ASKS_FOR_GPUS =
      "object.spec.containers.exists(c, has(c.resources) && (has(c.resources.claims)"
          + " || has(c.resources.limits) && "
          + Stream.of(Vendor.values())
              .map(vendor -> GpuTraits.of(vendor, null).resourceName())
              .collect(joining("', '", "['", "']"))
          + ".exists(gpu, gpu in c.resources.limits && c.resources.limits[gpu] != '0')))";

  /** A privileged engine has the node's GPUs without a limit. */
  private static final String HAS_GPUS =
      "("
          + ASKS_FOR_GPUS
          + " || object.spec.containers.exists(c, has(c.securityContext)"
          + " && has(c.securityContext.privileged) && c.securityContext.privileged))";

  private static final String NEEDS_WRAPPER =
      "object.metadata.labels['"
          + Names.WRAP
          + "'] == '"
          + Names.WRAP_REQUIRED
          + "' && "
          + HAS_GPUS;

  /** {@code namespaces} is empty for the whole cluster, and {@code bundle} is PEM. */
  static Webhooks of(
      AdmissionOptions options,
      String bundle,
      Set<String> namespaces,
      Collection<Selection> selections) {
    Entries make = new Entries(options, bundle);
    List<Requirement> marked =
        List.of(new Requirement(Names.WRAP, Operator.Exists, null), Selection.NOT_THE_OPERATOR);
    List<Requirement> unmarked =
        List.of(
            new Requirement(Names.REVISION, Operator.Exists, null),
            new Requirement(Names.WRAP, Operator.DoesNotExist, null),
            Selection.NOT_THE_OPERATOR);
    String waits = hasInitContainer(Names.WAIT_CONTAINER) + " && " + HAS_GPUS;
    String probes = hasInitContainer(Names.PROBE_CONTAINER);
    List<MutatingWebhook> entries =
        new ArrayList<>(
            List.of(
                make.required("required.wrap", namespaces, marked, NEEDS_WRAPPER),
                make.optional("optional.wrap", namespaces, marked, "!(" + NEEDS_WRAPPER + ")"),
                make.required("required.upgrade", namespaces, unmarked, probes + " && " + waits),
                make.optional(
                    "optional.upgrade", namespaces, unmarked, probes + " && !(" + waits + ")")));

    Map<String, PodSelector> selectors = new HashMap<>();
    Map<String, String> leftOut = new HashMap<>();
    int room = SELECTORS_BUDGET;
    for (Selection selection : selections.stream().sorted(Selection.OLDEST_FIRST).toList()) {
      String key = key(selection.namespace(), selection.name());
      List<Requirement> labels = new ArrayList<>(selection.selector().requirements());
      int bytes = ENTRY_BYTES + Json.write(labels).length();
      // The API server would refuse the whole configuration for one faulty entry.
      if (fault(selection.selector()).isPresent()) {
        continue;
      }
      if (bytes > room) {
        leftOut.put(
            key,
            "the webhook configuration is full, with "
                + selectors.size()
                + " older selectors; cover more pods with each resource, or use targetRef");
      } else {
        room -= bytes;
        labels.addAll(Selection.SELECTABLE.requirements());
        selectors.put(key, selection.selector());
        entries.add(
            make.required(nameOf(selection), Set.of(selection.namespace()), labels, ASKS_FOR_GPUS));
      }
    }
    String digest = Digest.of(Json.write(entries));
    entries.add(make.check(digest));
    return new Webhooks(entries, digest, selectors, leftOut);
  }

  /** Given that the API server uses these entries. */
  Standing standingOf(String namespace, String name, PodSelector selector) {
    String key = key(namespace, name);
    PodSelector registered = selectors.get(key);
    if (registered != null && registered.requirements().equals(selector.requirements())) {
      return new Standing.InForce();
    }
    return fault(selector)
        .or(() -> Optional.ofNullable(leftOut.get(key)))
        .<Standing>map(Standing.Unavailable::new)
        .orElseGet(Standing.Pending::new);
  }

  /** Where {@link #standingOf} may have changed. */
  Stream<String> namespacesChangedSince(Webhooks earlier) {
    return Stream.concat(
            selectors.keySet().stream()
                .filter(key -> !Objects.equals(selectors.get(key), earlier.selectors.get(key))),
            leftOut.keySet().stream().filter(key -> !earlier.leftOut.containsKey(key)))
        .map(key -> key.substring(0, key.indexOf('/')))
        .distinct();
  }

  private static String key(String namespace, String name) {
    return namespace + "/" + name;
  }

  /** The API server's error names the entry, and so the resource, when the operator is down. */
  private static String nameOf(Selection selection) {
    String name = selection.name();
    return name.length() > MAX_NAME_IN_ENTRY
        ? Digest.of(name) + "." + selection.namespace() + ".long-selector"
        : name + "." + selection.namespace() + ".selector";
  }

  private static Optional<String> fault(PodSelector selector) {
    return selector.requirements().stream()
        .filter(label -> !isValid(label))
        .findFirst()
        .map(
            label ->
                "the selector's condition on "
                    + label.key()
                    + " is not valid in Kubernetes; correct its key and values (In and NotIn need values, and the others take none)");
  }

  private static boolean isValid(Requirement label) {
    List<String> values = requireNonNullElse(label.values(), List.of());
    boolean takesValues = label.operator() == Operator.In || label.operator() == Operator.NotIn;
    return LABEL_KEY.matcher(label.key()).matches()
        && values.stream().allMatch(value -> LABEL_VALUE.matcher(value).matches())
        && values.isEmpty() != takesValues;
  }

  private static String hasInitContainer(String name) {
    return "has(object.spec.initContainers) && object.spec.initContainers.exists(c, c.name == '"
        + name
        + "')";
  }

  private record Entries(AdmissionOptions options, String bundle) {
    /** Its pods are not created while no replica can be reached. */
    MutatingWebhook required(
        String name, Set<String> namespaces, List<Requirement> labels, String condition) {
      MutatingWebhook entry = entry(name, PODS_PATH, "", "pods", namespaces, labels);
      entry.setMatchConditions(List.of(new MatchCondition(condition, "covered")));
      entry.setReinvocationPolicy("IfNeeded");
      return entry;
    }

    MutatingWebhook optional(
        String name, Set<String> namespaces, List<Requirement> labels, String condition) {
      MutatingWebhook entry = required(name, namespaces, labels, condition);
      entry.setFailurePolicy("Ignore");
      entry.setTimeoutSeconds(3);
      return entry;
    }

    MutatingWebhook check(String digest) {
      return entry(
          "check",
          LoadCheck.PATH + digest,
          "coordination.k8s.io",
          "leases",
          Set.of(options.namespace()),
          List.of(new Requirement(LoadCheck.ASKED, Operator.In, List.of(options.name()))));
    }

    private MutatingWebhook entry(
        String name,
        String path,
        String group,
        String resource,
        Set<String> namespaces,
        List<Requirement> labels) {
      MutatingWebhook entry = new MutatingWebhook();
      entry.setName(name + "." + Api.GROUP);
      entry.setClientConfig(clientConfig(path));
      entry.setRules(
          List.of(
              new RuleWithOperations(
                  List.of(group),
                  List.of("v1"),
                  List.of("CREATE"),
                  List.of(resource),
                  "Namespaced")));
      Requirement inNamespaces =
          new Requirement(
              "kubernetes.io/metadata.name", Operator.In, namespaces.stream().sorted().toList());
      entry.setNamespaceSelector(
          selector(namespaces.isEmpty() ? List.of() : List.of(inNamespaces)));
      entry.setObjectSelector(selector(labels));
      entry.setAdmissionReviewVersions(List.of("v1"));
      entry.setFailurePolicy("Fail");
      entry.setMatchPolicy("Equivalent");
      entry.setReinvocationPolicy("Never");
      entry.setSideEffects("None");
      entry.setTimeoutSeconds(10);
      return entry;
    }

    private WebhookClientConfig clientConfig(String path) {
      String trusted = Base64.getEncoder().encodeToString(bundle.getBytes(US_ASCII));
      URI url = options.url();
      return url != null
          ? new WebhookClientConfig(trusted, null, url.resolve(path).toString())
          : new WebhookClientConfig(
              trusted,
              new ServiceReference(
                  options.name(), options.namespace(), path, options.listen().getPort()),
              null);
    }

    private static LabelSelector selector(List<Requirement> labels) {
      return Cluster.labelSelector(new PodSelector(null, labels, null));
    }
  }
}
