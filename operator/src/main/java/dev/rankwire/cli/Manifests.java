package dev.rankwire.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.api.TargetKind;
import dev.rankwire.cli.pods.FoundPod;
import dev.rankwire.cli.pods.FoundPods;
import dev.rankwire.cli.pods.Resource;
import dev.rankwire.inject.Settings;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.target.Claims;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a set of documents holds. The objects are the documents' own trees, not copies. */
final class Manifests {
  private final List<Resource> resources = new ArrayList<>();
  private final Set<String> resourceKeys = new HashSet<>();
  private final Map<String, NodeTopologySpec> nodeTopologies = new LinkedHashMap<>();
  private final List<ObjectNode> others = new ArrayList<>();
  private final Map<String, List<ObjectNode>> byKindAndName = new HashMap<>();
  private final Map<String, List<Resource>> byTarget = new HashMap<>();

  Manifests(List<Document> documents) {
    for (Document document : documents) {
      document.objects().forEach(object -> add(object, document));
    }
  }

  private void add(ObjectNode object, Document document) {
    String kind = object.path("kind").asText();
    String name = Json.name(object.path("metadata"));
    if (!Resources.isRankwires(object)) {
      others.add(object);
      if (Workload.of(object).isPresent() || kind.equals("ConfigMap")) {
        byKindAndName.computeIfAbsent(kind + "/" + name, unused -> new ArrayList<>()).add(object);
      }
    } else if (kind.equals(Resources.NODE_TOPOLOGY)) {
      NodeTopologySpec spec = Resources.nodeTopology(object, document);
      if (!spec.equals(nodeTopologies.computeIfAbsent(name, unused -> spec))) {
        throw new Refusal(
            Reason.InvalidInput,
            document.origin()
                + ": the files hold two different NodeTopology objects named "
                + name);
      }
    } else {
      Resource resource = Resource.read(object, document);
      if (!resourceKeys.add(resource.namespace() + "/" + name)) {
        throw new Refusal(
            Reason.InvalidInput,
            document.origin() + ": the files hold InferenceTopology " + name + " twice");
      }
      resources.add(resource);
      resource
          .target()
          .ifPresent(
              target ->
                  byTarget
                      .computeIfAbsent(keyOf(target), unused -> new ArrayList<>())
                      .add(resource));
    }
  }

  List<Resource> resources() {
    return resources;
  }

  Map<String, NodeTopologySpec> nodeTopologies() {
    return nodeTopologies;
  }

  /** The pods and pod templates of every object, whatever its kind. */
  List<FoundPod> pods() {
    return others.stream().flatMap(object -> FoundPods.in(object).stream()).toList();
  }

  Settings settings(Resource resource) {
    return Settings.resolve(
        resource.name(), resource.spec(), name -> Optional.ofNullable(nodeTopologies.get(name)));
  }

  Optional<Workload> workload(Target target) {
    return find(keyOf(target), target.namespace())
        .map(object -> new Workload(target.kind(), object));
  }

  Optional<ObjectNode> configMap(String name, String namespace) {
    return find("ConfigMap/" + name, namespace);
  }

  /** The resources whose {@code targetRef} leads to this workload. */
  List<Claims.Claimant> claimants(Workload workload) {
    String key = keyOf(workload.target());
    return byTarget.getOrDefault(key, List.of()).stream()
        .filter(rival -> find(key, rival.namespace()).filter(workload.json()::equals).isPresent())
        .map(rival -> new Claims.Claimant(rival.name(), rival.created()))
        .toList();
  }

  Refusal notFound(Target target) {
    String fix = "add it, or correct targetRef";
    for (TargetKind kind : TargetKind.values()) {
      if (byKindAndName.containsKey(kind + "/" + target.name())) {
        fix =
            kind == target.kind()
                ? "the one of that name is in another namespace, so give both the same"
                : "for the " + kind + " of that name, write targetRef.kind: " + kind;
      }
    }
    return new Refusal(Reason.TargetNotFound, target + " is not among the files; " + fix);
  }

  /** An object without a namespace lands wherever the files are applied, so it can match any. */
  private Optional<ObjectNode> find(String kindAndName, String namespace) {
    List<ObjectNode> named = byKindAndName.getOrDefault(kindAndName, List.of());
    List<ObjectNode> found =
        named.stream().filter(object -> namespaceOf(object).equals(namespace)).toList();
    if (found.isEmpty()) {
      found =
          named.stream()
              .filter(object -> namespace.isEmpty() || namespaceOf(object).isEmpty())
              .toList();
    }
    if (found.size() > 1) {
      throw new Refusal(
          Reason.InvalidInput,
          "the files hold "
              + kindAndName
              + " more than once; keep one, or give each object its namespace");
    }
    return found.stream().findFirst();
  }

  private static String keyOf(Target target) {
    return target.kind() + "/" + target.name();
  }

  static String namespaceOf(JsonNode object) {
    return object.path("metadata").path("namespace").asText("");
  }
}
