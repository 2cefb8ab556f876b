package dev.rankwire.library;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.launch.Invocation;
import dev.rankwire.launch.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Where one vLLM launch takes Mooncake's devices from. It reads no variable of ours by itself. */
record VllmMooncake(Invocation launch, MooncakeUse use) {
  private static final String TRANSFER_CONFIG = "--kv-transfer-config";
  private static final String CONFIG_PATH = "MOONCAKE_CONFIG_PATH";

  void check() {
    Optional<Text> flag = launch.flags().get(TRANSFER_CONFIG);
    Optional<JsonNode> config = flag.flatMap(value -> use.inlineConfig(TRANSFER_CONFIG, value));
    boolean store = false;
    boolean mayReadFile = flag.isPresent() ? config.isEmpty() : launch.flags().incomplete();
    if (mayReadFile) {
      use.noteUse();
    }
    for (JsonNode connector : config.map(VllmMooncake::connectors).orElse(List.of())) {
      Text name = new Text(connector.path("kv_connector").asText());
      JsonNode extra = connector.path("kv_connector_extra_config");
      if (name.is("MooncakeConnector") && !extra.path("mooncake_protocol").asText().equals("tcp")) {
        use.noteUse();
        use.checkDeviceName(
            "kv_connector_extra_config in " + TRANSFER_CONFIG, extra, Set.of(StandIns.NICS));
      }
      store |= name.is("MooncakeStoreConnector");
      mayReadFile |= !name.isKnown() || name.chars().startsWith("LMCache");
    }
    Optional<Text> file = launch.variable(CONFIG_PATH);
    if (store || (mayReadFile && file.isPresent())) {
      use.noteUse();
      use.checkDiscovery(launch);
      use.configFile(CONFIG_PATH, file.orElse(Text.UNKNOWN), ConfigFormat.JSON, store);
    }
  }

  /** The connector, and those that a MultiConnector holds. */
  private static List<JsonNode> connectors(JsonNode config) {
    List<JsonNode> connectors = new ArrayList<>(List.of(config));
    config.path("kv_connector_extra_config").path("connectors").forEach(connectors::add);
    return connectors;
  }
}
