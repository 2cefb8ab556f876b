package dev.rankwire.launch;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.Parallelism;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An engine's parallel sizes. Each is the command's; else the resource's, where the command hides
 * or omits it; else the engine's default. One that stays hidden is empty.
 */
public final class Sizes {
  private enum Size {
    TENSOR("tensorParallelSize", "--tensor-parallel-size", "--tp-size", "--tp", "-tp"),
    PIPELINE("pipelineParallelSize", "--pipeline-parallel-size", "--pp-size", "--pp", "-pp"),
    DATA("dataParallelSize", "--data-parallel-size", "--dp-size", "--dp", "-dp"),
    ATTENTION_CONTEXT("contextParallelSize", "--attention-context-parallel-size", "--attn-cp-size"),
    PREFILL_CONTEXT("contextParallelSize", "--prefill-context-parallel-size", "-pcp");

    private final String field;
    private final String flag;

    @SuppressWarnings("ImmutableEnumChecker")
    private final String[] spellings;

    Size(String field, String... spellings) {
      this.field = field;
      this.flag = spellings[0];
      this.spellings = spellings;
    }
  }

  private static final String ATTENTION = "--enable-dp-attention";
  private static final String DWDP = "--dwdp-size";

  /** Each of these turns DP attention on, and gives the rest of a replica to the context. */
  private static final List<String> PREFILL_CONTEXT_SWITCHES =
      List.of(
          "--enable-prefill-cp",
          "--enable-prefill-context-parallel",
          "--enable-nsa-prefill-context-parallel",
          "--enable-dsa-prefill-context-parallel");

  private final Launch launch;
  private final List<String> differences = new ArrayList<>();
  private final List<String> omitted = new ArrayList<>();

  /** The hole behind each field that is still needed. */
  private final Map<String, Text> hidden = new LinkedHashMap<>();

  private final OptionalInt tensor;
  private final OptionalInt pipeline;
  private final OptionalInt data;
  private final OptionalInt context;
  private final boolean attention;
  private final boolean assumesDefaults;

  public static Sizes of(EngineContainer container, Declared declared) {
    return new Sizes(new Launch(container, Map.of(), declared.engine()), declared);
  }

  public Sizes(Launch launch, Declared declared) {
    this.launch = launch;
    if (declared.engine() != null && declared.engine() != launch.engine()) {
      differences.add(
          "engine is %s, and the command starts %s"
              .formatted(declared.engine(), launch.engineName().orElseThrow()));
    }
    boolean sglang = launch.engine() == Engine.SGLang;
    // Other engines' defaults and config files are not known here.
    Optional<Text> unseen =
        launch.engine() == Engine.Other ? Optional.of(Text.UNKNOWN) : launch.hiddenFlags();
    tensor = settle(Size.TENSOR, flag(Size.TENSOR).or(() -> unseen), declared.tensor());
    pipeline = settle(Size.PIPELINE, flag(Size.PIPELINE), declared.pipeline());
    Optional<Text> dwdp = launch.flag(DWDP).filter(size -> !size.is("1") && !size.is("0"));
    data = settle(Size.DATA, dwdp.or(() -> flag(Size.DATA)), declared.data());
    boolean prefillContext = PREFILL_CONTEXT_SWITCHES.stream().anyMatch(launch::hasFlag);
    attention =
        sglang
            && !data.equals(OptionalInt.of(1))
            && settleAttention(dwdp.isPresent() || prefillContext, declared);
    if (attention) {
      Optional<Text> derived = prefillContext ? Optional.of(ranksInReplica()) : Optional.empty();
      context =
          settle(
              Size.ATTENTION_CONTEXT,
              flag(Size.ATTENTION_CONTEXT).or(() -> derived),
              declared.context());
    } else {
      // Without DP attention, SGLang's context parallelism changes no rank's GPU or key.
      context =
          sglang
              ? OptionalInt.of(1)
              : settle(Size.PREFILL_CONTEXT, flag(Size.PREFILL_CONTEXT), declared.context());
    }
    if (!sglang && Boolean.TRUE.equals(declared.dataParallelAttention())) {
      differences.add("dataParallelAttention is true, and only SGLang has it");
    }
    assumesDefaults = unseen.isPresent() && declared.tensor() == null;
  }

  private Optional<Text> flag(Size size) {
    return launch.flag(size.spellings);
  }

  private Text ranksInReplica() {
    return tensor.isPresent() && data.orElse(0) > 0
        ? new Text(String.valueOf(Math.max(1, tensor.getAsInt() / data.getAsInt())))
        : hidden.values().stream().findFirst().orElse(Text.UNKNOWN);
  }

