package dev.rankwire.cli.check;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Table;
import dev.rankwire.api.Api;
import dev.rankwire.cli.pods.EngineSummary;
import dev.rankwire.cli.pods.FoundPod;
import dev.rankwire.cli.pods.Owner;
import dev.rankwire.hardware.Presets;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.manifest.YamlWriter;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** An InferenceTopology to start from, in Preview mode, for each owner that has none. */
public final class StarterResources {
  /** Labels that differ between an owner's pods, or change when it is updated. */
  private static final Pattern UNSTABLE =
      Pattern.compile(
          "(?i)hash|revision|generation|version|index|ordinal|-u?id$|-key$|pod-?name|instance-name|chart|^rankwire\\.dev/");

  private static final int MAX_LABELS = 16;

  private StarterResources() {}

  public static void print(Survey survey, PrintWriter out, PrintWriter err) {
    Map<Owner, List<Row>> byOwner = new LinkedHashMap<>();
    for (Row row : survey.rows()) {
      if (row.key().resource().isEmpty()) {
        byOwner.computeIfAbsent(row.key().owner(), unused -> new ArrayList<>()).add(row);
      }
    }
    Hardware hardware = survey.hardware();
    if (hardware.given() && preset(hardware).isEmpty()) {
      hardware
          .nodeTopologies()
          .forEach(
              (name, spec) -> {
                ObjectNode object = object(Resources.NODE_TOPOLOGY, name, "");
                out.print(
                    "---\n"
                        + YamlWriter.write(object.set("spec", Json.mapper().valueToTree(spec))));
              });
    }
    Set<String> taken = new HashSet<>();
    byOwner.forEach(
        (owner, rows) -> {
          if (rows.stream()
              .allMatch(row -> row.verdict().summary().equals(EngineSummary.UNKNOWN))) {
            err.println(
                Table.printable(
                    "warning: no resource for " + owner + ": its command shows no engine"));
            return;
          }
          Optional<ObjectNode> spec = coverage(owner, rows);
          if (spec.isEmpty()) {
            err.println(
                Table.printable(
                    "warning: no resource for "
                        + owner
                        + ": its pods are not known to share a label; give them one, or run this on the cluster"));
            return;
          }
          spec.get().put("mode", "Preview").set("topology", topology(hardware, rows));
          ObjectNode object =
              object(Resources.INFERENCE_TOPOLOGY, freeName(owner, taken), owner.namespace());
          out.print("---\n" + YamlWriter.write(object.set("spec", spec.get())));
        });
    survey.unread().forEach(why -> err.println(Table.printable("not checked: " + why)));
    if (survey.rows().stream().anyMatch(row -> !row.verdict().faults().isEmpty())) {
      err.println("rankwire: some engines have a fault; run this without -o to see them");
    }
  }

  /** A pod does not show whether its workload has a controller, which would undo an edit. */
  private static Optional<ObjectNode> coverage(Owner owner, List<Row> rows) {
    ObjectNode spec = Json.object();
    if (owner.isTargetKind() && rows.get(0).form() != FoundPod.Form.Pod) {
      spec.putObject("targetRef").put("kind", owner.kind()).put("name", owner.name());
      return Optional.of(spec);
    }
    ObjectNode labels = spec.putObject("selector").putObject("matchLabels");
    rows.get(0).labels().entrySet().stream()
        .filter(label -> !UNSTABLE.matcher(label.getKey()).find())
        .filter(label -> rows.stream().allMatch(row -> row.labels().entrySet().contains(label)))
        .limit(MAX_LABELS)
        .forEach(label -> labels.put(label.getKey(), label.getValue()));
    return labels.isEmpty() ? Optional.empty() : Optional.of(spec);
  }

  private static ObjectNode topology(Hardware hardware, List<Row> rows) {
    ObjectNode topology = Json.object();
    List<String> names = rows.stream().map(row -> row.key().topology()).distinct().toList();
    if (names.contains("")) {
      topology.putObject("discover");
    } else if (preset(hardware).isPresent()) {
      topology.put("preset", preset(hardware).get());
    } else {
      names.forEach(topology.putArray("nodeTopologies")::add);
    }
    return topology;
  }

  /** The preset that {@code --topology} named. */
  private static Optional<String> preset(Hardware hardware) {
    return Presets.names().stream()
        .filter(hardware.nodeTopologies()::containsKey)
        .filter(name -> Hardware.ofPreset(name).equals(hardware))
        .findFirst();
  }

  private static String freeName(Owner owner, Set<String> taken) {
    String base = owner.name().replace("-*", "");
    String name = base.matches(Api.OBJECT_NAME) ? base : "engine";
    String free = name;
    for (int i = 2; !taken.add(owner.namespace() + "/" + free); i++) {
      free = name + "-" + i;
    }
    return free;
  }

  private static ObjectNode object(String kind, String name, String namespace) {
    ObjectNode object = Json.object().put("apiVersion", Api.API_VERSION).put("kind", kind);
    ObjectNode metadata = object.putObject("metadata").put("name", name);
    if (!namespace.isEmpty()) {
      metadata.put("namespace", namespace);
    }
    return object;
  }
}
