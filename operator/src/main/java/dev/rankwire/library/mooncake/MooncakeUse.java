package dev.rankwire.library.mooncake;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.Invocation;
import dev.rankwire.launch.Text;
import dev.rankwire.library.EngineFacts;
import dev.rankwire.library.Placeholders;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a launch uses Mooncake, and whether the planned NICs reach it. Each engine's rules fill it
 * in.
 */
final class MooncakeUse {
  static final String DISCOVERY = "MC_MS_AUTO_DISC";
  static final String DEVICE_NAME_LINE = "\"device_name\":$(RANKWIRE_DEVICE_NAME)";

  /** A config file that the engine reads. {@code certain} says that no other source may beat it. */
  record File(
      String source, String path, ConfigFormat format, boolean redirectable, boolean certain) {}

  final List<Finding> problems = new ArrayList<>();
  final List<Finding> warnings = new ArrayList<>();

  /** About values that the wrapper would see. */
  final List<Finding> podSpecWarnings = new ArrayList<>();

  final List<OwnDevices> ownDevices = new ArrayList<>();
  final Map<String, File> files = new LinkedHashMap<>();

  /** The device flags of transfer engines that the store would share if its NICs were the same. */
  final List<Text> sharedEngineDevices = new ArrayList<>();

  /** Whether Mooncake opens NICs. */
  Evidence used = Evidence.No;

  /** Whether it may take them from a value of Rankwire's. */
  boolean readsPlannedNics;

  /** Whether SGLang's store is seen to run, over any protocol. */
  boolean store;

  boolean storeReadsVariable;
  boolean storeReadsPlannedName;

  /** Whether it transfers between engines, as from prefill to decode. */
  boolean transfers;

  /**
   * Whether something hands {@code device_name} to Mooncake unparsed, where a map matches no NIC.
   */
  boolean needsPlainList;

  /** Whether the store must be named no NIC: it uses TCP only then. */
  boolean storeNeedsNoNic;

  /** The user's setting that keeps it on TCP. */
  @Nullable String forcedTcp;

  private final EngineFacts facts;

  MooncakeUse(EngineFacts facts) {
    this.facts = facts;
    for (Invocation invocation : facts.launch().invocations()) {
      switch (invocation.engine()) {
        case SGLang -> new SglangMooncake(facts, invocation, this).read();
        case vLLM -> new VllmMooncake(invocation, this).read();
        case Other -> {}
      }
      readLmCache(invocation);
    }
  }

  void note(Evidence evidence) {
    used = used.or(evidence);
  }

  /** Notes a use that takes its NICs from a value of Rankwire's. */
  void notePlanned(Evidence evidence) {
    note(evidence);
    readsPlannedNics |= evidence != Evidence.No;
  }

  void shadowed(String message) {
    problems.add(new Finding(Reason.DeviceNameShadowed, message));
  }

  /** {@code cause} is the value that cannot be read. */
  void unverified(Text cause, String message) {
    (!cause.isKnown() && cause.isKnownAtStart() ? podSpecWarnings : warnings)
        .add(new Finding(Reason.Unverified, message));
  }

  /** LMCache has a config of its own, which may send the cache to a Mooncake store. */
  private void readLmCache(Invocation invocation) {
    Optional<Text> url = invocation.variable("LMCACHE_REMOTE_URL");
    boolean mayUseStore =
        url.map(value -> value.names("mooncake") != Evidence.No)
            .orElse(invocation.variable("LMCACHE_CONFIG_FILE").isPresent());
    boolean runs =
        facts.launch().selects("lmcache") == Evidence.Yes
            || invocation.flags().has("--enable-lmcache");
    if (runs
        && mayUseStore
        && facts.hasRdmaAccess()
        && invocation.variable(VllmMooncake.CONFIG_PATH).isEmpty()) {
      note(Evidence.Maybe);
      unverified(
          Text.UNKNOWN,
          "If LMCache's remote_url is mooncakestore://, Mooncake takes its NICs from LMCache's extra_config, which Rankwire does not read. To have them filled in, move Mooncake's settings to a JSON file and name it in MOONCAKE_CONFIG_PATH.");
    }
  }

  void checkDiscovery(Invocation invocation) {
    Text discovery = invocation.variable(DISCOVERY).orElse(new Text(""));
    if (discovery.is("1")) {
      shadowed("MC_MS_AUTO_DISC=1 makes the Mooncake store discard device_name. Remove it.");
    } else if (!discovery.isKnown()) {
      unverified(
          discovery,
          "MC_MS_AUTO_DISC is known only at run time, and 1 makes the Mooncake store discard device_name. Remove it.");
    }
    for (String name : List.of("MC_USE_TENT", "MC_USE_TEV1")) {
      if (invocation.variable(name).isPresent()) {
        unverified(
            Text.UNKNOWN,
            "%s selects Mooncake's TENT engine, under which the store may ignore device_name. Remove it, or name the NICs in TENT's own config."
                .formatted(name));
      }
    }
  }

