package dev.rankwire.launch;

import java.util.Map;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code $(VAR)} expansion that comes before any shell. */
final class KubernetesExpansion {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\(([A-Za-z_][A-Za-z0-9_.-]*+)\\)");
  private static final Pattern ESCAPE_OR_REFERENCE = Pattern.compile("\\$\\$|" + REFERENCE);

  private KubernetesExpansion() {}

  /**
   * The kubelet's. A name that is not in {@code env} is a hole: envFrom or a webhook may supply it.
   * A lower-case one, as in {@code $(nproc)}, is more likely a command for the shell.
   */
  static Text byKubelet(String text, Map<String, Setting> env, Budget budget) {
    return replace(
        ESCAPE_OR_REFERENCE,
        text,
        reference -> {
          String name = reference.group(1);
          if (name == null) {
            return "$";
          }
          Text missing = name.matches("[a-z].*") ? Text.UNKNOWN : Text.FROM_ENVIRONMENT;
          Setting setting = env.get(name);
          return budget.copy((setting == null ? missing : setting.value()).chars());
        });
  }

  /** The wrapper's, which follows the kubelet's and knows only the variables that it sets. */
  static Text byWrapper(String text, Map<String, String> injected) {
    return replace(
        REFERENCE, text, reference -> injected.getOrDefault(reference.group(1), reference.group()));
  }

  private static Text replace(Pattern pattern, String text, Function<MatchResult, String> value) {
    return new Text(
        pattern.matcher(text).replaceAll(found -> Matcher.quoteReplacement(value.apply(found))));
  }
}
