package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.inject.Names;
import java.util.Optional;

/**
 * Marks the pods of one injection. It holds the group size so that a restart can be finished from
 * the pods alone, when the resource no longer plans or the template has been restored.
 */
public record Revision(int groupSize, String digest) {

  public static Optional<Revision> of(JsonNode metadata) {
    return parse(metadata.path("labels").path(Names.REVISION).asText());
  }

  static Optional<Revision> parse(String label) {
    int split = label.indexOf('x');
    if (split < 1
        || split > 4
        || label.charAt(0) == '0'
        || !label.substring(0, split).chars().allMatch(c -> c >= '0' && c <= '9')) {
      return Optional.empty();
    }
    return Optional.of(
        new Revision(Integer.parseInt(label, 0, split, 10), label.substring(split + 1)));
  }

  @Override
  public String toString() {
    return groupSize + "x" + digest;
  }
}
