package dev.rankwire.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Table;
import dev.rankwire.inject.EnginePlan;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.manifest.Json;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What {@code plan} shows of one resource, as a table or as JSON.
 *
 * @param first the plan of the first workload or pod, which the top-level JSON fields are about
 */
record PlanView(
    String name,
    WorkloadPlan first,
    List<EngineView> engines,
    List<Finding> warnings,
    List<Finding> problems) {

  /** The warnings, and a word on which values are only examples. */
  List<Finding> notes() {
    List<Finding> all = new ArrayList<>(warnings);
    List<EnginePlan> perPod =
        engines.stream().map(EngineView::plan).filter(plan -> !plan.literal()).toList();
    if (!perPod.isEmpty()) {
      String example =
          perPod.stream().anyMatch(plan -> plan.plan() != null)
              ? "; those shown are for a pod with the first GPUs of the first kind of node"
              : "";
      all.add(new Finding(Reason.PerPodDelivery, "each pod gets its NICs as it starts" + example));
    }
    return all;
  }

  /** Engines that get the same are shown once, under all their names. */
  void printTable(PrintWriter out) {
    Map<String, List<String>> alike = new LinkedHashMap<>();
    for (EngineView engine : engines) {
      alike
          .computeIfAbsent(engine.table(first.settings()), unused -> new ArrayList<>())
          .add(engine.name());
    }
    out.print(
        alike.entrySet().stream()
            .map(
                each ->
                    Table.printable(
                            engines.size() == 1
                                ? name
                                : name + ", " + String.join(" and ", each.getValue()))
                        + ": "
                        + each.getKey())
            .collect(joining("\n")));
  }

  ObjectNode toJson() {
    ObjectNode json = Json.object().put("name", name);
    json.setAll(engines.get(0).toJson(first.settings()));
    json.put("delivery", first.delivery().name());
    first.warpSize().ifPresent(size -> json.put("warpSize", size));
    json.set("libraries", Json.mapper().valueToTree(first.libraries()));
    json.putArray("engines")
        .addAll(engines.stream().map(engine -> engine.toJson(first.settings())).toList());
    return json.set("warnings", Json.mapper().valueToTree(notes()));
  }
}
