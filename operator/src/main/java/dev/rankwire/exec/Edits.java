package dev.rankwire.exec;

import static dev.rankwire.exec.Command.bytes;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * All that the wrapper changes in a command. It holds none of the user's values, so it can be kept
 * in a file for the container's other processes.
 *
 * @param variables those to set, unless the command has them already
 * @param leftOut those that other hardware would get, for which {@code $(NAME)} is empty
 * @param copies the path of each config file's filled copy, by the original's
 * @param pythonFolder what goes first in PYTHONPATH
 */
record Edits(
    Map<String, String> variables,
    List<String> leftOut,
    Map<String, String> copies,
    @Nullable String pythonFolder) {
  static final Edits NONE = new Edits(Map.of(), List.of(), Map.of(), null);
  static final String PYTHON_PATH = "PYTHONPATH";

  private static final Pattern REFERENCE = Pattern.compile("\\$\\((\\w++)\\)");

  /** SGLang fails if one of these is empty. Only a flag that is left out means "none given". */
  private static final List<String> DEVICE_FLAGS =
      List.of("--disaggregation-ib-device", "--mooncake-ib-device");

  Command applyTo(Command command) {
    Map<String, String> present = command.variables();
    Map<String, String> added = new LinkedHashMap<>(variables);
    added.keySet().removeAll(present.keySet());
    Map<String, String> references = new HashMap<>(added);
    leftOut.forEach(name -> references.put(name, ""));
    // The kubelet does not know an image's variables, so it leaves a reference to one as it is.
    present.forEach(
        (name, value) -> {
          if (name.startsWith("RANKWIRE_")) {
            references.put(name, value);
          }
        });

    List<String> environment = new ArrayList<>();
    for (String entry : command.environment()) {
      int start = entry.indexOf('=') + 1;
      String prefix = entry.substring(0, start);
      String value = edited(entry.substring(start), references);
      environment.add(prefix + (prefix.equals(PYTHON_PATH + "=") ? withHook(value) : value));
    }
    added.forEach((name, value) -> environment.add(bytes(name + "=" + value)));
    if (pythonFolder != null && !present.containsKey(PYTHON_PATH)) {
      environment.add(PYTHON_PATH + "=" + withHook(""));
    }
    return new Command(arguments(command.arguments(), references), environment);
  }

  private List<String> arguments(List<String> original, Map<String, String> references) {
    List<String> result = new ArrayList<>();
    for (String argument : original) {
      String value = edited(argument, references);
      boolean expanded = !value.equals(argument);
      int last = result.size() - 1;
      if (expanded && value.isEmpty() && last > 0 && DEVICE_FLAGS.contains(result.get(last))) {
        result.remove(last);
      } else if (!expanded || DEVICE_FLAGS.stream().noneMatch(flag -> value.equals(flag + "="))) {
        result.add(value);
      }
    }
    return result;
  }

  /** An empty entry would put the working directory on Python's path. */
  private String withHook(String path) {
    if (pythonFolder == null || List.of(path.split(":")).contains(bytes(pythonFolder))) {
      return path;
    }
    return bytes(pythonFolder) + (path.isEmpty() ? "" : ":" + path);
  }

  private String edited(String original, Map<String, String> references) {
    String result = original;
    for (Map.Entry<String, String> copy : copies.entrySet()) {
      result =
          result.replaceAll(
              "(?<=^|[\\s='\"@]|:-)"
                  + Pattern.quote(bytes(copy.getKey()))
                  + "(?=\\z|[\\s'\";&|)}])",
              Matcher.quoteReplacement(bytes(copy.getValue())));
    }
    return REFERENCE
        .matcher(result)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    bytes(references.getOrDefault(found.group(1), found.group()))));
  }
}
