package dev.rankwire.cli.check;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Count;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.cli.pods.FoundPod;
import dev.rankwire.cli.pods.FoundPods;
import dev.rankwire.cli.pods.Resource;
import dev.rankwire.hardware.Pasted;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.target.PodState;
import dev.rankwire.target.Workload;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Surveys manifests. A file that cannot be read is named, and hides no other. */
public final class FileSurvey {
  private final List<Found> found = new ArrayList<>();
  private final Map<String, List<Resource>> resourcesByFile = new LinkedHashMap<>();
  private final Map<String, NodeTopologySpec> nodeTopologies = new TreeMap<>();
  private final List<Finding> unread = new ArrayList<>();
  private final List<String> templates = new ArrayList<>();

  /** The pods of one object. */
  private record Found(String file, Optional<Workload> workload, List<FoundPod> pods) {}

  /**
   * Takes in one file.
   *
   * @param inFolder whether it was only found in a folder, where Helm templates and other YAML are
   *     to be expected
   */
  public void read(String file, boolean inFolder, Supplier<String> contents) {
    String text = "";
    try {
      text = contents.get();
      List<Document> documents = Document.readAll(file, Pasted.clean(text));
      if (documents.isEmpty() && !inFolder) {
        // As when the command before it in a pipe has failed.
        throw new Refusal(Reason.InvalidInput, file + " is empty");
      }
      for (Document document : documents) {
        if (!inFolder || document.tree().has("kind")) {
          document.objects().forEach(object -> add(file, document, object));
        }
      }
    } catch (Refusal refusal) {
      if (inFolder && text.contains("{{")) {
        templates.add(file);
      } else {
        unread.add(refusal.finding());
      }
    }
  }

  private void add(String file, Document document, ObjectNode object) {
    String kind = object.path("kind").asText();
    try {
      if (!Resources.isRankwires(object)) {
        List<FoundPod> pods = Refusal.about(document.origin(), () -> FoundPods.in(object));
        if (!kind.equals("Pod") || PodState.of(object).live()) {
          found.add(new Found(file, Workload.of(object), pods));
        }
      } else if (kind.equals(Resources.NODE_TOPOLOGY)) {
        nodeTopologies.put(
            Json.name(object.path("metadata")), Resources.nodeTopology(object, document));
      } else {
        Resource resource = Resource.read(object, document);
        resourcesByFile.computeIfAbsent(file, unused -> new ArrayList<>()).add(resource);
      }
    } catch (Refusal refusal) {
      unread.add(refusal.finding());
    }
  }

  public Survey finish(@Nullable Hardware given, WrapperSource wrapper) {
    Survey survey = new Survey(requireNonNullElse(given, Hardware.NONE), nodeTopologies, wrapper);
    unread.forEach(survey::addUnread);
    if (!templates.isEmpty()) {
      survey.addNote(
          "Left out "
              + Count.of(templates.size(), "unrendered template")
              + ", such as "
              + templates.get(0)
              + ". To check a chart: helm template CHART | rankwire check -f -");
    }
    List<Resource> reaching = reachingOtherFiles();
    for (Found object : found) {
      for (FoundPod pod : object.pods()) {
        Optional<Resource> resource =
            Resource.inForce(resourcesByFile.getOrDefault(object.file(), List.of()), pod)
                .or(() -> Resource.inForce(reaching, pod));
        boolean targeted = resource.flatMap(Resource::target).isPresent();
        try {
          survey.add(
              pod,
              resource,
              survey.hardware().forPod(pod),
              object.file(),
              verdict -> targeted ? withGroups(object, pod, verdict) : verdict);
        } catch (Refusal refusal) {
          survey.addUnread(refusal.finding().about(object.file() + ": " + pod));
        }
      }
    }
    return survey;
  }

  /**
   * A folder may hold several variants of a workload, each in a file with its own resource. So a
   * {@code targetRef} reaches into other files only if its own does not hold the workload.
   */
  private List<Resource> reachingOtherFiles() {
    Set<Resource> settled = new HashSet<>();
    for (Found object : found) {
      resourcesByFile.getOrDefault(object.file(), List.of()).stream()
          .filter(resource -> resource.target().isPresent())
          .filter(resource -> object.pods().stream().anyMatch(resource::covers))
          .forEach(settled::add);
    }
    return resourcesByFile.values().stream()
        .flatMap(List::stream)
        .filter(resource -> !settled.contains(resource))
        .toList();
  }

  /** Adds what the operator says of how a workload holds and rolls its groups of pods. */
  private static Verdict withGroups(Found object, FoundPod pod, Verdict verdict) {
    if (object.workload().isEmpty() || verdict.groupSize().isEmpty()) {
      return verdict;
    }
    Workload workload = object.workload().get();
    Set<String> withEngines =
        object.pods().stream()
            .filter(each -> !each.gpuEngines().isEmpty() || each.equals(pod))
            .map(each -> each.template().name())
            .collect(Collectors.toSet());
    int size = verdict.groupSize().getAsInt();
    try {
      workload.requireUnmanaged();
      List<Finding> warnings = workload.adapter().checkGroups(workload, withEngines, size);
      workload.adapter().checkRollout(workload, size);
      return verdict.plus(List.of(), warnings);
    } catch (Refusal refusal) {
      return verdict.plus(List.of(refusal.finding()), List.of());
    }
  }
}
