package dev.rankwire.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.api.TargetKind;
import dev.rankwire.inject.MountedFiles;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.library.ConfigFile;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.manifest.YamlWriter;
import dev.rankwire.plan.PodPlan;
import dev.rankwire.target.Claims;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import dev.rankwire.target.WorkloadInjection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A set of manifests, run through the pipeline offline. Running a resource edits them in place. */
public final class ManifestSet {
  private final List<Document> documents;
  private final List<JsonNode> unedited;
  private final List<Resource> resources = new ArrayList<>();
  private final Map<String, NodeTopologySpec> nodeTopologies = new LinkedHashMap<>();
  private final Map<String, List<ObjectNode>> byKindAndName = new HashMap<>();
  private final Map<String, List<Resource>> byTarget = new HashMap<>();
  private final Map<String, String> filledKeys = new HashMap<>();
  private final Set<String> resourceKeys = new HashSet<>();
  private boolean hasWorkloads;

  /** An InferenceTopology among the files. {@code namespace} is empty when it gives none. */
  public record Resource(
      String name, String namespace, String created, InferenceTopologySpec spec) {
    /** Empty for a resource with a selector. */
    Optional<Target> target() {
      return Optional.ofNullable(spec.targetRef()).map(ref -> Target.of(namespace, ref));
    }
  }

  public ManifestSet(List<Document> documents) {
    this.documents = documents;
    unedited = documents.stream().<JsonNode>map(document -> document.tree().deepCopy()).toList();
    for (Document document : documents) {
      document.objects().forEach(object -> add(object, document));
    }
  }

  private void add(ObjectNode object, Document document) {
    String kind = object.path("kind").asText();
    JsonNode metadata = object.path("metadata");
    String name = Json.name(metadata);
    if (!Resources.isOurs(object)) {
      boolean workload = Workload.of(object).isPresent();
      // One of a kind that we cannot edit counts, or its resource would be planned as if alone.
      hasWorkloads |= workload || object.path("spec").findPath("containers").isArray();
      if (workload || kind.equals("ConfigMap")) {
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
      Resource resource =
          new Resource(
              name,
              namespaceOf(object),
              metadata.path("creationTimestamp").asText(""),
              Resources.inferenceTopology(object, document));
      if (!resourceKeys.add(resource.namespace() + "/" + name)) {
        throw new Refusal(
            Reason.InvalidInput,
            document.origin() + ": the files hold InferenceTopology " + name + " twice");
      }
      resource
          .target()
          .ifPresent(
              target ->
                  byTarget
                      .computeIfAbsent(
                          target.kind() + "/" + target.name(), unused -> new ArrayList<>())
                      .add(resource));
      resources.add(resource);
    }
  }

  public List<Resource> resources() {
    return resources;
  }

  public Map<String, NodeTopologySpec> nodeTopologies() {
    return nodeTopologies;
  }

  public boolean hasWorkloads() {
    return hasWorkloads;
  }

  public Settings settings(Resource resource) {
    return Settings.resolve(
        resource.name(), resource.spec(), name -> Optional.ofNullable(nodeTopologies.get(name)));
  }

  /** Injects the resource's workload and fills its ConfigMaps, unless it is in Preview mode. */
  public Outcome run(Resource resource, WrapperSource wrapper) {
    Target target = resource.target().orElseThrow();
    String key = target.kind() + "/" + target.name();
    ObjectNode object = find(key, target.namespace()).orElseThrow(() -> notFound(target));
    SplitWorkload split = new SplitWorkload(new Workload(target.kind(), object));
    List<Claims.Claimant> claimants =
        byTarget.getOrDefault(key, List.of()).stream()
            .filter(rival -> find(key, rival.namespace()).filter(object::equals).isPresent())
            .map(rival -> new Claims.Claimant(rival.name(), rival.created()))
            .toList();
    Claims.requireWinner(resource.name(), claimants, split.record().resource(), target);

    boolean apply = resource.spec().mode() == InferenceTopologySpec.Mode.Apply;
    Outcome outcome =
        WorkloadInjection.forManifest(
            settings(resource),
            split,
            wrapper,
            (pod, container, file, plan) ->
                fill(
                    split.live(),
                    MountedFiles.sourcesOf(pod, container.name(), file.path()),
                    file,
                    plan,
                    apply));
    if (apply) {
      object.setAll(outcome.edit().result().json());
    }
    return outcome;
  }

  private Refusal notFound(Target target) {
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

  private boolean fill(
      Workload workload,
      List<MountedFiles.Source> sources,
      ConfigFile file,
      PodPlan plan,
      boolean apply) {
    for (MountedFiles.Source source : sources) {
      Optional<ObjectNode> configMap =
          find("ConfigMap/" + source.configMap(), workload.target().namespace());
      if (configMap.isPresent()
          && configMap.get().path("data") instanceof ObjectNode data
          && data.path(source.key()).isTextual()) {
        String contents = file.fill(data.get(source.key()).asText(), plan);
        if (!contents.equals(
            filledKeys.computeIfAbsent(
                namespaceOf(configMap.get()) + "/" + source, unused -> contents))) {
          throw new Refusal(
              Reason.DeviceNameShadowed,
              "ConfigMap "
                  + source.configMap()
                  + " is mounted by engines that need different values of device_name; give each its own");
        }
        if (apply) {
          data.put(source.key(), contents);
        }
        return true;
      }
    }
    return false;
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

  private static String namespaceOf(JsonNode object) {
    return object.path("metadata").path("namespace").asText("");
  }

  /** The documents as they now stand. One that was not edited keeps its text, comments and all. */
  public String toYaml() {
    List<String> texts = new ArrayList<>();
    for (int i = 0; i < documents.size(); i++) {
      Document document = documents.get(i);
      if (document.tree().equals(unedited.get(i))) {
        texts.add(document.text());
      } else {
        String heading =
            document
                .text()
                .lines()
                .takeWhile(line -> line.startsWith("#"))
                .map(line -> line + "\n")
                .collect(joining());
        texts.add(heading + YamlWriter.write(document.tree()));
      }
    }
    return texts.stream().map(text -> "---\n" + text).collect(joining());
  }
}
