package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Refusal;
import dev.rankwire.library.mooncake.ConfigFormat;
import dev.rankwire.plan.PodPlan;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * A Mooncake config file that would win over our variable.
 *
 * @param path where the container reads it
 * @param givesHostname whether the engine announces the file's {@code local_hostname}, as SGLang
 *     does
 * @param redirectable whether its path is written out, so that the wrapper can put a copy's in its
 *     place
 * @param needsPodAddress whether filling it in takes the store off an engine that has the pod's
 *     address
 * @param unfilled what to report unless its {@code device_name} has been filled in
 */
public record ConfigFile(
    String path,
    ConfigFormat format,
    boolean givesHostname,
    boolean redirectable,
    Function<PodPlan, String> deviceName,
    Predicate<PodPlan> needsPodAddress,
    Finding unfilled) {

  private static final Pattern REACHABLE_HOSTNAME =
      Pattern.compile(
          "(?m)^[^#\\n]*?\\blocal_hostname[\"']?+\\s*+[:=]\\h*+[\"']?+(?!localhost\\b|127\\.|0\\.0\\.0\\.0|null\\b)[\\w\\[]");

  /** Sets {@code device_name}, and leaves every other character as it is. */
  public String fill(String contents, PodPlan plan) {
    return set(contents, "device_name", deviceName.apply(plan));
  }

  /** For one pod: also sets {@code local_hostname}, where SGLang would announce localhost. */
  public String fill(String contents, PodPlan plan, String podAddress) {
    String filled = fill(contents, plan);
    return !givesHostname || REACHABLE_HOSTNAME.matcher(contents).find()
        ? filled
        : set(filled, "local_hostname", podAddress);
  }

  private String set(String contents, String field, String value) {
    // A JSON string literal means the same in all three formats.
    return Refusal.about(
        "The Mooncake config mounted at " + path + " cannot be filled in",
        () -> format.set(contents, field, JsonText.string(value)));
  }
}
