package dev.rankwire.library;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.launch.Invocation;
import dev.rankwire.launch.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** How a launch uses Mooncake, and whether our NICs reach it. Each engine's rules fill it in. */
final class MooncakeUse {
  static final String DISCOVERY = "MC_MS_AUTO_DISC";
  private static final String QUOTING =
      "In args, write $(RANKWIRE_DEVICE_NAME) with no quotes around it; in a shell script, do so inside single-quoted JSON.";

  private final Context context;
  private final List<Finding> problems = new ArrayList<>();
  private final List<Finding> warnings = new ArrayList<>();
  private final Map<String, ConfigFile> configFiles = new LinkedHashMap<>();
  private final List<Text> sharedEngineDevices = new ArrayList<>();
  private boolean mayBeUsed;
  private boolean storeInUse;
  private boolean storeFallsBackToTcp;

  private MooncakeUse(Context context) {
    this.context = context;
  }

  static MooncakeUse of(Context context) {
    MooncakeUse use = new MooncakeUse(context);
    if (!context.settings().libraries().contains(Library.Mooncake)) {
      if (Stream.of("RANKWIRE_DEVICE_NAME", "RANKWIRE_GPU_DEVICES")
          .anyMatch(context.launch()::mentions)) {
        use.unverified(
            "The command refers to RANKWIRE_DEVICE_NAME or RANKWIRE_GPU_DEVICES, which are not injected. Add Mooncake to libraries.");
      }
      return use;
    }
    for (Invocation invocation : context.launch().invocations()) {
      switch (invocation.engine()) {
        case SGLang -> new SglangMooncake(context, invocation, use).check();
        case vLLM -> new VllmMooncake(invocation, use).check();
      }
    }
    return use;
  }

  List<Finding> problems() {
    return problems;
  }

  List<Finding> warnings() {
    return warnings;
  }

  Map<String, ConfigFile> configFiles() {
    return configFiles;
  }

  /** The device flags of transfer engines that the store would share if its NICs were the same. */
  List<Text> sharedEngineDevices() {
    return sharedEngineDevices;
  }

  boolean mayBeUsed() {
    return mayBeUsed;
  }

  boolean storeInUse() {
    return storeInUse;
  }

  /** Whether the store must be named no NIC: it falls back to TCP only when it is named none. */
  boolean storeFallsBackToTcp() {
    return storeFallsBackToTcp;
  }

  void noteTcpFallback() {
    storeFallsBackToTcp = true;
    warnings.add(
        new Finding(
            Reason.NoRdmaAccess,
            "MOONCAKE_DEVICE is left out: a Mooncake store that is given NICs that it cannot open fails, where it now falls back to TCP. Add your RDMA resource to the container's limits, such as rdma/ib: 1"));
  }

  void noteUse() {
    mayBeUsed = true;
  }

  void noteStore() {
    storeInUse = true;
  }

  void shadowed(String message) {
    problems.add(new Finding(Reason.DeviceNameShadowed, message));
  }

  void unverified(String message) {
    warnings.add(Context.unverified(message));
  }

  void checkDiscovery(Invocation invocation) {
    Optional<Text> discovery = invocation.variable(DISCOVERY);
    if (discovery.filter(value -> value.is("1")).isPresent()) {
      shadowed("MC_MS_AUTO_DISC=1 makes the Mooncake store discard device_name. Remove it.");
    } else if (discovery.filter(value -> !value.isKnown()).isPresent()) {
      unverified(
          "MC_MS_AUTO_DISC is known only at run time, and 1 makes the Mooncake store discard device_name. Remove it.");
    }
    for (String name : List.of("MC_USE_TENT", "MC_USE_TEV1")) {
      if (invocation.variable(name).isPresent()) {
        unverified(
            "%s selects Mooncake's TENT engine, under which the store may ignore device_name. Remove it, or name the NICs in TENT's own config."
                .formatted(name));
      }
    }
  }

  /** The JSON in a flag; says so when there is none that we can read. */
  Optional<JsonNode> inlineConfig(String flag, Text value) {
    Optional<JsonNode> config = JsonText.read(value);
    if (config.isEmpty() && value.isKnown() && StandIns.occurIn(value)) {
      shadowed("%s will not be valid JSON once expanded. %s".formatted(flag, QUOTING));
    } else if (config.isEmpty()) {
      unverified(
          "%s cannot be read as JSON. If it configures Mooncake, it needs \"device_name\":$(RANKWIRE_DEVICE_NAME)"
              .formatted(flag));
    }
    return config;
  }

  /** Checks an inline config that Mooncake takes its devices from. */
  void checkDeviceName(String where, JsonNode config, Set<String> ours) {
    Text deviceName = new Text(config.path("device_name").asText());
    String line = "\"device_name\":$(RANKWIRE_DEVICE_NAME)";
    if (!deviceName.isKnown()) {
      unverified(
          "The device_name in %s is known only at run time. Write %s".formatted(where, line));
    } else if (!ours.contains(deviceName.chars())) {
      shadowed(
          "Mooncake takes its NICs from %s, which does not use the planned ones. In that JSON, write %s"
              .formatted(where, line));
    }
  }

  /**
   * Notes a file that Mooncake takes its devices from.
   *
   * @param certain whether the pod spec shows that the file is the one in force
   */
  void configFile(String source, Text path, ConfigFormat format, boolean certain) {
    String line = format.line("$RANKWIRE_DEVICE_NAME");
    // A script that mentions our value may be writing the file from it.
    boolean written = context.launch().mentions("RANKWIRE_DEVICE_NAME");
    if (written || !path.isKnown() || !path.chars().startsWith("/")) {
      unverified(
          "Mooncake may take its NICs from the file in %s, which Rankwire can neither read nor fill. Make sure that the command writes %s into it, or give render the full path of a file from a ConfigMap."
              .formatted(source, line));
      return;
    }
    Finding unfilled =
        new Finding(
            certain ? Reason.DeviceNameShadowed : Reason.Unverified,
            "Mooncake %s its NICs from %s (%s). Run rankwire render with that file's ConfigMap among its files, which fills in device_name for whole-node pods on one kind of node, or have the command write the file with %s"
                .formatted(certain ? "takes" : "may take", path.chars(), source, line));
    configFiles.putIfAbsent(
        path.chars(),
        new ConfigFile(
            path.chars(),
            format,
            plan -> new MooncakeDevices(context, plan).deviceName(),
            unfilled));
  }
}