  private OptionalInt settle(Size size, Optional<Text> value, @Nullable Integer declared) {
    Optional<Integer> literal = value.flatMap(Text::integer);
    if (literal.isPresent()) {
      if (declared != null && !declared.equals(literal.get())) {
        differences.add(
            "%s is %s, and the command gives %s".formatted(size.field, declared, literal.get()));
      }
      return OptionalInt.of(literal.get());
    }
    if (declared != null) {
      if (value.isEmpty() && declared != 1 && !launch.incomplete()) {
        omitted.add(size.flag + " " + declared);
      }
      return OptionalInt.of(declared);
    }
    if (value.isPresent()) {
      hidden.put(size.field + ": N", value.get().isKnown() ? Text.UNKNOWN : value.get());
      return OptionalInt.empty();
    }
    return OptionalInt.of(1);
  }

  private boolean settleAttention(boolean implied, Declared declared) {
    Boolean stated = declared.dataParallelAttention();
    if (implied || launch.hasFlag(ATTENTION)) {
      if (Boolean.FALSE.equals(stated)) {
        differences.add("dataParallelAttention is false, and the command turns it on");
      }
      return true;
    }
    if (stated == null && launch.flag(ATTENTION).isPresent()) {
      hidden.put("dataParallelAttention: true or false", Text.UNKNOWN);
    } else if (Boolean.TRUE.equals(stated) && !launch.incomplete()) {
      omitted.add(ATTENTION);
    }
    return Boolean.TRUE.equals(stated);
  }

  /** Such as SGLang, vLLM or TensorRT-LLM; empty where nothing tells. */
  public Optional<String> engineName() {
    return launch.engineName();
  }

  public OptionalInt tensor() {
    return tensor;
  }

  public OptionalInt pipeline() {
    return pipeline;
  }

  public OptionalInt data() {
    return data;
  }

  public OptionalInt context() {
    return context;
  }

  public boolean dataParallelAttention() {
    return attention;
  }

  /**
   * Such as "TP 16, DP 4 (DP attention)". A size of 1 is left out, and a hidden one shows as "?".
   * With no engine to read, "unknown".
   */
  @Override
  public String toString() {
    if (tensor.isEmpty() && !launch.engineFound()) {
      return "unknown";
    }
    List<String> words = new ArrayList<>();
    List<String> names = List.of("TP", "PP", "DP", "CP");
    List<OptionalInt> values = List.of(tensor, pipeline, data, context);
    for (int i = 0; i < names.size(); i++) {
      OptionalInt size = values.get(i);
      if (i == 0 || size.orElse(0) != 1) {
        words.add(names.get(i) + " " + (size.isPresent() ? size.getAsInt() : "?"));
      }
    }
    return String.join(", ", words) + (attention ? " (DP attention)" : "");
  }

  /** Empty if any size is hidden. */
  public Optional<Parallelism> parallelism() {
    return hidden.isEmpty()
        ? Optional.of(
            new Parallelism(
                launch.engine(),
                tensor.getAsInt(),
                pipeline.getAsInt(),
                data.getAsInt(),
                context.getAsInt(),
                attention))
        : Optional.empty();
  }

  /** Whether a flag that we cannot see could give a size for which the default was taken. */
  public boolean assumesDefaults() {
    return assumesDefaults;
  }

  /** Whether the wrapper will see all that the pod spec hides of them. */
  public boolean areKnownAtStart() {
    return Stream.concat(hidden.values().stream(), launch.hiddenFlags().stream())
        .allMatch(Text::isKnownAtStart);
  }

  /** The lines of the resource that would stand in for what the command hides. */
  public String linesToWrite() {
    return hidden.isEmpty()
        ? "tensorParallelSize: " + tensor.getAsInt() + ", and each other size that is not 1"
        : String.join(", ", hidden.keySet());
  }

  /** Every way in which the resource contradicts the command. */
  public Optional<Finding> mismatch() {
    return differences.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Finding(
                Reason.ParallelismMismatch,
                "In the resource, %s. Correct the command or the resource; a field that you remove is read from the command."
                    .formatted(String.join("; ", differences))));
  }

  public List<Finding> warnings() {
    return omitted.isEmpty()
        ? List.of()
        : List.of(
            new Finding(
                Reason.Unverified,
                "The plan follows sizes of the resource that the command does not give. Add %s to the command, or remove those fields."
                    .formatted(String.join(" ", omitted))));
  }
}
