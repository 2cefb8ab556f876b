package dev.rankwire.cli.check;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Count;
import dev.rankwire.Digest;
import dev.rankwire.Finding;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.cli.pods.FoundPod;
import dev.rankwire.cli.pods.Owner;
import dev.rankwire.cli.pods.Resource;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Checks pods one after another, and keeps only a row for each engine of each owner. So a cluster's
 * pods need never all be in memory.
 */
public final class Survey {
  private final Hardware hardware;
  private final Map<String, NodeTopologySpec> readable;

  private final WrapperSource wrapper;

  private final Map<BasisKey, Basis> bases = new HashMap<>();
  private final Map<Shape, Verdict> byShape = new HashMap<>();
  private final Map<Verdict, Verdict> distinctVerdicts = new HashMap<>();
  private final Map<Row.Key, Row> rows = new LinkedHashMap<>();
  private final Set<Finding> unread = new LinkedHashSet<>();
  private final List<String> notes = new ArrayList<>();
  private final Set<Owner> withoutGpus = new HashSet<>();

  private record BasisKey(Optional<Resource> resource, Optional<String> topology) {}

  /** A container is kept as its digest, since a long script may differ in each of many pods. */
  private record Shape(BasisKey basis, String container) {}

  /** {@code found} are the NodeTopology objects beside the pods. */
  Survey(Hardware given, Map<String, NodeTopologySpec> found, WrapperSource wrapper) {

    hardware = given.orElse(found);
    readable = new HashMap<>(found);
    readable.putAll(given.nodeTopologies());

    this.wrapper = wrapper;
  }

  /**
   * @param resource the one in force for it
   * @param topology the name of its node's hardware
   * @param file where it was read; empty in a cluster
   * @param amend adds what only its workload as a whole shows
   */
  void add(
      FoundPod pod,
      Optional<Resource> resource,
      Optional<String> topology,
      String file,
      UnaryOperator<Verdict> amend) {
    List<EngineContainer> engines = enginesOf(pod, resource);
    if (engines.isEmpty()) {
      if (Containers.all(pod.template()).stream().anyMatch(Containers::startsAnEngine)) {
        withoutGpus.add(pod.owner());
      }
      return;
    }
    BasisKey key = new BasisKey(resource, topology);
    Basis basis =
        bases.computeIfAbsent(
            key,
            unused ->
                resource
                    .map(known -> Basis.of(known, readable, hardware, topology))
                    .orElseGet(() -> Basis.withDefaults(hardware, topology)));
    for (EngineContainer engine : engines) {
      Verdict verdict =
          byShape.computeIfAbsent(
              new Shape(key, shapeOf(engine)),
              unused ->
                  distinctVerdicts.computeIfAbsent(
                      Verdict.of(basis, pod.template(), engine, wrapper), Function.identity()));
      verdict = softened(pod, amend.apply(verdict));
      if (pod.probed()) {
        verdict = Upgrade.addTo(verdict, engine, wrapper);
      }
      rows.computeIfAbsent(
              new Row.Key(
                  Row.family(pod), pod.part(), file, basis.resource(), basis.topology(), verdict),
              row -> new Row(row, pod))
          .add(pod);
    }
  }

  /** Each group of pods is given its own leader's address, on which no finding depends. */
  private static String shapeOf(EngineContainer engine) {
    ObjectNode json = Json.mapper().valueToTree(engine);
    for (ObjectNode variable : Json.objects(json, "env")) {
      if (Json.name(variable).endsWith("_LEADER_ADDRESS")) {
        variable.remove("value");
      }
    }
    return Digest.of(Json.write(json));
  }

  private static List<EngineContainer> enginesOf(FoundPod pod, Optional<Resource> resource) {
    List<EngineContainer> byDefault = pod.gpuEngines();
    // A resource can vouch for GPUs that the pod spec does not ask for.
    boolean hasGpus =
        !byDefault.isEmpty() || resource.map(known -> known.spec().gpusPerPod()).isPresent();
    return resource.isPresent() && hasGpus
        ? Containers.engines(pod.template(), resource.get().spec().namedContainers())
        : byDefault;
  }

  private static Verdict softened(FoundPod pod, Verdict verdict) {
    return verdict.withFindings(
        verdict.faults().stream().filter(fault -> pod.inDoubt(fault).isEmpty()).toList(),
        Stream.concat(
                verdict.faults().stream().flatMap(fault -> pod.inDoubt(fault).stream()),
                verdict.warnings().stream().map(warning -> pod.inDoubt(warning).orElse(warning)))
            .toList());
  }

  /** For a file or a pod that could not be checked at all. It counts as a fault. */
  void addUnread(Finding why) {
    unread.add(why);
  }

  void addNote(String note) {
    notes.add(note);
  }

  Hardware hardware() {
    return hardware;
  }

  List<Row> rows() {
    return rows.values().stream()
        .sorted(
            Comparator.comparing((Row row) -> row.key().file())
                .thenComparing(row -> row.owner().namespace())
                .thenComparing(row -> row.owner().name()))
        .toList();
  }

  List<Finding> unread() {
    return List.copyOf(unread);
  }

  /** What was left out, and why. */
  List<String> notes() {
    List<String> all = new ArrayList<>(notes);
    if (!withoutGpus.isEmpty()) {
      all.add(
          "Left out "
              + Count.of(withoutGpus.size(), "workload")
              + " with an engine that asks for no NVIDIA or AMD GPU.");
    }
    return all;
  }

  public boolean hasFault() {
    return !unread.isEmpty()
        || rows.keySet().stream().anyMatch(row -> !row.verdict().faults().isEmpty());
  }
}
