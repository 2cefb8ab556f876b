package dev.rankwire.cli.pods;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.Settings;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Sizes;
import dev.rankwire.manifest.Json;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An engine and its parallel sizes.
 *
 * @param engine null where nothing tells
 * @param inWords the sizes, such as "TP 8, PP 2"; empty where not even the engine is known
 * @param sizes by name, with a null for each that the command hides
 */
public record EngineSummary(@Nullable String engine, String inWords, JsonNode sizes) {
  public static final EngineSummary UNKNOWN = new EngineSummary(null, "", NullNode.getInstance());

  public static EngineSummary of(Settings settings, EngineContainer container) {
    Sizes sizes = Sizes.of(container, settings.declared());
    if (sizes.engineName().isEmpty() && sizes.tensor().isEmpty()) {
      return UNKNOWN;
    }
    // Where the flags cannot be seen, a size of 1 is only the default.
    boolean unseen = sizes.assumesDefaults() && sizes.tensor().isEmpty();
    Function<OptionalInt, @Nullable Integer> known =
        size -> size.isEmpty() || (unseen && size.getAsInt() == 1) ? null : size.getAsInt();
    return new EngineSummary(
        sizes.engineName().orElse(null),
        sizes.toString(),
        Json.object()
            .put("tensor", known.apply(sizes.tensor()))
            .put("pipeline", known.apply(sizes.pipeline()))
            .put("data", known.apply(sizes.data()))
            .put("context", known.apply(sizes.context()))
            .put("dataParallelAttention", sizes.dataParallelAttention()));
  }

  public void addTo(ObjectNode json) {
    json.put("engine", engine).set("sizes", sizes);
  }
}