  /**
   * Whether Mooncake may find wrong NICs by itself. It cannot if the user filters them, or on EFA,
   * where a pod uses all that it is given. With no RDMA device, a list would keep the engine from
   * starting.
   */
  boolean needsDeviceList() {
    return facts.hasRdmaAccess()
        && !facts.container().devices().efa()
        && MooncakeSetup.FILTERS.stream().noneMatch(facts::userSets);
  }

  /** Says why the JSON in a flag that configures Mooncake cannot be read. */
  void unreadableConfig(String flag, Text value) {
    notePlanned(Evidence.Maybe);
    if (value.isKnown() && Placeholders.occurIn(value)) {
      shadowed(
          flag
              + " will not be valid JSON once expanded. In args, write $(RANKWIRE_DEVICE_NAME) with no quotes around it; in a shell script, do so inside single-quoted JSON.");
    } else if (!Placeholders.occurIn(value)) {
      unverified(
          value,
          "%s cannot be read as JSON. If it configures Mooncake, it needs %s"
              .formatted(flag, DEVICE_NAME_LINE));
    }
  }

  /**
   * Checks an inline config that Mooncake takes its devices from, and returns whether they are the
   * planned ones.
   */
  boolean readDeviceName(String where, JsonNode config) {
    Text name = new Text(config.path("device_name").asText());
    String fix = "In that JSON, write " + DEVICE_NAME_LINE;
    note(Evidence.Yes);
    if (name.is(Placeholders.DEVICE_NAME) || name.is(Placeholders.NICS)) {
      notePlanned(Evidence.Yes);
      return true;
    }
    if (!name.isKnown()) {
      notePlanned(Evidence.Yes);
      unverified(name, "The device_name in %s is known only at run time. %s".formatted(where, fix));
    } else if (!name.is("") && !Placeholders.occurIn(name)) {
      ownDevices.add(new OwnDevices("The device_name in " + where, name.chars(), true, fix));
    } else if (needsDeviceList()) {
      shadowed(
          "Mooncake takes its NICs from %s, which does not use the planned ones. %s"
              .formatted(where, fix));
    }
    return false;
  }

  /**
   * Notes a file that Mooncake takes its devices from, and returns whether it gets the planned
   * ones. {@code source} is a flag or a variable.
   */
  boolean configFile(String source, Text path, ConfigFormat format, boolean certain) {
    Evidence read = certain ? Evidence.Yes : Evidence.Maybe;
    note(read);
    // Named NICs that it cannot open, the store would not fall back to TCP.
    if (!facts.hasRdmaAccess()) {
      return false;
    }
    notePlanned(read);
    // A script that reads Rankwire's value is taken to write the file from it.
    if (facts.launch().refersTo("RANKWIRE_DEVICE_NAME")) {
      return true;
    }
    String line = format.line("device_name", "$RANKWIRE_DEVICE_NAME");
    if (isWrittenByCommand(source, path)) {
      if (!facts.launch().refersTo("RANKWIRE_NICS")) {
        unverified(
            Text.UNKNOWN,
            "The command writes Mooncake's config file (%s), so Rankwire can neither check nor fill it. Have the command write %s into it."
                .formatted(source, line));
      }
      return false;
    }
    EngineContainer container = facts.container();
    boolean redirectable =
        Stream.concat(
                container.words().stream(),
                container.env().stream().flatMap(variable -> Stream.ofNullable(variable.value())))
            .anyMatch(text -> text.contains(path.chars()));
    if (path.isKnown() && (container.isRunning() || path.chars().startsWith("/"))) {
      files.putIfAbsent(
          path.chars(), new File(source, path.chars(), format, redirectable, certain));
    } else {
      unverified(
          path.isKnownAtStart() ? Text.FROM_ENVIRONMENT : Text.UNKNOWN,
          "Mooncake may take its NICs from the file in %s, which Rankwire cannot fill. Give the file's full path, or have the command write %s into it."
              .formatted(source, line));
    }
    return true;
  }

  /** Such a file does not exist yet when the wrapper runs. */
  private boolean isWrittenByCommand(String source, Text path) {
    return facts.launch().filesWritten().stream()
        .anyMatch(file -> path.is(file) || file.matches("\\$[({]?" + source));
  }
}
