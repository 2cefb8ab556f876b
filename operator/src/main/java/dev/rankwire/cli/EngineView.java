package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Table;
import dev.rankwire.api.InferenceTopologyStatus.RankStatus;
import dev.rankwire.cli.explain.Explanation;
import dev.rankwire.cli.pods.EngineSummary;
import dev.rankwire.inject.Delivery;
import dev.rankwire.inject.EnginePlan;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.RankTable;
import dev.rankwire.inject.Settings;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibraryState;
import dev.rankwire.manifest.Json;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.RankLayout;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code plan} shows of one engine container.
 *
 * @param pod names its pod or template; may be empty
 * @param alone whether it is its pod's only engine
 */
record EngineView(String pod, boolean alone, EnginePlan plan, Delivery delivery) {

  static List<EngineView> of(String pod, Injection injection) {
    boolean alone = injection.engines().size() == 1;
    return injection.engines().stream()
        .map(engine -> new EngineView(pod, alone, engine, injection.delivery()))
        .toList();
  }

  String name() {
    return alone && !pod.isEmpty() ? pod : (pod + " container " + plan.container().name()).strip();
  }

  private RankLayout layout() {
    return plan.engine().layout();
  }

  private List<RankStatus> ranks() {
    return RankTable.of(layout(), Optional.ofNullable(plan.plan()));
  }

  private List<NodePlan.LeftOut> leftOut() {
    return Optional.ofNullable(plan.plan()).map(known -> known.node().leftOut()).orElse(List.of());
  }

  /** Where the sizes are hidden, a row stands for a GPU and has no rank. */
  private @Nullable Integer ifSized(@Nullable Integer rank) {
    return layout().sized() ? rank : null;
  }

  String table(Settings settings) {
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text);
    EngineSummary summary = EngineSummary.of(settings, plan.container());
    out.println(
        Stream.of(
                (requireNonNullElse(summary.engine(), "")
                        + " "
                        + (layout().sized() ? summary.inWords() : ""))
                    .strip(),
                layout().toString(),
                plan.engine().gpu().vendor() + " GPUs",
                plan.values() == EnginePlan.Values.NONE
                    ? "nothing to inject"
                    : "delivery " + delivery)
            .filter(part -> !part.isEmpty())
            .collect(joining(", ")));
    out.println();
    Table table = new Table("POD", "GPU", "TP", "PP", "DP", "DISTANCE", "NICS");
    for (RankStatus rank : ranks()) {
      table.add(
          ifSized(rank.pod()),
          rank.gpu(),
          ifSized(rank.tpRank()),
          ifSized(rank.ppRank()),
          ifSized(rank.dpRank()),
          rank.distance() == null
                  && plan.plan() != null
                  && plan.plan().gpusKnown()
                  && !rank.nics().isEmpty()
              ? "pinned"
              : rank.distance(),
          rank.nics());
    }
    table.print(out);

    if (!leftOut().isEmpty()) {
      out.println();
      Table unused = new Table("LEFT OUT", "WHY");
      leftOut().forEach(nic -> unused.add(nic.nic().name(), nic.why()));
      unused.print(out);
    }
    out.println();
    out.println(Explanation.describe(plan.libraries()));
    out.println();
    List<String> unread = new ArrayList<>();
    plan.env()
        .forEach(
            (variable, value) -> {
              if (!mayBeRead(variable)) {
                unread.add(variable);
              } else {
                out.println(variable + "=" + value);
              }
            });
    if (!unread.isEmpty()) {
      out.println(
          "# Also set, but not read here (-o json shows them): " + String.join(", ", unread));
    }
    return text.toString();
  }

  /** Of the three long maps, two are only for the user to refer to, and one only for Mooncake. */
  private boolean mayBeRead(String variable) {
    EngineContainer container = plan.container();
    return switch (variable) {
      case "RANKWIRE_DEVICE_NAME", "RANKWIRE_GPU_DEVICES" ->
          Stream.of(container.command(), container.args(), container.env())
              .anyMatch(words -> words.toString().contains(variable));
      case "MOONCAKE_DEVICE" -> plan.libraries().get(Library.Mooncake) != LibraryState.Unused;
      default -> true;
    };
  }

  ObjectNode toJson(Settings settings) {
    ObjectNode json =
        Json.object()
            .put("template", pod)
            .put("container", plan.container().name())
            .put("delivery", delivery.name())
            .put("vendor", plan.engine().gpu().vendor().name());
    EngineSummary.of(settings, plan.container()).addTo(json);
    ArrayNode ranks = json.putArray("ranks");
    for (RankStatus rank : ranks()) {
      ObjectNode row =
          ranks
              .addObject()
              .put("pod", ifSized(rank.pod()))
              .put("gpu", rank.gpu())
              .put("tpRank", ifSized(rank.tpRank()))
              .put("ppRank", ifSized(rank.ppRank()))
              .put("dpRank", ifSized(rank.dpRank()));
      rank.nics().forEach(row.putArray("nics")::add);
      row.put("distance", rank.distance() == null ? null : rank.distance().name());
    }
    ArrayNode unused = json.putArray("leftOut");
    leftOut().forEach(nic -> unused.addObject().put("nic", nic.nic().name()).put("why", nic.why()));
    plan.env().forEach(json.putObject("env")::put);
    return json.set("libraries", Json.mapper().valueToTree(plan.libraries()));
  }
}
