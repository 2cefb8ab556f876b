package dev.rankwire.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Table;
import dev.rankwire.api.InferenceTopologyStatus.RankStatus;
import dev.rankwire.inject.RankTable;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.manifest.Json;
import dev.rankwire.plan.NodePlan;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;

/** What {@code plan} shows of one resource, as a table or as JSON. */
record PlanView(
    String name, WorkloadPlan workloadPlan, List<Finding> warnings, List<Finding> problems) {

  private List<RankStatus> ranks() {
    return RankTable.of(workloadPlan.layout(), workloadPlan.plan());
  }

  private List<NodePlan.LeftOut> leftOut() {
    return workloadPlan.plan().map(plan -> plan.node().leftOut()).orElse(List.of());
  }

  void printTable(PrintWriter out) {
    List<RankStatus> ranks = ranks();

    out.println(
        name
            + ": "
            + workloadPlan.layout()
            + ", "
            + workloadPlan.gpu().vendor()
            + " GPUs, delivery "
            + workloadPlan.delivery());
    out.println();
    Table table = new Table("POD", "GPU", "TP", "PP", "DP", "DISTANCE", "NICS");
    ranks.forEach(
        rank ->
            table.add(
                rank.pod(),
                rank.gpu(),
                rank.tpRank(),
                rank.ppRank(),
                rank.dpRank(),
                rank.distance() == null && !rank.nics().isEmpty() ? "pinned" : rank.distance(),
                rank.nics()));
    table.print(out);

    if (!leftOut().isEmpty()) {
      out.println();
      Table unused = new Table("LEFT OUT", "WHY");
      leftOut().forEach(nic -> unused.add(nic.nic().name(), nic.why()));
      unused.print(out);
    }
    out.println();
    out.println(describe(workloadPlan.libraries()));
    out.println();
    workloadPlan.env().forEach((variable, value) -> out.println(variable + "=" + value));
  }

  static String describe(Map<?, ?> libraries) {
    return "Libraries: "
        + libraries.entrySet().stream()
            .map(library -> library.getKey() + " " + library.getValue())
            .collect(joining(", "));
  }

  ObjectNode toJson() {
    ObjectNode json =
        Json.object()
            .put("name", name)
            .put("delivery", workloadPlan.delivery().name())
            .put("vendor", workloadPlan.gpu().vendor().name());
    workloadPlan.warpSize().ifPresent(size -> json.put("warpSize", size));
    ArrayNode ranks = json.putArray("ranks");
    for (RankStatus rank : ranks()) {
      ObjectNode row =
          ranks
              .addObject()
              .put("pod", rank.pod())
              .put("gpu", rank.gpu())
              .put("tpRank", rank.tpRank())
              .put("ppRank", rank.ppRank())
              .put("dpRank", rank.dpRank());
      rank.nics().forEach(row.putArray("nics")::add);
      row.put("distance", rank.distance() == null ? null : rank.distance().name());
    }
    ArrayNode unused = json.putArray("leftOut");
    leftOut().forEach(nic -> unused.addObject().put("nic", nic.nic().name()).put("why", nic.why()));
    workloadPlan.env().forEach(json.putObject("env")::put);
    ObjectNode libraries = json.putObject("libraries");
    workloadPlan
        .libraries()
        .forEach((library, state) -> libraries.put(library.name(), state.name()));
    ArrayNode findings = json.putArray("warnings");
    warnings.forEach(
        warning ->
            findings
                .addObject()
                .put("reason", warning.reason().name())
                .put("message", warning.message()));
    return json;
  }
}
