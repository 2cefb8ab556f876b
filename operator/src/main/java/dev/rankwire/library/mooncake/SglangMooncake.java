package dev.rankwire.library.mooncake;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.Flags;
import dev.rankwire.launch.Invocation;
import dev.rankwire.launch.Text;
import dev.rankwire.library.EngineFacts;
import dev.rankwire.library.JsonText;
import dev.rankwire.library.Placeholders;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Where one SGLang launch takes Mooncake's devices from: for its stores, and for transfers. */
record SglangMooncake(EngineFacts facts, Invocation launch, MooncakeUse use) {
  private static final String EXTRA_CONFIG = "--hicache-storage-backend-extra-config";
  private static final String CONFIG_PATH = "SGLANG_HICACHE_MOONCAKE_CONFIG_PATH";
  private static final String TRANSFER_BACKEND = "--disaggregation-transfer-backend";
  private static final String IB_DEVICE = "--disaggregation-ib-device";
  private static final String FALLBACK_IB_DEVICE = "--mooncake-ib-device";

  void read() {
    Evidence cache = flagIs("--hicache-storage-backend", "mooncake");
    boolean embeddings =
        flags().has("--enable-mm-global-cache")
            && flags()
                .get("--mm-global-cache-backend")
                .filter(name -> name.names("mooncake") == Evidence.No)
                .isEmpty();
    boolean configured = hasServerVariable() || launch.variable(CONFIG_PATH).isPresent();
    Evidence store = Evidence.of(embeddings || (cache == Evidence.Maybe && configured)).or(cache);
    Evidence transfer = transfer();
    use.store |= store == Evidence.Yes;
    use.transfers |= transfer != Evidence.No;
    use.needsPlainList |= embeddings || loadsWeightsRemotely();

    // SGLang's shared engine then has no device, and a store that has one opens RDMA beside it.
    boolean tcpBackend = flags().is(TRANSFER_BACKEND, "mooncake_tcp");
    if (tcpBackend || launch.variable("MC_FORCE_TCP").isPresent()) {
      use.storeNeedsNoNic = true;
      if (tcpBackend || store.or(transfer) == Evidence.Yes) {
        use.forcedTcp = tcpBackend ? TRANSFER_BACKEND + " mooncake_tcp" : "MC_FORCE_TCP";
      }
      return;
    }
    use.storeNeedsNoNic |= variable("MOONCAKE_PROTOCOL").equals("tcp");
    if (store != Evidence.No) {
      readStore(store);
    }
    if (loadsWeightsRemotely()) {
      readDeviceVariable(Evidence.Yes);
    }
    if (transfer != Evidence.No) {
      readTransfer(transfer);
    }
  }

  /** One source wins whole: the extra config if it names a server, else the file, else env. */
  private void readStore(Evidence store) {
    Optional<Text> extra = flags().get(EXTRA_CONFIG).filter(value -> !value.is(""));
    Optional<Text> file = launch.variable(CONFIG_PATH);
    boolean extraMayWin = false;
    if (extra.isPresent() && extra.get().chars().startsWith("@")) {
      boolean onlySource =
          store == Evidence.Yes
              && file.isEmpty()
              && !hasServerVariable()
              && !facts.container().envFrom();
      Text path = new Text(extra.get().chars().substring(1));
      use.configFile(EXTRA_CONFIG, path, ConfigFormat.byExtension(path.chars()), onlySource);
      extraMayWin = true;
    } else if (extra.isPresent()) {
      Optional<JsonNode> config = JsonText.read(extra.get());
      if (config.filter(SglangMooncake::namesServer).isPresent()) {
        readInline(config.get());
        return;
      }
      extraMayWin = config.isEmpty();
      if (extraMayWin && store == Evidence.Yes) {
        use.unreadableConfig(EXTRA_CONFIG, extra.get());
      }
    }
    if (file.isPresent()) {
      if (use.configFile(CONFIG_PATH, file.get(), ConfigFormat.JSON, !extraMayWin)) {
        use.storeReadsPlannedName = true;
        readRdmaStore("");
      } else if (facts.hasRdmaAccess()) {
        use.checkDiscovery(launch);
      }
    } else if (usesRdma(variable("MOONCAKE_PROTOCOL"), variable("MOONCAKE_STANDALONE_STORAGE"))) {
      if (store == Evidence.Yes && mayWorkOverTcp()) {
        use.note(store);
        use.storeNeedsNoNic = true;
        return;
      }
      boolean planned = readDeviceVariable(store);
      use.storeReadsVariable |= planned && !extraMayWin && store == Evidence.Yes;
      use.storeReadsPlannedName |= planned && store == Evidence.Yes;
      if (planned && store == Evidence.Yes) {
        readRdmaStore(variable("MOONCAKE_TE_META_DATA_SERVER"));
      }
    }
  }

  /** Whether a store that the variables configure is left to discover NICs, and will find none. */
  private boolean mayWorkOverTcp() {
    return !facts.hasRdmaAccess()
        && !facts.userSets(MooncakeSetup.DEVICE)
        && variable(MooncakeUse.DISCOVERY).isEmpty();
  }

  private void readInline(JsonNode config) {
    if (usesRdma(config.path("protocol").asText(), config.path("standalone_storage").asText())
        && use.readDeviceName(EXTRA_CONFIG, config)) {
      if (config.path("device_name").asText().equals(Placeholders.DEVICE_NAME)) {
        use.storeReadsPlannedName = true;
        readRdmaStore(config.path("metadata_server").asText());
      } else {
        use.checkDiscovery(launch);
      }
    }
  }

