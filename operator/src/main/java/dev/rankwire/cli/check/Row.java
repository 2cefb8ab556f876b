package dev.rankwire.cli.check;

import dev.rankwire.cli.pods.FoundPod;
import dev.rankwire.cli.pods.Owner;
import dev.rankwire.manifest.Json;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One engine of one owner, with all the pods for which the same was found. */
final class Row {
  /** Where pods have one owner each, these are all that tells the owners of a role apart. */
  private static final Pattern ORDINAL = Pattern.compile("(?<=-)\\d+(?=-|$)");

  /** {@code file} is empty in a cluster. */
  record Key(
      Owner owner, String part, String file, String resource, String topology, Verdict verdict) {}

  private final Key key;
  private final Owner firstOwner;
  private final FoundPod.Form form;
  private final Map<String, String> labels;
  private final String example;
  private boolean severalOwners;
  private int pods;

  Row(Key key, FoundPod first) {
    this.key = key;
    firstOwner = first.owner();
    form = first.form();
    labels = new TreeMap<>(first.labels());
    example = Json.name(first.template().json().path("metadata"));
  }

  /** The owner, with a star for each ordinal in its name if it may be one of a role's many. */
  static Owner family(FoundPod pod) {
    Owner owner = pod.owner();
    return pod.form() != FoundPod.Form.Pod || owner.isTargetKind()
        ? owner
        : new Owner(owner.namespace(), owner.kind(), ORDINAL.matcher(owner.name()).replaceAll("*"));
  }

  void add(FoundPod pod) {
    pods++;
    severalOwners |= !pod.owner().equals(firstOwner);
    labels.entrySet().retainAll(pod.labels().entrySet());
  }

  Key key() {
    return key;
  }

  Verdict verdict() {
    return key.verdict();
  }

  Owner owner() {
    return severalOwners ? key.owner() : firstOwner;
  }

  FoundPod.Form form() {
    return form;
  }

  /** Those that all its pods have. */
  Map<String, String> labels() {
    return labels;
  }

  /** Null for a template. */
  @Nullable Integer pods() {
    return form == FoundPod.Form.Pod ? pods : null;
  }

  /** The name of one of its pods; null for a template. */
  @Nullable String example() {
    return form == FoundPod.Form.Pod ? example : null;
  }
}
