package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.launch.Launch;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Mooncake, as the KV store and as the transfer engine of prefill/decode. */
record MooncakeSetup(Context context, MooncakeUse use) implements LibrarySetup {
  private static final String HOSTNAME = "MOONCAKE_LOCAL_HOSTNAME";

  @Override
  public List<String> selectors() {
    List<String> own = List.of("MC_TE_FILTERS", "MC_MS_FILTERS", "MC_CUSTOM_TOPO_JSON");
    return context.runs(Engine.SGLang)
        ? Stream.concat(Stream.of("MOONCAKE_DEVICE"), own.stream()).toList()
        : own;
  }

  @Override
  public List<Variable> variables() {
    List<Variable> variables = new ArrayList<>(forCommands());
    if (context.runs(Engine.SGLang)) {
      boolean flat = loadsWeightsRemotely();
      if (!use.storeFallsBackToTcp()) {
        variables.add(
            Variables.planned(
                "MOONCAKE_DEVICE",
                plan -> flat ? Nics.names(context.podNics(plan)) : devices(plan).deviceName()));
      }
      // SGLang's default is localhost, where no other pod can reach this one's segment.
      if (use.storeInUse() && context.launch().setting("LOCAL_HOSTNAME").isEmpty()) {
        variables.add(new Variable.PodField(HOSTNAME, "status.podIP"));
      }
    }
    variables.add(
        new Variable.Planned(
            "MC_IB_PORT",
            plan -> Nics.commonPort(context.podNics(plan)).filter(p -> p != 1).map(String::valueOf),
            "1"));
    variables.addAll(Variables.ifSet("MC_GID_INDEX", context.settings().gidIndex()));
    variables.addAll(Variables.ifSet("MC_IB_TC", context.settings().trafficClass()));
    return variables;
  }

  /** Values that do nothing until the user's command refers to them. */
  private List<Variable> forCommands() {
    Variable deviceName =
        new Variable.Planned(
            "RANKWIRE_DEVICE_NAME",
            plan -> Optional.of(JsonText.string(devices(plan).deviceName())),
            JsonText.string(""));
    Variable gpuDevices =
        Variables.planned("RANKWIRE_GPU_DEVICES", plan -> JsonText.object(devices(plan).byGpuId()));
    return context.runs(Engine.SGLang) ? List.of(deviceName, gpuDevices) : List.of(deviceName);
  }

  @Override
  public List<Variable> keptWhenOverridden() {
    return variables().stream()
        .filter(
            variable -> variable.name().startsWith("RANKWIRE_") || variable.name().equals(HOSTNAME))
        .filter(variable -> context.launch().mentions(variable.name()))
        .toList();
  }

  /** That loader hands MOONCAKE_DEVICE to Mooncake unparsed, where a map matches no NIC. */
  private boolean loadsWeightsRemotely() {
    Launch launch = context.launch();
    String prefix = "--remote-instance-weight-loader-";
    return launch.flag(prefix + "start-seed-via-transfer-engine").isPresent()
        || launch
            .flag(prefix + "backend")
            .filter(
                backend ->
                    !backend.isKnown()
                        || backend.is("transfer_engine")
                        || (backend.is("modelexpress") && launch.mentions("transfer_engine")))
            .isPresent();
  }

  @Override
  public LibraryState state(@Nullable PodPlan plan) {
    return LibrarySetup.activeIf(use.mayBeUsed());
  }

  @Override
  public List<Finding> warnings(@Nullable PodPlan plan) {
    return Stream.concat(mixedPorts(plan), secondEngines(plan)).toList();
  }

  private Stream<Finding> mixedPorts(@Nullable PodPlan plan) {
    if (plan == null || !use.mayBeUsed() || Nics.commonPort(context.podNics(plan)).isPresent()) {
      return Stream.empty();
    }
    return Stream.of(
        new Finding(
            Reason.UnusableNic,
            "Mooncake opens the same port on every NIC, and these differ: %s. Put those that are not on port 1 in excludeNics, or leave Mooncake out of libraries."
                .formatted(Nics.withPorts(context.podNics(plan)))));
  }

  private Stream<Finding> secondEngines(@Nullable PodPlan plan) {
    return use.sharedEngineDevices().stream()
        .flatMap(devices -> notShared(devices, plan).stream())
        .map(
            fix ->
                new Finding(
                    Reason.TransferEngineNotShared,
                    "The store and the transfer engine get different NICs, so each rank opens a second Mooncake engine. To share one, "
                        + fix));
  }

  /** SGLang shares an engine only between equal device strings. */
  private Optional<String> notShared(Text engineDevices, @Nullable PodPlan plan) {
    boolean perGpu = engineDevices.is(StandIns.GPU_MAP);
    if (!perGpu && !engineDevices.is(StandIns.NICS)) {
      return Optional.of("give $(RANKWIRE_GPU_DEVICES) to the command's ib-device flag.");
    }
    if (plan == null) {
      return Optional.empty();
    }
    String podNics = Nics.names(context.podNics(plan));
    Map<Integer, String> byGpu = devices(plan).byGpuId();
    Map<Integer, String> byKey = loadsWeightsRemotely() ? Map.of() : devices(plan).byKey();
    boolean equal =
        plan.layout().ranks().stream()
            .allMatch(
                rank ->
                    byKey
                        .getOrDefault(rank.deviceKey(), podNics)
                        .equals(perGpu ? byGpu.get(rank.gpu()) : podNics));
    return equal ? Optional.empty() : Optional.of("write mooncake: {nicScope: Pod}");
  }

  private MooncakeDevices devices(PodPlan plan) {
    return new MooncakeDevices(context, plan);
  }
}
