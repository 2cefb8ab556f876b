package dev.rankwire.library.mooncake;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Edits a TOML config in place, where that is safe without parsing it. */
final class TomlConfig {
  private static final Pattern ONE_LINE_STRING =
      Pattern.compile("(?:\"(?:[^\"\\\\\\n]++|\\\\.)*+\"|'[^'\\n]*+')(?![\"'])");
  private static final Pattern TABLE_OR_LONG_STRING = Pattern.compile("(?m)^\\h*+\\[|\"{3}|'{3}");

  private TomlConfig() {}

  static String set(String contents, String field, String value) {
    Matcher key =
        Pattern.compile("(?m)^[\\h\\[]*+[\"']?" + field + "[\"']?\\h*+[=.\\]]\\h*+")
            .matcher(contents);
    if (!key.find()) {
      // Anywhere else it might fall under a table's header.
      return ConfigFormat.TOML.line(field, value) + "\n" + contents;
    }
    String before = contents.substring(0, key.end());
    Matcher old = ONE_LINE_STRING.matcher(contents).region(key.end(), contents.length());
    if (TABLE_OR_LONG_STRING.matcher(before).find()
        || !before.stripTrailing().endsWith("=")
        || !old.lookingAt()) {
      throw new Refusal(
          Reason.InvalidInput,
          "its "
              + field
              + " is not a one-line string at the top level. Remove it, and make this the first line: "
              + ConfigFormat.TOML.line(field, value));
    }
    return before + value + contents.substring(old.end());
  }
}
