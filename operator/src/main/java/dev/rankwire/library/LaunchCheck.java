package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Launch;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.Parallelism;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Compares the command with the resource, and says what of the pod spec cannot be checked. */
final class LaunchCheck {
  private static final String DWDP = "--dwdp-size";
  private static final String[] CP_SIZE = {"--attention-context-parallel-size", "--attn-cp-size"};
  private static final List<String> PREFILL_CP =
      List.of(
          "--enable-prefill-cp",
          "--enable-prefill-context-parallel",
          "--enable-nsa-prefill-context-parallel",
          "--enable-dsa-prefill-context-parallel");

  private final Context context;
  private final Launch launch;
  private final Parallelism sizes;
  private final List<Finding> warnings = new ArrayList<>();

  private LaunchCheck(Context context) {
    this.context = context;
    this.launch = context.launch();
    this.sizes = context.settings().parallelism();
  }

  /** Returns the warnings, or throws a Refusal when the two disagree. */
  static List<Finding> check(Context context) {
    LaunchCheck check = new LaunchCheck(context);
    check.engine();
    check.sizes();
    check.blindSpots();
    check.rdmaAccess();
    check.warnings.addAll(context.gpus().warnings());
    return check.warnings;
  }

  private void engine() {
    if (launch.invocations().stream().noneMatch(found -> context.runs(found.engine()))) {
      Engine found = launch.invocations().get(0).engine();
      throw new Refusal(
          Reason.InvalidSpec,
          "The command starts %s, but the resource is for %s. Write engine: %s"
              .formatted(found, sizes.engine(), found));
    }
    if (context.settings().vllmAllReduce() && !context.runs(Engine.vLLM)) {
      throw new Refusal(
          Reason.InvalidSpec, "ucc.vllmAllReduce is for vLLM. Remove it, or write engine: vLLM");
    }
  }

  private void sizes() {
    size("tensorParallelSize", sizes.tensor(), "--tensor-parallel-size", "--tp-size", "-tp");
    size("pipelineParallelSize", sizes.pipeline(), "--pipeline-parallel-size", "--pp-size", "-pp");
    if (launch.flag(DWDP).flatMap(Text::integer).filter(size -> size > 1).isPresent()) {
      requireAttention(DWDP, sizes.tensor(), 1);
      return;
    }
    size("dataParallelSize", sizes.data(), "--data-parallel-size", "--dp-size", "-dp");
    if (context.runs(Engine.SGLang) && sizes.data() > 1) {
      PREFILL_CP.stream()
          .filter(flag -> alwaysHas(flag) && launch.flag(CP_SIZE).isEmpty())
          .findFirst()
          .ifPresentOrElse(
              flag ->
                  requireAttention(flag, sizes.data(), Math.max(1, sizes.tensor() / sizes.data())),
              this::attention);
    }
  }

  /** For a flag from which SGLang derives DP attention and its sizes. */
  private void requireAttention(String flag, int replicas, int contextSize) {
    if (!sizes.dataParallelAttention()
        || sizes.data() != replicas
        || sizes.context() != contextSize) {
      throw mismatch(
          "With %s, SGLang turns DP attention on and sizes it itself, which changes the key that each rank looks up. Write dataParallelAttention: true, dataParallelSize: %s and contextParallelSize: %s"
              .formatted(flag, replicas, contextSize));
    }
  }

  private boolean alwaysHas(String flag) {
    return launch.invocations().stream().allMatch(found -> found.flags().has(flag));
  }

  private void attention() {
    String flag = "--enable-dp-attention";
    Optional<Text> value = launch.flag(flag);
    if (!sizes.dataParallelAttention()) {
      if (alwaysHas(flag)) {
        throw mismatch(
            "The command has --enable-dp-attention, which changes the key that each rank looks up. Write dataParallelAttention: true");
      }
      return;
    }
    // These features turn DP attention on themselves.
    boolean implied =
        Stream.of("dwdp", "prefill-cp", "context-parallel").anyMatch(launch::mentions);
    if (value.isEmpty() && !launch.incomplete() && !implied) {
      throw mismatch(
          "The resource has dataParallelAttention: true, but the command has no --enable-dp-attention. Add that flag, or remove the field.");
    }
    size("contextParallelSize", sizes.context(), CP_SIZE);
  }

  private void size(String field, int declared, String... spellings) {
    Optional<Text> value = launch.flag(spellings);
    Optional<Integer> literal = value.flatMap(Text::integer);
    String flag = spellings[0];
    if (literal.isPresent() && literal.get() != declared) {
      throw mismatch(
          "The command has %s %s, but the resource has %s: %s. Write %s: %s, or change the flag."
              .formatted(flag, literal.get(), field, declared, field, literal.get()));
    }
    if (value.isPresent() && literal.isEmpty()) {
      warn(
          "The value of %s is known only at run time. Make sure that it is %s, as %s says."
              .formatted(flag, declared, field));
    } else if (value.isEmpty() && declared != 1 && !launch.incomplete()) {
      warn(
          "The resource has %s: %s, but the command gives no such size. Add %s %s to it."
              .formatted(field, declared, flag, declared));
    }
  }

  private void blindSpots() {
    if (context.container().equals(EngineContainer.UNKNOWN)) {
      return;
    }
    if (!launch.engineFound()) {
      warn(
          "The container's command does not show how %s starts, so its sizes and NIC flags are not checked. To have them checked, put the launch in command or args."
              .formatted(sizes.engine()));
    } else if (launch.invocations().stream().anyMatch(found -> found.flags().has("--config"))) {
      warn(
          "The file given to --config may hold sizes and NIC flags, which are not checked. To have them checked, move them to the command.");
    } else if (launch.incomplete()) {
      warn(
          "Some of the engine's arguments are known only at run time, and are not checked. To have them checked, write them in the command or in a literal variable.");
    }
    if (launch.sourcesFile()) {
      warn(
          "The shell runs code that the pod spec does not show (source, eval or BASH_ENV). Make sure that it does not set NCCL_IB_HCA or another injected variable.");
    }
    if (launch.clearsEnvironment()) {
      warn(
          "The engine starts behind sudo or env -i, which may drop the injected variables. Write sudo -E, or env without -i.");
    }
    if (context.container().envFrom()) {
      warn(
          "Injected variables win over envFrom, which Rankwire cannot read. To keep a value such as NCCL_IB_HCA from there, repeat it under env.");
    }
    if (context.settings().gpu().vendor() == Vendor.NVIDIA
        && launch
            .variable("CUDA_DEVICE_ORDER")
            .filter(order -> !order.is("PCI_BUS_ID"))
            .isPresent()) {
      warn(
          "With this CUDA_DEVICE_ORDER, GPU ids may not follow nvidia-smi. Remove it, or write CUDA_DEVICE_ORDER=PCI_BUS_ID");
    }
  }

  private void rdmaAccess() {
    if (!context.container().devices().rdmaAccess()) {
      warnings.add(
          new Finding(
              Reason.NoRdmaAccess,
              "Nothing in the pod spec gives the container an RDMA device, so it may not be able to open the planned NICs, and a Mooncake store that is given them would not start. UCX_NET_DEVICES is left out, and UCX keeps TCP. Add your RDMA resource to its limits, such as rdma/ib: 1"));
    }
  }

  private void warn(String message) {
    warnings.add(Context.unverified(message));
  }

  private static Refusal mismatch(String message) {
    return new Refusal(Reason.ParallelismMismatch, message);
  }
}
