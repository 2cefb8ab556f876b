package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.rankwire.Finding;
import dev.rankwire.Refusal;
import dev.rankwire.exec.Report;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.inject.Additions;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.manifest.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a pod shows of its wrappers, cut down to what the status needs. Anyone who can edit the pod
 * can write its reports, so one that is not valid counts as none.
 *
 * @param refusal why an engine is not started, as "Reason: message"
 * @param problems what defeats the injection though the engine runs, such as what verify found
 */
public record PodReports(
    State state,
    @Nullable String refusal,
    List<Finding> problems,
    List<Finding> warnings,
    Links links) {
  public static final PodReports NOT_WRAPPED = of(State.NotWrapped);

  private static final int MAX_FINDINGS = 3;
  private static final Pattern NODE_REFUSAL = Pattern.compile("\\w{1,40}: \\p{Print}{1,2100}");

  /** How far the wrappers of a pod have come. */
  public enum State {
    NotWrapped,
    /** Its template asks for the wrapper, and it was created without. */
    WrapperMissing,
    Unreported,
    Refused,
    /** Every engine has started, but the node contradicts the topology or no NIC opens. */
    Started,
    /** Every engine has started, on NICs that its wrapper has seen. */
    Verified
  }

  /** What must agree between two pods for their NICs to reach each other. */
  public record Links(Set<LinkLayer> linkLayers, Set<Integer> mtus, Set<Integer> rails) {
    public static final Links NONE = new Links(Set.of(), Set.of(), Set.of());
  }

  public static PodReports of(State state) {
    return new PodReports(state, null, List.of(), List.of(), Links.NONE);
  }

  static PodReports of(PodTemplate pod) {
    List<String> wrapped = wrappedContainers(pod);
    if (wrapped.isEmpty()) {
      return unwrapped(pod);
    }
    List<Report> reports =
        wrapped.stream().flatMap(container -> reportOf(pod, container).stream()).toList();
    String refusal =
        causes(reports, Report.Outcome.Refused)
            .findFirst()
            .map(Finding::toString)
            .or(
                () ->
                    nodeRefusal(pod)
                        .filter(unused -> reports.isEmpty() && !isReady(pod, wrapped.get(0))))
            .orElse(null);
    List<Report.UsedNic> nics = reports.stream().flatMap(report -> report.nics().stream()).toList();
    return new PodReports(
        refusal != null ? State.Refused : stateOf(reports, wrapped.size()),
        refusal,
        first(
            Stream.concat(
                causes(reports, Report.Outcome.VerifyMismatch),
                reports.stream().flatMap(report -> report.problems().stream()))),
        first(reports.stream().flatMap(report -> report.warnings().stream())),
        new Links(
            known(nics, Report.UsedNic::linkLayer),
            known(nics, Report.UsedNic::mtu),
            known(nics, Report.UsedNic::rail)));
  }

  private static State stateOf(List<Report> reports, int engines) {
    if (reports.size() < engines) {
      return State.Unreported;
    }
    return reports.stream().allMatch(report -> report.outcome() == Report.Outcome.Started)
        ? State.Verified
        : State.Started;
  }

  private static PodReports unwrapped(PodTemplate pod) {
    String wrap = pod.labels().get(Names.WRAP);
    // The init containers of 0.1.0 wait for a reply that this operator does not give.
    boolean waitsForEver =
        pod.initContainer(Names.PROBE_CONTAINER).isPresent()
            && !PodState.hasCondition(pod.json(), "Initialized");
    if (Names.WRAP_REQUIRED.equals(wrap) || waitsForEver) {
      return of(State.WrapperMissing);
    }
    return Names.WRAP_TO_VERIFY.equals(wrap) ? of(State.Unreported) : NOT_WRAPPED;
  }

  public static List<String> wrappedContainers(PodTemplate pod) {
    return List.copyOf(Additions.in(pod, (container, env) -> List.of()).wrapped());
  }

  /** The wrapper's last word on one container, from its report or its termination message. */
  public static Optional<Report> reportOf(PodTemplate pod, String container) {
    Map<String, String> annotations = pod.annotations();
    String settings = Report.digestOf(annotations.getOrDefault(Names.SETTINGS, ""));
    JsonNode status = statusOf(pod, container);
    Function<String, Optional<Report>> exit =
        field ->
            Report.fromTerminationMessage(
                container, status.path(field).at("/terminated/message").asText());
    // While the container is down, its last exit is newer than any report.
    return exit.apply("state")
        .or(() -> status.path("state").has("waiting") ? exit.apply("lastState") : Optional.empty())
        .or(() -> parse(annotations.get(Names.REPORT_PREFIX + container)))
        .or(() -> exit.apply("lastState"))
        .filter(
            report -> report.container().equals(container) && report.settings().equals(settings))
        // A Ready engine has started, so the report that said so was lost.
        .filter(report -> report.outcome() != Report.Outcome.Refused || !isReady(pod, container));
  }

  private static Optional<Report> parse(@Nullable String json) {
    try {
      return Optional.ofNullable(json).map(Report::parse);
    } catch (Refusal invalid) {
      return Optional.empty();
    }
  }

  private static Optional<String> nodeRefusal(PodTemplate pod) {
    return Optional.ofNullable(pod.annotations().get(Names.NODE_TOPOLOGY))
        .filter(NODE_REFUSAL.asMatchPredicate());
  }

  private static boolean isReady(PodTemplate pod, String container) {
    return statusOf(pod, container).path("ready").asBoolean();
  }

  private static JsonNode statusOf(PodTemplate pod, String container) {
    return pod.json()
        .at("/status/containerStatuses")
        .valueStream()
        .filter(status -> Json.name(status).equals(container))
        .findFirst()
        .orElse(MissingNode.getInstance());
  }

  private static Stream<Finding> causes(List<Report> reports, Report.Outcome outcome) {
    return reports.stream()
        .filter(report -> report.outcome() == outcome)
        .flatMap(report -> Stream.ofNullable(report.cause()));
  }

  private static List<Finding> first(Stream<Finding> findings) {
    return List.copyOf(findings.distinct().limit(MAX_FINDINGS).toList());
  }

  private static <T> Set<T> known(
      List<Report.UsedNic> nics, Function<Report.UsedNic, @Nullable T> field) {
    return nics.stream()
        .flatMap(nic -> Stream.ofNullable(field.apply(nic)))
        .collect(Collectors.toUnmodifiableSet());
  }
}
