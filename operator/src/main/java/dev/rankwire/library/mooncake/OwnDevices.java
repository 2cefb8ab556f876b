package dev.rankwire.library.mooncake;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.Nic;
import dev.rankwire.launch.Text;
import dev.rankwire.library.EngineFacts;
import dev.rankwire.library.JsonText;
import dev.rankwire.library.Nics;
import dev.rankwire.library.OwnList;
import dev.rankwire.library.Rails;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.plan.Rank;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * NICs that the user gives Mooncake by hand, as a list or as a map of lists.
 *
 * @param byRank whether a map's keys are {@code device_name}'s, and not GPU ids
 * @param fix what to write for the planned NICs instead
 */
record OwnDevices(String source, String value, boolean byRank, String fix) {

  /** A map's lists by their keys; empty for a plain list. */
  private Optional<Map<String, String>> map() {
    return JsonText.read(new Text(value))
        .map(
            json ->
                json.propertyStream()
                    .collect(
                        Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().asText())));
  }

  /** Every name in it. */
  OwnList asList() {
    return OwnList.parse(
        source, map().map(lists -> String.join(",", new TreeMap<>(lists).values())).orElse(value));
  }

  /** The list that a rank gets. */
  String of(Rank rank) {
    return map().map(lists -> lists.getOrDefault(keyOf(rank), "")).orElse(value);
  }

  private String keyOf(Rank rank) {
    return String.valueOf(byRank ? rank.deviceKey() : rank.gpu());
  }

  /** {@code plan} is null where the hardware is not known. */
  Optional<Finding> problem(@Nullable PodPlan plan, EngineFacts facts) {
    if (keepsTransfersOnOneRail(plan, facts)) {
      return Optional.empty();
    }
    List<String> faults = new ArrayList<>();
    Optional<Map<String, String>> map = map();
    if (map.isEmpty() && value.startsWith("{")) {
      faults.add("is not valid JSON");
    } else if (map.map(Map::values).orElse(List.of(value)).stream()
        .anyMatch(list -> list.contains(":"))) {
      faults.add("has a name with a port, which Mooncake matches to no NIC");
    } else if (value.contains(";") || (value.contains(" ") && facts.runs(Engine.vLLM))) {
      faults.add("has more than commas between its names");
    } else if (plan != null) {
      faults.addAll(
          asList()
              .faults(plan.node(), map.isPresent() ? List.of() : facts.neededNics(plan), facts));
      if (map.isPresent() && (plan.layout().sized() || !byRank)) {
        wrongEntry(map.get(), plan, facts).ifPresent(faults::add);
      }
    }
    return faults.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Finding(
                Reason.DeviceNameShadowed,
                "%s %s. %s".formatted(source, String.join("; ", faults), advice(facts))));
  }

  /**
   * One compute NIC for all transfers is slow, but it is how people get by on rails that are not
   * routed.
   */
  private boolean keepsTransfersOnOneRail(@Nullable PodPlan plan, EngineFacts facts) {
    return plan != null
        && !byRank
        && facts.settings().rails() != Rails.Routed
        && plan.node().nics().stream().map(Nic::name).anyMatch(value::equals);
  }

  Optional<Finding> warning(@Nullable PodPlan plan, EngineFacts facts) {
    if (plan == null || !keepsTransfersOnOneRail(plan, facts)) {
      return Optional.empty();
    }
    return asList().faults(plan.node(), facts.neededNics(plan), facts).stream()
        .findFirst()
        .map(
            fault ->
                new Finding(
                    Reason.OwnListSuspect, "%s %s. %s".formatted(source, fault, advice(facts))));
  }

  private String advice(EngineFacts facts) {
    return facts.settings().rails() != null || facts.keepsToOneRail()
        ? fix
        : fix + " If a NIC reaches only its own rail, write fabric.rails: Isolated first.";
  }

  /** A rank needs a NIC of its own GPU or, to keep to one rail, every NIC. */
  private Optional<String> wrongEntry(Map<String, String> lists, PodPlan plan, EngineFacts facts) {
    for (Rank rank : plan.layout().ranks()) {
      String given = lists.getOrDefault(keyOf(rank), "");
      OwnList list = OwnList.parse(source, given);
      boolean allRails = facts.keepsToOneRail();
      List<Nic> wanted = allRails ? facts.neededNics(plan) : plan.gpuOf(rank).nics();
      if (allRails
          ? !wanted.stream().allMatch(list::takes)
          : wanted.stream().noneMatch(list::takes)) {
        return Optional.of(
            "gives key %s %s, where GPU %s needs %s"
                .formatted(
                    keyOf(rank),
                    given.isEmpty() ? "nothing" : given,
                    rank.gpu(),
                    Nics.names(wanted)));
      }
    }
    return Optional.empty();
  }
}
