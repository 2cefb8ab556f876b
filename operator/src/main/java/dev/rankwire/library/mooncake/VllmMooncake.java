package dev.rankwire.library.mooncake;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.Invocation;
import dev.rankwire.launch.Text;
import dev.rankwire.library.JsonText;
import java.util.List;
import java.util.Optional;

/** Where one vLLM launch takes Mooncake's devices from. It reads no injected variable by itself. */
record VllmMooncake(Invocation launch, MooncakeUse use) {
  static final String CONFIG_PATH = "MOONCAKE_CONFIG_PATH";

  private static final String TRANSFER_CONFIG = "--kv-transfer-config";

  void read() {
    Optional<Text> flag = launch.flags().get(TRANSFER_CONFIG);
    Optional<JsonNode> config = flag.flatMap(JsonText::read);
    boolean hidden = flag.isPresent() ? config.isEmpty() : launch.flags().incomplete();
    if (flag.isPresent() && hidden && flag.get().names("mooncake") == Evidence.Yes) {
      use.unreadableConfig(TRANSFER_CONFIG, flag.get());
    } else if (hidden) {
      use.notePlanned(flag.map(value -> value.names("mooncake")).orElse(Evidence.Maybe));
    }
    boolean store = false;
    boolean mayReadFile = hidden;
    for (JsonNode connector : config.map(JsonText::vllmConnectors).orElse(List.of())) {
      Text name = new Text(connector.path("kv_connector").asText());
      if (name.is("MooncakeConnector")) {
        readConnector(connector.path("kv_connector_extra_config"));
      } else if (!name.isKnown()) {
        use.notePlanned(Evidence.Maybe);
      }
      store |= name.is("MooncakeStoreConnector");
      mayReadFile |= !name.isKnown() || name.chars().startsWith("LMCache");
    }
    Optional<Text> file = launch.variable(CONFIG_PATH);
    if (store && forcesTcp()) {
      use.forcedTcp = "MC_FORCE_TCP";
    } else if (store || (mayReadFile && file.isPresent() && !forcesTcp())) {
      use.checkDiscovery(launch);
      use.configFile(CONFIG_PATH, file.orElse(Text.FROM_ENVIRONMENT), ConfigFormat.JSON, store);
    }
  }

  private void readConnector(JsonNode extra) {
    if (forcesTcp()) {
      use.forcedTcp = "MC_FORCE_TCP";
    } else if (extra.path("mooncake_protocol").asText().equals("tcp")) {
      use.forcedTcp = "mooncake_protocol: tcp";
    } else {
      use.readDeviceName("kv_connector_extra_config of " + TRANSFER_CONFIG, extra);
    }
  }

  private boolean forcesTcp() {
    return launch.variable("MC_FORCE_TCP").isPresent();
  }
}
