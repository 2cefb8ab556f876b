package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import dev.rankwire.Digest;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibraryState;
import dev.rankwire.manifest.Json;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the wrapper did at one start of one container. Any process in the pod can write one, so the
 * constructors check every field. It has no field for the engine's arguments or environment.
 *
 * @param settings the {@link #digestOf digest} of the settings that it is for
 * @param cause why it refused, or what verify found; null for the other outcomes
 * @param problems what defeats the injection, though the engine has started
 * @param pod the pod's offset in its group, if the launch shows it
 * @param ranks this pod's own
 * @param nics those that the ranks use
 * @param host null when it could not be read, or made the report too long
 */
public record Report(
    String container,
    String settings,
    Outcome outcome,
    @Nullable Finding cause,
    List<Finding> problems,
    List<Finding> warnings,
    @Nullable Integer pod,
    List<Rank> ranks,
    Map<Library, LibraryState> libraries,
    List<UsedNic> nics,
    @Nullable ReportedHost host) {

  /** The limit of the JSON form. */
  public static final int MAX_BYTES = 32 * 1024;

  private static final int MAX_FINDINGS = 16;
  private static final int MAX_MESSAGE = 800;
  private static final Pattern CONTAINER = Pattern.compile("[a-z0-9][a-z0-9-]{0,62}");
  private static final Pattern DIGEST = Pattern.compile("[0-9a-f]{16}");
  private static final Pattern NIC_NAME = Pattern.compile(Nic.NAME_SYNTAX);
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");
  private static final Pattern TERMINATION =
      Pattern.compile("Rankwire did not start the engine\\. (\\w+): (.*) \\(settings (\\w+)\\)");

  /** How the start ended. */
  public enum Outcome {
    Started,
    /** No RDMA device opens, so the engine runs with none selected. */
    StartedWithoutNics,
    /** The engine has not started. The wrapper is waiting to try again, or has exited. */
    Refused,
    /** The engine runs on its template's values, which the node contradicts. */
    VerifyMismatch
  }

  /**
   * One engine process. Its parallel ranks are null when the launch hides the sizes or the pod's
   * offset.
   *
   * @param gpu the GPU's id in the container
   * @param nodeGpu its index on the node
   * @param distance null when the NICs are pinned, or there are none
   */
  public record Rank(
      int gpu,
      int nodeGpu,
      @Nullable Integer tpRank,
      @Nullable Integer ppRank,
      @Nullable Integer dpRank,
      List<String> nics,
      @Nullable Distance distance) {
    public Rank {
      require(gpu < Machine.MAX_GPUS && nodeGpu < Machine.MAX_GPUS, "a GPU's index is too high");
      requireNotNegative(gpu, nodeGpu, tpRank, ppRank, dpRank);
      nics = atMost(Machine.MAX_NICS, nics);
      nics.forEach(Report::requireNicName);
    }
  }

  /**
   * What must agree between two pods for their NICs to reach each other.
   *
   * @param mtu the port's active MTU in bytes
   * @param rail the index on the node of the first GPU that the NIC is wired for
   */
  public record UsedNic(
      String name, @Nullable LinkLayer linkLayer, @Nullable Integer mtu, @Nullable Integer rail) {
    public UsedNic {
      requireNicName(name);
      requireNotNegative(mtu, rail);
    }
  }

  public Report {
    require(CONTAINER.matcher(container).matches(), "container is no container's name");
    require(DIGEST.matcher(settings).matches(), "settings is no digest");
    require(
        (cause != null)
            == (requireNonNull(outcome) == Outcome.Refused || outcome == Outcome.VerifyMismatch),
        "the cause does not fit the outcome");
    cause = cause == null ? null : printable(cause);
    problems = printable(problems);
    warnings = printable(warnings);
    requireNotNegative(pod);
    ranks = atMost(Machine.MAX_GPUS, ranks);
    libraries = Collections.unmodifiableMap(new TreeMap<>(Map.copyOf(libraries)));
    nics = atMost(Machine.MAX_NICS, nics);
  }

  /** {@code storedSettings} is the text of the pod's settings annotation. */
  public static String digestOf(String storedSettings) {
    return Digest.of(storedSettings);
  }

  /** A report with nothing but the cause. */
  public static Report failed(String container, String settings, Outcome outcome, Finding cause) {
    return new Report(
        container, settings, outcome, cause, List.of(), List.of(), null, List.of(), Map.of(),
        List.of(), null);
  }

  /** At most {@link #MAX_BYTES}: the details go if they do not fit. */
  public String toJson() {
    String json = Json.write(this);
    if (fits(json)) {
      return json;
    }
    // The host goes first, then the ranks and NICs, then all but the first findings.
    boolean keepRanks = host != null;
    int findings = keepRanks || !ranks.isEmpty() || !nics.isEmpty() ? MAX_FINDINGS : 1;
    return new Report(
            container,
            settings,
            outcome,
            cause,
            problems.stream().limit(findings).toList(),
            warnings.stream().limit(findings).toList(),
            pod,
            keepRanks ? ranks : List.of(),
            libraries,
            keepRanks ? nics : List.of(),
            null)
        .toJson();
  }

  /** Refuses text that is too long or is no valid report. The refusal never repeats the text. */
  public static Report parse(String json) {
    if (!fits(json)) {
      throw new Refusal(Reason.InputTooLarge, "a report may take " + MAX_BYTES + " bytes");
    }
    try {
      Report report =
          Json.mapper()
              .readerFor(Report.class)
              .with(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
              .with(
                  DeserializationFeature.FAIL_ON_TRAILING_TOKENS,
                  DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
                  DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
              .without(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
              .readValue(json);
      require(report != null, "it is null");
      return report;
    } catch (JsonProcessingException e) {
      throw e.getCause() instanceof Refusal refusal
          ? refusal
          : invalid("it is not JSON, or a field is missing or of the wrong type");
    }
  }

  /** A refusal as one line, which a person can read in {@code kubectl describe pod}. */
  public String toTerminationMessage() {
    return "Rankwire did not start the engine. " + cause + " (settings " + settings + ")";
  }

  /** Empty for any other message, such as the engine's own. */
  public static Optional<Report> fromTerminationMessage(String container, String message) {
    Matcher parts = TERMINATION.matcher(message.strip());
    if (!parts.matches() || !DIGEST.matcher(parts.group(3)).matches()) {
      return Optional.empty();
    }
    return Stream.of(Reason.values())
        .filter(reason -> reason.name().equals(parts.group(1)))
        .map(reason -> new Finding(reason, parts.group(2)))
        .map(cause -> failed(container, parts.group(3), Outcome.Refused, cause))
        .findFirst();
  }

  private static boolean fits(String json) {
    return json.length() <= MAX_BYTES && json.getBytes(UTF_8).length <= MAX_BYTES;
  }

  private static List<Finding> printable(List<Finding> findings) {
    return findings.stream().limit(MAX_FINDINGS).map(Report::printable).toList();
  }

  /** Messages end up in terminals, logs and events. */
  private static Finding printable(Finding finding) {
    String message = finding.message();
    if (message.length() > MAX_MESSAGE) {
      message = message.substring(0, MAX_MESSAGE - 3) + "...";
    }
    return new Finding(
        requireNonNull(finding.reason()), UNPRINTABLE.matcher(message).replaceAll(" "));
  }

  static <T> List<T> atMost(int limit, List<T> list) {
    require(list.size() <= limit, "a list is too long");
    return List.copyOf(list);
  }

  static void requireNicName(String name) {
    require(NIC_NAME.matcher(name).matches(), "a NIC's name is not valid");
  }

  static void requireNotNegative(@Nullable Integer... numbers) {
    for (Integer number : numbers) {
      require(number == null || number >= 0, "a number is negative");
    }
  }

  static void require(boolean valid, String otherwise) {
    if (!valid) {
      throw invalid(otherwise);
    }
  }

  private static Refusal invalid(String why) {
    return new Refusal(Reason.InvalidInput, "the report is not valid: " + why);
  }
}
