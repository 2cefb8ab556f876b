package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Refusal;
import dev.rankwire.plan.PodPlan;
import java.util.function.Function;

/**
 * A Mooncake config file that would win over our variable.
 *
 * @param path where the container reads it
 * @param unfilled what to report unless its {@code device_name} has been filled in
 */
public record ConfigFile(
    String path, ConfigFormat format, Function<PodPlan, String> deviceName, Finding unfilled) {
  /** Sets {@code device_name}, and leaves every other character as it is. */
  public String fill(String contents, PodPlan plan) {
    // A JSON string literal means the same in all three formats.
    String value = JsonText.string(deviceName.apply(plan));
    try {
      return switch (format) {
        case JSON -> JsonConfig.fill(contents, value);
        case YAML -> YamlConfig.fill(contents, value);
        case TOML -> TomlConfig.fill(contents, value);
      };
    } catch (Refusal refusal) {
      throw new Refusal(
          refusal.reason(),
          "The Mooncake config mounted at %s cannot be filled in: %s"
              .formatted(path, refusal.getMessage()));
    }
  }
}