  private void readRdmaStore(String metadataServer) {
    use.checkDiscovery(launch);
    String reuse = variable("SGLANG_HICACHE_MOONCAKE_REUSE_TE");
    boolean engineOpens = reuse.isEmpty() || new Text(reuse).isTrue() || transfer() == Evidence.Yes;
    if (engineOpens
        && Set.of("", "P2PHANDSHAKE").contains(metadataServer)
        && SglangReleases.sharesEngine(facts.container())) {
      engineDevices().filter(Text::isKnown).ifPresent(use.sharedEngineDevices::add);
    }
  }

  /** For a reader of MOONCAKE_DEVICE. Returns whether it gets the injected value. */
  private boolean readDeviceVariable(Evidence reader) {
    if (!facts.userSets(MooncakeSetup.DEVICE)) {
      use.notePlanned(reader);
      return true;
    }
    use.note(reader);
    Text own = new Text(variable(MooncakeSetup.DEVICE));
    String fix =
        "Remove that variable for the planned NICs, or keep it and leave Mooncake out of libraries.";
    if (own.is("")) {
      if (reader == Evidence.Yes && use.needsDeviceList()) {
        use.shadowed("The container's empty MOONCAKE_DEVICE makes Mooncake open every NIC. " + fix);
      }
    } else if (own.isKnown() && !Placeholders.occurIn(own)) {
      use.ownDevices.add(new OwnDevices(MooncakeSetup.DEVICE, own.chars(), true, fix));
    }
    return false;
  }

  /** Whether prefill and decode, an encoder or elastic experts use Mooncake's transfer engine. */
  private Evidence transfer() {
    Evidence backend =
        flags().has(TRANSFER_BACKEND)
            ? flagIs(TRANSFER_BACKEND, "mooncake")
            : flags().incomplete() ? Evidence.Maybe : Evidence.Yes;
    Evidence encoder = Evidence.of(flags().has("--encoder-only", "--language-only"));
    return disaggregates()
        .and(backend)
        .or(encoder.and(flagIs("--encoder-transfer-backend", "mooncake")))
        .or(Evidence.of(isElastic()));
  }

  /** Dynamo's own modes, such as agg, are no disaggregation. */
  private Evidence disaggregates() {
    return flagIs("--disaggregation-mode", "prefill").or(flagIs("--disaggregation-mode", "decode"));
  }

  private boolean isElastic() {
    return flags().is("--elastic-ep-backend", "mooncake");
  }

  private void readTransfer(Evidence transfer) {
    if (variable("MOONCAKE_PROTOCOL").equals("tcp")) {
      if (transfer == Evidence.Yes) {
        use.forcedTcp = "MOONCAKE_PROTOCOL=tcp";
      }
      return;
    }
    if (Stream.of("MC_FORCE_MNNVL", "MC_INTRANODE_NVLINK")
        .anyMatch(name -> launch.variable(name).isPresent())) {
      return;
    }
    use.note(transfer);
    String flag =
        !flags().has(IB_DEVICE) && (isElastic() || flags().has(FALLBACK_IB_DEVICE))
            ? FALLBACK_IB_DEVICE
            : IB_DEVICE;
    String fix =
        "Write %1$s=$(%2$s) in args, or %1$s \"$%2$s\" in a shell script."
            .formatted(
                flag,
                SglangReleases.takesGpuMap(facts.container(), true)
                    ? "RANKWIRE_GPU_DEVICES"
                    : "RANKWIRE_NICS");
    Optional<Text> given = engineDevices();
    Text devices = given.or(flags()::hidden).orElse(new Text(""));
    if (Placeholders.occurIn(devices)) {
      use.notePlanned(transfer);
      if (!devices.is(Placeholders.GPU_MAP) && !devices.chars().startsWith(Placeholders.NICS)) {
        use.shadowed(
            flag
                + " will not get the planned NICs intact: a shell strips the quotes from a pasted map, and RANKWIRE_DEVICE_NAME brings its own. "
                + fix);
      }
    } else if (!devices.isKnown() || devices.chars().endsWith(".json")) {
      use.notePlanned(transfer);
      if (given.isPresent() || transfer.or(disaggregates()) == Evidence.Yes) {
        use.unverified(
            devices, "The NICs for Mooncake's transfers cannot be read from the command. " + fix);
      }
    } else if (!devices.is("")) {
      use.ownDevices.add(new OwnDevices(flag, devices.chars(), false, fix));
    } else if (use.needsDeviceList()) {
      use.shadowed(
          "Mooncake's transfer engine is given no NICs, so it opens all of the node's. " + fix);
    }
  }

  private boolean loadsWeightsRemotely() {
    String prefix = "--remote-instance-weight-loader-";
    return flags().has(prefix + "start-seed-via-transfer-engine")
        || flags()
            .get(prefix + "backend")
            .filter(
                backend ->
                    !backend.isKnown()
                        || backend.is("transfer_engine")
                        || (backend.is("modelexpress")
                            && flags()
                                .get("--modelexpress-config")
                                .filter(config -> config.chars().contains("transfer_engine"))
                                .isPresent()))
            .isPresent();
  }

  private Evidence flagIs(String flag, String value) {
    return flags()
        .get(flag)
        .map(given -> given.isKnown() ? Evidence.of(given.is(value)) : Evidence.Maybe)
        .orElse(flags().ifAbsent());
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
