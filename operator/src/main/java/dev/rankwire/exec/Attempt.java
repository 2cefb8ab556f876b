package dev.rankwire.exec;

import static java.util.Objects.requireNonNull;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.HostReport;
import dev.rankwire.hardware.Rails;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.hardware.sysfs.Host;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.ConfigFile;
import dev.rankwire.library.EngineSetup;
import dev.rankwire.library.Variable;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.topology.NodeType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One try at preparing an engine's start: it reads the host, plans, and writes the files. */
final class Attempt {
  /** What SGLang and Mooncake take for "none given", for when not even the launch can be read. */
  private static final Map<String, String> NO_NICS =
      Map.of("RANKWIRE_NICS", "", "RANKWIRE_GPU_DEVICES", "", "RANKWIRE_DEVICE_NAME", "\"\"");

  private static final Finding NO_ADDRESS =
      new Finding(
          Reason.Unverified,
          "this host's address is not evident, so Mooncake's store may announce localhost, where no peer reaches it; set "
              + WrappedContainer.ADDRESS_VARIABLE);

  /** What to change in the command, and what to say about it. */
  record Result(Edits edits, Report report) {}

  private final Command command;
  private final WrappedContainer container;
  private final String digest;
  private final EngineFiles files;
  private final Map<String, String> environment;
  private final Path root;
  private final PodNetwork network;

  /** {@code digest} is that of the settings, for the report. */
  Attempt(Command command, WrappedContainer container, String digest, EngineFiles files) {
    this.command = command;
    this.container = container;
    this.digest = digest;
    this.files = files;
    environment = command.variables();
    root = Host.root(environment);
    network = new PodNetwork(root, environment);
  }

  /**
   * Refuses by throwing.
   *
   * @param nodeTopology gives the name of the NodeTopology for this node, if there are several
   */
  Result run(Settings settings, Supplier<String> nodeTopology) throws IOException {
    if (Host.opensRdma(root)) {
      return plan(settings, PodValues.declaredType(settings, nodeTopology.get()));
    }
    // It ran without RDMA before it was wrapped, and must still, whatever else is wrong.
    try {
      return container.verifyOnly() ? withoutNics(PodValues.NO_RDMA) : plan(settings, null);
    } catch (Refusal irrelevant) {
      return withoutNics(PodValues.NO_RDMA);
    }
  }

  /** {@code declared} is null to discover the node. */
  private Result plan(Settings settings, @Nullable NodeType declared) throws IOException {
    HostReport host = Host.read(root, environment);
    if (container.verifyOnly()) {
      PodValues values =
          PodValues.verified(settings, engine(command), requireNonNull(declared), host);
      network.readMtus(requireNonNull(values.plan()).node().nics());
      return new Result(Edits.NONE, report(values, host, List.of(), List.of()));
    }
    PodValues values = PodValues.of(settings, engine(command), declared, host, network::choose);
    EngineSetup setup = values.engine().setup();
    List<Finding> problems = new ArrayList<>(setup.problems(values.plan()));
    List<Finding> warnings = new ArrayList<>(values.warnings());
    PodPlan plan = values.plan();
    String address = network.address();
    if (address == null && needsAddress(setup)) {
      warnings.add(NO_ADDRESS);
    }
    Map<String, String> variables = values.variables(address);
    Edits edits =
        new Edits(
            variables,
            setup.variables().stream()
                .map(Variable::name)
                .filter(name -> !variables.containsKey(name))
                .toList(),
            plan == null ? Map.of() : files.fill(setup.configFiles(), plan, address, warnings),
            plan != null && setup.hook().isPresent() ? files.writeHook() : null);
    if (!edits.copies().isEmpty()) {
      // A script can build a path from parts, and then nothing was there to replace.
      Command pointed = new Edits(Map.of(), List.of(), edits.copies(), null).applyTo(command);
      PodValues reread = PodValues.of(settings, engine(pointed), declared, host, network::choose);
      for (ConfigFile file : reread.engine().setup().configFiles()) {
        if (edits.copies().containsKey(file.path())) {
          Reason reason = file.unfilled().reason();
          (reason == Reason.DeviceNameShadowed ? problems : warnings)
              .add(
                  new Finding(
                      reason,
                      "the command builds the path %s from parts, so Mooncake cannot be pointed at a filled copy; write the whole path in one piece"
                          .formatted(file.path())));
        }
      }
    }
    return new Result(edits, report(values, host, problems, warnings));
  }

  /** Starts the command with no NIC selected. */
  Result withoutNics(Finding why) {
    return new Result(
        container.verifyOnly() ? Edits.NONE : new Edits(NO_NICS, List.of(), Map.of(), null),
        new Report(
            container.name(),
            digest,
            Report.Outcome.StartedWithoutNics,
            null,
            List.of(),
            List.of(why),
            null,
            List.of(),
            Map.of(),
            List.of(),
            null));
  }

  private static boolean needsAddress(EngineSetup setup) {
    return setup.variables().stream().anyMatch(Variable.PodField.class::isInstance)
        || setup.configFiles().stream().anyMatch(ConfigFile::givesHostname);
  }

  /** {@link PodValues} takes only the number of GPUs from here, and all else from the host. */
  private EngineContainer engine(Command process) {
    Integer limit = container.gpuLimit();
    List<String> words = process.arguments().stream().map(Command::text).toList();
    Map<String, String> variables = process.variables();
    EngineImage.ncclSettings(root, variables).forEach(variables::putIfAbsent);
    return new EngineContainer(
            container.name(),
            "",
            words,
            List.of(),
            variables.entrySet().stream()
                .map(entry -> new EngineContainer.UserVariable(entry.getKey(), entry.getValue()))
                .toList(),
            false,
            new EngineContainer.Devices(
                limit == null ? null : new EngineContainer.GpuRequest(Vendor.NVIDIA, limit),
                false,
                false,
                true,
                false),
            List.of())
        .running(
            new EngineContainer.Observed(
                EngineImage.engineVersions(words.get(0), variables), null, false));
  }

  private Report report(
      PodValues values, HostReport host, List<Finding> problems, List<Finding> warnings) {
    List<Report.Rank> ranks = values.ranks();
    List<String> used = ranks.stream().flatMap(rank -> rank.nics().stream()).toList();
    return new Report(
        container.name(),
        digest,
        values.plan() == null ? Report.Outcome.StartedWithoutNics : Report.Outcome.Started,
        null,
        problems,
        warnings,
        values.podOffset(),
        ranks,
        // Under verify the template's values would pass for the user's own.
        container.verifyOnly() ? Map.of() : values.engine().setup().libraries(values.plan()),
        host.machine().nics().stream()
            .filter(nic -> used.contains(nic.name()))
            .map(
                nic ->
                    new Report.UsedNic(
                        nic.name(),
                        nic.linkLayer(),
                        network.mtu(nic.name()),
                        Rails.of(host.machine(), nic.name())))
            .toList(),
        ReportedHost.of(host, network.dropped()));
  }
}
