package dev.rankwire.library;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.launch.Flags;
import dev.rankwire.launch.Invocation;
import dev.rankwire.launch.Text;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Where one SGLang launch takes Mooncake's devices from. */
record SglangMooncake(Context context, Invocation launch, MooncakeUse use) {
  private static final String EXTRA_CONFIG = "--hicache-storage-backend-extra-config";
  private static final String CONFIG_PATH = "SGLANG_HICACHE_MOONCAKE_CONFIG_PATH";
  private static final String TRANSFER_BACKEND = "--disaggregation-transfer-backend";
  private static final String IB_DEVICE = "--disaggregation-ib-device";
  private static final String FALLBACK_IB_DEVICE = "--mooncake-ib-device";

  void check() {
    Optional<Text> backend = flags().get("--hicache-storage-backend");
    boolean named = backend.filter(name -> name.is("mooncake")).isPresent();
    boolean possible = backend.map(name -> !name.isKnown()).orElse(flags().incomplete());
    if (named || (possible && (hasServerVariable() || launch.variable(CONFIG_PATH).isPresent()))) {
      use.noteStore();
    }
    if (named || possible) {
      checkStore();
    } else {
      checkOwnVariable();
    }
    checkPrefillDecode();
    checkQuoting();
  }

  /** One source wins whole: the extra config if it names a server, else the file, else env. */
  private void checkStore() {
    Optional<Text> extra = flags().get(EXTRA_CONFIG).filter(value -> !value.is(""));
    Optional<Text> file = launch.variable(CONFIG_PATH);
    boolean extraMayWin = false;
    if (extra.isPresent() && extra.get().chars().startsWith("@")) {
      boolean onlySource =
          use.storeInUse()
              && file.isEmpty()
              && !hasServerVariable()
              && !context.container().envFrom();
      Text path = new Text(extra.get().chars().substring(1));
      use.configFile(EXTRA_CONFIG, path, ConfigFormat.byExtension(path.chars()), onlySource);
      extraMayWin = true;
    } else if (extra.isPresent()) {
      Optional<JsonNode> config = use.inlineConfig(EXTRA_CONFIG, extra.get());
      if (config.filter(SglangMooncake::namesServer).isPresent()) {
        checkInline(config.get());
        return;
      }
      extraMayWin = config.isEmpty();
    }
    if (file.isPresent()) {
      use.noteUse();
      use.checkDiscovery(launch);
      use.configFile(CONFIG_PATH, file.get(), ConfigFormat.JSON, !extraMayWin);
    } else if (usesRdma(variable("MOONCAKE_PROTOCOL"), variable("MOONCAKE_STANDALONE_STORAGE"))) {
      checkOwnVariable();
      if (mayWorkOverTcp()) {
        use.noteTcpFallback();
      } else {
        checkRdmaStore(variable("MOONCAKE_TE_META_DATA_SERVER"));
      }
    }
  }

  /** Whether a store that the variables configure is left to discover NICs, and will find none. */
  private boolean mayWorkOverTcp() {
    boolean configured =
        hasServerVariable() || context.container().envFrom() || context.launch().sourcesFile();
    return !context.container().devices().rdmaAccess()
        && use.storeInUse()
        && configured
        && !context.userSets("MOONCAKE_DEVICE")
        && variable(MooncakeUse.DISCOVERY).isEmpty();
  }

  private void checkInline(JsonNode config) {
    if (usesRdma(config.path("protocol").asText(), config.path("standalone_storage").asText())) {
      use.checkDeviceName(EXTRA_CONFIG, config, Set.of(StandIns.RANK_MAP, StandIns.NICS));
      checkRdmaStore(config.path("metadata_server").asText());
    }
  }

  private void checkRdmaStore(String metadataServer) {
    use.noteUse();
    use.checkDiscovery(launch);
    String reuse = variable("SGLANG_HICACHE_MOONCAKE_REUSE_TE");
    boolean engineOpens = reuse.isEmpty() || new Text(reuse).isTrue() || transfersWith("mooncake");
    if (use.storeInUse() && engineOpens && Set.of("", "P2PHANDSHAKE").contains(metadataServer)) {
      engineDevices().filter(Text::isKnown).ifPresent(use.sharedEngineDevices()::add);
    }
  }

