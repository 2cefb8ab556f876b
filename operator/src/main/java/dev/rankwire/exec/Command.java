package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A process's arguments and environment. Linux takes any bytes there, so these strings hold one
 * byte in each character; {@link #text} and {@link #bytes} convert from and to UTF-8.
 *
 * @param environment entries of the form NAME=value, in their order
 */
record Command(List<String> arguments, List<String> environment) {
  static String text(String bytes) {
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }

  static String bytes(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  /** As text. Of two entries with one name the first counts, as it does for getenv. */
  Map<String, String> variables() {
    Map<String, String> variables = new LinkedHashMap<>();
    for (String entry : environment) {
      String[] parts = text(entry).split("=", 2);
      if (parts.length == 2) {
        variables.putIfAbsent(parts[0], parts[1]);
      }
    }
    return variables;
  }
}
