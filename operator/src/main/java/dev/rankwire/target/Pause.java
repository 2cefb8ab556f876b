package dev.rankwire.target;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.inject.Names;
import dev.rankwire.manifest.Json;
import java.util.Optional;

/**
 * Keeps Kubernetes from replacing a StatefulSet's pods for a while. On each change of template it
 * deletes the highest pod at once, even while a lower group is down from the change before. Under
 * OnDelete it does not, so the group that is down can take the new revision first.
 */
public final class Pause {
  private Pause() {}

  /** Whether there is a pause to lift, or what is left of one that has ended. */
  public static boolean isMarked(Workload set) {
    return set.annotation(Names.PAUSED).isPresent() || strategyOwnership(set).isPresent();
  }

  /** Where managedFields books the strategy as Rankwire's, as a JSON pointer. */
  public static Optional<String> strategyOwnership(Workload set) {
    JsonNode managers = set.metadata().path("managedFields");
    for (int i = 0; i < managers.size(); i++) {
      if (managers.get(i).path("manager").asText().equals(Names.FIELD_MANAGER)
          && managers.get(i).path("fieldsV1").path("f:spec").has("f:updateStrategy")) {
        return Optional.of("/metadata/managedFields/" + i + "/fieldsV1/f:spec/f:updateStrategy");
      }
    }
    return Optional.empty();
  }

  /** The user's own update strategy, while OnDelete stands in its place. */
  public static Optional<JsonNode> replacedStrategy(Workload set) {
    boolean holds = set.json().at("/spec/updateStrategy/type").asText().equals("OnDelete");
    return set.annotation(Names.PAUSED).filter(unused -> holds).flatMap(Json::parse);
  }

  public static Workload begin(Workload set) {
    Workload paused = set.copy();
    paused
        .json()
        .withObject("/metadata/annotations")
        .put(Names.PAUSED, Json.write(StatefulSets.strategy(set)));
    paused.json().withObjectProperty("spec").putObject("updateStrategy").put("type", "OnDelete");
    return paused;
  }

  public static Workload lift(Workload set) {
    Workload resumed = set.copy();
    resumed.json().withObject("/metadata/annotations").remove(Names.PAUSED);
    resumed.json().withObjectProperty("spec").set("updateStrategy", StatefulSets.strategy(set));
    return resumed;
  }
}
