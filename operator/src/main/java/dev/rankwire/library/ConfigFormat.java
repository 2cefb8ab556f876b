package dev.rankwire.library;

import java.util.Locale;

/** The languages in which an engine reads a Mooncake config. */
public enum ConfigFormat {
  JSON("\"device_name\": "),
  YAML("device_name: "),
  TOML("device_name = ");

  static final String FIELD = "device_name";

  private final String key;

  ConfigFormat(String key) {
    this.key = key;
  }

  /** As SGLang chooses for {@code @file}. A file that a variable names is always JSON. */
  static ConfigFormat byExtension(String path) {
    return switch (path.substring(path.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT)) {
      case "yaml", "yml" -> YAML;
      case "toml" -> TOML;
      default -> JSON;
    };
  }

  String line(String value) {
    return key + value;
  }
}
