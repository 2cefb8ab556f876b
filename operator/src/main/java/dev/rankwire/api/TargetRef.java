package dev.rankwire.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The workload to inject. */
@ValidationRule(
    value = "self == oldSelf",
    message = "targetRef is immutable; create another InferenceTopology for another target")
public record TargetRef(
    @JsonPropertyDescription("The workload's kind.") @Default("StatefulSet") TargetKind kind,
    @JsonPropertyDescription("The workload's name, in this namespace.")
        @Required
        @Pattern(Api.OBJECT_NAME)
        String name,
    @JsonPropertyDescription(Api.CONTAINERS) @Size(min = 1, max = 8) @Each(Api.CONTAINER_NAME)
        @Nullable List<String> containers) {}
