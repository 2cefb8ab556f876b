package dev.rankwire.launch;

import dev.rankwire.launch.Setting.Origin;
import dev.rankwire.launch.Token.Reference;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A shell's variables while its script is read from top to bottom. No condition is evaluated: what
 * a branch assigns is known inside that branch and unknown after it.
 */
final class ShellVariables {
  /** A stretch of the script that may or may not run. */
  static final class Branch {
    private final @Nullable Branch within;
    private boolean ended;

    Branch(@Nullable Branch within) {
      this.within = within;
    }

    private boolean isOver() {
      return ended || (within != null && within.ended);
    }

    void end() {
      ended = true;
    }
  }

  /** Those that the shell sets itself. */
  private static final Pattern SPECIAL =
      Pattern.compile(
          "[^A-Za-z].*|BASH.*|E?UID|HOSTNAME|IFS|LINENO|OPT(ARG|IND)|PPID|(OLD)?PWD|S?RANDOM|REPLY|SECONDS|");

  private record Binding(Setting setting, Branch branch, int filesSourced) {}

  private final Map<String, Binding> bindings = new HashMap<>();
  private final Map<String, Branch> exported = new HashMap<>();
  private final Set<String> testedWhileUnset = new HashSet<>();
  private final boolean complete;
  private int filesSourced;

  /** {@code complete} says that a variable which is not inherited is unset. */
  ShellVariables(Map<String, Setting> inherited, boolean complete) {
    this.complete = complete;
    Branch always = new Branch(null);
    inherited.forEach((name, setting) -> bindings.put(name, new Binding(setting, always, 0)));
    inherited.keySet().forEach(name -> exported.put(name, always));
  }

  void assign(String name, Text value, Branch branch) {
    bindings.put(name, new Binding(new Setting(value, Origin.SCRIPT), branch, filesSourced));
  }

  /** Notes that the script supplies a value only if there is none. */
  void assignIfUnset(Reference reference, Branch branch) {
    String name = reference.name();
    Binding binding = bindings.get(name);
    if (binding == null) {
      bindings.put(
          name,
          new Binding(new Setting(whileUnset(reference), Origin.FALLBACK), branch, filesSourced));
    } else if (binding.setting().value().is("")) {
      Setting filled = new Setting(Text.UNKNOWN, binding.setting().origin());
      bindings.put(name, new Binding(filled, new Branch(null), filesSourced));
    }
  }

  /** What a reference gives to a variable that neither the container's env nor the script sets. */
  private Text whileUnset(Reference reference) {
    Text value = reference.modifier().isEmpty() ? Text.EMPTY : reference.plainDefault();
    if (filesSourced > 0
        || bindings.containsKey("BASH_ENV")
        || SPECIAL.matcher(reference.name()).matches()) {
      return Text.UNKNOWN;
    }
    if (complete) {
      return value;
    }
    // The image, envFrom or a webhook may set it.
    return value.isKnown() || reference.modifier().startsWith(":?")
        ? Text.FROM_ENVIRONMENT
        : Text.UNKNOWN;
  }

  void export(String name, Branch branch) {
    assignIfUnset(new Reference(name, "", true), branch);
    exported.merge(name, branch, (earlier, later) -> earlier.isOver() ? later : earlier);
  }

  void unset(String name, Branch branch) {
    assign(name, Text.EMPTY, branch);
    exported.remove(name);
  }

  /** Notes that a file was sourced, which may have changed any variable. */
  void sourceFile() {
    filesSourced++;
  }

  Text expand(Reference reference) {
    Binding binding = bindings.get(reference.name());
    if (binding == null) {
      testedWhileUnset.add(reference.name());
      return whileUnset(reference);
    }
    Text value = binding.setting().value();
    boolean current =
        !binding.branch().isOver()
            && (binding.filesSourced() == filesSourced
                || binding.setting().origin() == Origin.INJECTED);
    boolean unmodified =
        reference.modifier().isEmpty() || (reference.hasDefault() && !value.is(""));
    return current && unmodified ? value : Text.UNKNOWN;
  }

  /** What a command started here inherits. */
  Map<String, Setting> environment() {
    Map<String, Setting> environment = new HashMap<>();
    bindings.forEach((name, binding) -> environment.put(name, inherited(name, binding)));
    return environment;
  }

  private Setting inherited(String name, Binding binding) {
    if (binding.branch().isOver()) {
      return testedWhileUnset.contains(name) || binding.setting().origin() == Origin.FALLBACK
          ? Setting.FALLBACK
          : Setting.MAYBE;
    }
    // Without an export it still gets there if the image has the name, or under set -a.
    Branch export = exported.get(name);
    return (export != null && !export.isOver()) || binding.setting().value().is("")
        ? binding.setting()
        : new Setting(Text.UNKNOWN, binding.setting().origin());
  }
}