  private void checkOwnVariable() {
    if (context.userSets("MOONCAKE_DEVICE") && !variable("MOONCAKE_DEVICE").equals(StandIns.NICS)) {
      use.shadowed(
          "The container sets MOONCAKE_DEVICE itself, so the planned map is not used. Remove that variable, or keep it and leave Mooncake out of libraries.");
    }
  }

  private void checkPrefillDecode() {
    Optional<Text> devices = engineDevices();
    if (transfersWith("mori") && flags().is(IB_DEVICE, StandIns.GPU_MAP)) {
      use.unverified(
          "SGLang's MoRI backend takes a list, not a map. Write %s $(RANKWIRE_NICS)"
              .formatted(IB_DEVICE));
    }
    if (devices.isPresent() || flags().is("--elastic-ep-backend", "mooncake")) {
      boolean otherBackend = flags().has(TRANSFER_BACKEND) && !transfersWith("mooncake");
      if (!otherBackend && !use.storeInUse()) {
        use.noteUse();
      }
    }
    boolean usesNoNic =
        Stream.of("MC_FORCE_TCP", "MC_FORCE_MNNVL", "MC_INTRANODE_NVLINK")
            .anyMatch(name -> launch.variable(name).isPresent());
    if (!transfersWith("mooncake") || usesNoNic) {
      return;
    }
    use.noteUse();
    // RANKWIRE_DEVICE_NAME brings quotes, so SGLang would take it for the name of one device.
    if (devices
        .filter(value -> StandIns.occurIn(value) && !value.chars().startsWith("\""))
        .isPresent()) {
      return;
    }
    String fix =
        "Write %s=$(RANKWIRE_GPU_DEVICES) in args, or %s \"$RANKWIRE_GPU_DEVICES\" in a shell script."
            .formatted(IB_DEVICE, IB_DEVICE);
    boolean hidden =
        devices.map(value -> !value.isKnown()).orElse(false)
            || (flags().incomplete() && (devices.isEmpty() || !flags().has(TRANSFER_BACKEND)));
    if (hidden) {
      use.unverified("The NICs for prefill/decode transfer are known only at run time. " + fix);
    } else {
      use.shadowed("Prefill/decode transfer over Mooncake does not use the planned NICs. " + fix);
    }
  }

  private void checkQuoting() {
    if (engineDevices()
        .filter(StandIns::occurIn)
        .filter(value -> !value.is(StandIns.GPU_MAP) && !value.chars().startsWith(StandIns.NICS))
        .isPresent()) {
      use.unverified(
          "The ib-device flag will not get the map intact: a shell strips the quotes from $(RANKWIRE_GPU_DEVICES) and brace-expands it. In a script, write \"$RANKWIRE_GPU_DEVICES\"");
    }
  }

  private boolean transfersWith(String backend) {
    return flags().get("--disaggregation-mode").filter(mode -> !mode.is("null")).isPresent()
        && flags().get(TRANSFER_BACKEND).orElse(new Text("mooncake")).is(backend);
  }

  private Optional<Text> engineDevices() {
    return flags().get(IB_DEVICE).or(() -> flags().get(FALLBACK_IB_DEVICE));
  }

  private boolean hasServerVariable() {
    return Stream.of("MOONCAKE_MASTER", "MOONCAKE_CLIENT").anyMatch(launch.env()::containsKey);
  }

  private static boolean namesServer(JsonNode config) {
    return config.hasNonNull("master_server_address") || config.hasNonNull("client_server_address");
  }

  private static boolean usesRdma(String protocol, String standalone) {
    return !protocol.equals("tcp") && !new Text(standalone).isTrue();
  }

  private String variable(String name) {
    return launch.variable(name).map(Text::chars).orElse("");
  }

  private Flags flags() {
    return launch.flags();
  }
}
