package dev.rankwire.admission;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.SplitPod;
import dev.rankwire.inject.TemplateEditor;
import dev.rankwire.inject.WrapperSource;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the webhook does to a pod. Doing it twice gives the same pod. It refuses by throwing {@link
 * Refusal}.
 *
 * @param image what the install container runs; empty when there is none
 * @param operator the value of {@link Names#OPERATOR}
 */
record PodMutation(String image, String operator) {
  /** The patch is a diff, whose memory grows with the square of a list's length. */
  static final int MAX_LIST = 1000;

  /** Where the settings for a pod come from. */
  interface Sources {
    /** Refuses when there are none. */
    Settings ofWorkload();

    Optional<Settings> ofSelector();
  }

  Mutation apply(ObjectNode pod, Sources sources) {
    requireShortLists(pod.path("spec"));
    PodTemplate view = PodTemplate.ofPod(pod);
    Map<String, String> labels = view.labels();
    String wrap = labels.get(Names.WRAP);
    if (Names.WRAP_RENDERED.equals(wrap)) {
      return Mutation.to(reporting(pod.deepCopy()));
    }
    SplitPod split = new SplitPod(pod);
    if (wrap != null) {
      return wrapped(split, sources.ofWorkload(), wrap.equals(Names.WRAP_TO_VERIFY));
    }
    if (labels.containsKey(Names.REVISION) && split.hasProbe()) {
      return upgraded(
          split, sources.ofWorkload(), view.initContainer(Names.WAIT_CONTAINER).isEmpty());
    }
    if (!Selection.isSelectable(labels) || Containers.withGpus(split.own()).isEmpty()) {
      return Mutation.to(pod);
    }
    return sources
        .ofSelector()
        .map(settings -> selected(split, settings))
        .orElseGet(() -> Mutation.to(pod));
  }

  private static void requireShortLists(JsonNode node) {
    if (node.isArray() && node.size() > MAX_LIST) {
      throw new Refusal(
          Reason.InputTooLarge,
          "a list in its spec has " + node.size() + " entries, and the limit is " + MAX_LIST);
    }
    node.forEach(PodMutation::requireShortLists);
  }

  private Mutation wrapped(SplitPod pod, Settings settings, boolean verifyOnly) {
    if (image.isEmpty()) {
      throw new Refusal(
          Reason.AdmissionUnavailable, "it needs the wrapper, and " + Admission.NO_IMAGE);
    }
    ObjectNode result = pod.wrapped(settings, image, verifyOnly);
    if (!verifyOnly && !isWrapped(result)) {
      throw new Refusal(
          Reason.NoCommand,
          "no engine container has a command for the wrapper to start; write the image's entrypoint in the pod spec");
    }
    return Mutation.to(reporting(result));
  }

  /** The probe of 0.1.0 needed no command. An engine that has none now gets literal values. */
  private Mutation upgraded(SplitPod pod, Settings settings, boolean verifyOnly) {
    if (verifyOnly
        || Containers.engines(pod.own(), settings.spec().namedContainers()).stream()
            .noneMatch(engine -> engine.command().isEmpty())) {
      return wrapped(pod, settings, verifyOnly);
    }
    Injection injection = pod.injection(settings, wrapper());
    ObjectNode result = pod.injected(settings.name(), injection.additions());
    editorOf(result).setMetadata("annotations", Names.SELECTED_BY, null);
    return new Mutation(reporting(result), injection.problems());
  }

  /** The settings are in force already, so a command that contradicts them is followed. */
  private Mutation selected(SplitPod pod, Settings settings) {
    Injection injection =
        Refusal.about(
            "InferenceTopology " + settings.name(), () -> pod.injection(settings, wrapper()));
    return new Mutation(
        reporting(pod.injected(settings.name(), injection.additions())),
        Stream.concat(injection.mismatches().stream(), injection.problems().stream()).toList());
  }

  private WrapperSource wrapper() {
    return image.isEmpty()
        ? new WrapperSource.None(Admission.NO_IMAGE)
        : new WrapperSource.Pod(image);
  }

  /** Tells a wrapper where to report. A copy of a pod, as from a backup, loses its old reports. */
  private ObjectNode reporting(ObjectNode pod) {
    if (isWrapped(pod)) {
      TemplateEditor editor = editorOf(pod);
      editor.setMetadata("annotations", Names.OPERATOR, operator);
      PodTemplate.ofPod(pod).annotations().keySet().stream()
          .filter(key -> key.startsWith(Names.REPORT_PREFIX) || key.equals(Names.NODE_TOPOLOGY))
          .forEach(key -> editor.setMetadata("annotations", key, null));
    }
    return pod;
  }

  private static boolean isWrapped(ObjectNode pod) {
    return PodTemplate.ofPod(pod).initContainer(Names.INSTALL_CONTAINER).isPresent();
  }

  private static TemplateEditor editorOf(ObjectNode pod) {
    return new TemplateEditor(PodTemplate.ofPod(pod), Set.of());
  }
}
