package dev.rankwire.library.mooncake;

import java.util.Locale;

/** The languages in which an engine reads a Mooncake config. */
public enum ConfigFormat {
  JSON,
  YAML,
  TOML;

  /** As SGLang chooses for {@code @file}. A file that a variable names is always JSON. */
  static ConfigFormat byExtension(String path) {
    return switch (path.substring(path.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT)) {
      case "yaml", "yml" -> YAML;
      case "toml" -> TOML;
      default -> JSON;
    };
  }

  /** Sets a top-level field to a value that is already quoted. */
  public String set(String contents, String field, String value) {
    return switch (this) {
      case JSON -> JsonConfig.set(contents, field, value);
      case YAML -> YamlConfig.set(contents, field, value);
      case TOML -> TomlConfig.set(contents, field, value);
    };
  }

  String line(String field, String value) {
    return switch (this) {
      case JSON -> '"' + field + "\": " + value;
      case YAML -> field + ": " + value;
      case TOML -> field + " = " + value;
    };
  }
}
