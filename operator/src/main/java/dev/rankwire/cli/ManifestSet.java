package dev.rankwire.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.cli.pods.Resource;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.YamlWriter;
import dev.rankwire.target.Claims;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Target;
import dev.rankwire.target.Workload;
import dev.rankwire.target.WorkloadInjection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Documents whose workloads are injected in place, and which can then be written out again. */
public final class ManifestSet {
  private final List<Document> documents;
  private final List<JsonNode> unedited;
  private final Manifests manifests;
  private final ConfigMapFiller configMaps;

  public ManifestSet(List<Document> documents) {
    this.documents = documents;
    unedited = documents.stream().<JsonNode>map(document -> document.tree().deepCopy()).toList();
    manifests = new Manifests(documents);
    configMaps = new ConfigMapFiller(manifests);
  }

  Manifests manifests() {
    return manifests;
  }

  public List<Resource> resources() {
    return manifests.resources();
  }

  public Map<String, NodeTopologySpec> nodeTopologies() {
    return manifests.nodeTopologies();
  }

  public Settings settings(Resource resource) {
    return manifests.settings(resource);
  }

  /**
   * Injects the workload of a resource with a {@code targetRef} and fills its ConfigMaps, unless it
   * is in Preview mode.
   */
  public Outcome run(Resource resource, WrapperSource wrapper) {
    Target target = resource.target().orElseThrow();
    Workload workload = manifests.workload(target).orElseThrow(() -> manifests.notFound(target));
    SplitWorkload split = new SplitWorkload(workload);
    Claims.requireWinner(
        resource.name(), manifests.claimants(workload), split.record().resource(), target);

    boolean apply = resource.spec().mode() == InferenceTopologySpec.Mode.Apply;
    Outcome outcome =
        WorkloadInjection.forManifest(
            settings(resource),
            split,
            wrapper,
            configMaps.in(workload.target().namespace(), apply));
    if (apply) {
      workload.json().setAll(outcome.edit().result().json());
    }
    return outcome;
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
