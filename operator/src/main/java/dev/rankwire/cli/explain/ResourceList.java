package dev.rankwire.cli.explain;

import dev.rankwire.Table;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A row for each resource, and why each that is not Ready is not. */
public final class ResourceList {
  private ResourceList() {}

  /** Returns whether all are Ready. */
  public static boolean print(
      List<InferenceTopology> resources, boolean withNamespace, PrintWriter out) {
    if (resources.isEmpty()) {
      out.println(
          withNamespace
              ? "There is no InferenceTopology."
              : "There is no InferenceTopology in this namespace; -A looks in all.");
      return true;
    }
    Table table =
        new Table("NAME", "TARGET", "READY", "REASON", "DELIVERY", "UP-TO-DATE", "WARNINGS");
    List<String> causes = new ArrayList<>();
    for (InferenceTopology resource : resources) {
      String name =
          (withNamespace ? resource.getMetadata().getNamespace() + "/" : "")
              + resource.getMetadata().getName();
      Optional<InferenceTopologyStatus> status = Optional.ofNullable(resource.getStatus());
      Optional<Condition> ready =
          status
              .filter(unused -> Explanation.isCurrent(resource))
              .flatMap(known -> Condition.find(known.conditions(), "Ready"));
      table.add(
          name,
          status.map(InferenceTopologyStatus::target).orElse(null),
          ready.map(Condition::status).orElse("Unknown"),
          ready.map(Condition::reason).orElse(null),
          status.map(InferenceTopologyStatus::delivery).orElse(null),
          status.map(InferenceTopologyStatus::podsUpToDate).orElse(null),
          status.map(InferenceTopologyStatus::warnings).orElse(List.of()).stream()
              .map(InferenceTopologyStatus.Warning::reason)
              .distinct()
              .toList());
      if (!Explanation.isReady(resource)) {
        causes.add(
            name
                + ": "
                + ready
                    .map(Condition::message)
                    .orElse("the operator has not seen its latest change; is it running?"));
      }
    }
    table.print(out);
    if (!causes.isEmpty()) {
      out.println();
      causes.forEach(cause -> out.println(Table.printable(cause)));
    }
    return causes.isEmpty();
  }
}
