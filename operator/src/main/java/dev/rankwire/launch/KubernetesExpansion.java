package dev.rankwire.launch;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The kubelet's {@code $(VAR)} expansion, which comes before any shell. */
final class KubernetesExpansion {
  private static final Pattern REFERENCE =
      Pattern.compile("\\$\\$|\\$\\(([A-Za-z_][A-Za-z0-9_.-]*+)\\)");

  private KubernetesExpansion() {}

  /** A name that is not in {@code env} is a hole: envFrom or a webhook may supply it. */
  static Text expand(String text, Map<String, Setting> env, Budget budget) {
    return new Text(
        REFERENCE
            .matcher(text)
            .replaceAll(
                reference -> {
                  String name = reference.group(1);
                  return Matcher.quoteReplacement(
                      name == null
                          ? "$"
                          : budget.copy(env.getOrDefault(name, Setting.MAYBE).value().chars()));
                }));
  }
}
