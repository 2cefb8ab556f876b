package dev.rankwire.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Kubernetes label selector over the pods of the resource's namespace. */
public record PodSelector(
    @JsonPropertyDescription("Labels that a pod must have.") @Size(max = 16) @Each(Api.LABEL_VALUE)
        @Nullable Map<String, String> matchLabels,
    @JsonPropertyDescription("Conditions that a pod's labels must meet.") @Size(max = 16)
        @Nullable List<Requirement> matchExpressions,
    @JsonPropertyDescription(Api.CONTAINERS) @Size(min = 1, max = 8) @Each(Api.CONTAINER_NAME)
        @Nullable List<String> containers) {

  public static final String LABEL_KEY =
      "^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?$";

  public boolean matches(Map<String, String> labels) {
    return requirements().stream().allMatch(requirement -> requirement.isMetBy(labels));
  }

  /** Both lists as one, in a fixed order. */
  public List<Requirement> requirements() {
    return Stream.concat(
            new TreeMap<>(requireNonNullElse(matchLabels, Map.of()))
                .entrySet().stream()
                    .map(
                        label ->
                            new Requirement(
                                label.getKey(), Operator.In, List.of(label.getValue()))),
            requireNonNullElse(matchExpressions, List.<Requirement>of()).stream())
        .toList();
  }

  /** How a label is compared. */
  public enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist
  }

  /** One condition on a label. */
  public record Requirement(
      @JsonPropertyDescription("The label.") @Required @Pattern(LABEL_KEY) String key,
      @JsonPropertyDescription("How it is compared.") @Required Operator operator,
      @JsonPropertyDescription("The values, for In and NotIn.")
          @Size(max = 64)
          @Each(Api.LABEL_VALUE)
          @Nullable List<String> values) {

    boolean isMetBy(Map<String, String> labels) {
      String value = labels.get(key);
      boolean listed = value != null && values != null && values.contains(value);
      return switch (operator) {
        case In -> listed;
        case NotIn -> !listed;
        case Exists -> value != null;
        case DoesNotExist -> value == null;
      };
    }
  }
}
