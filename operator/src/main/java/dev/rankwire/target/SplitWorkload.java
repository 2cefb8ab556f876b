package dev.rankwire.target;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Digest;
import dev.rankwire.inject.Additions;
import dev.rankwire.inject.Containers;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.TemplateEditor;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A workload split into the user's part and Rankwire's, from which edited copies are made. */
public final class SplitWorkload {
  private final Workload live;
  private final InjectionRecord record;
  private final boolean rendered;
  private final Map<String, Additions> present = new LinkedHashMap<>();
  private final Workload restored;

  public SplitWorkload(Workload live) {
    this.live = live;
    record = InjectionRecord.of(live).orElse(InjectionRecord.NONE);
    Ownership ownership = new Ownership(live, record);
    rendered = ownership.rendered();
    live.templates()
        .forEach(template -> present.put(template.name(), ownership.additionsIn(template)));
    restored = edited(Map.of());
    setRevision(restored, Set.of(), "");
    annotate(restored, null, null);
  }

  /**
   * What the workload should hold.
   *
   * @param inputs the {@link InputsDigest}
   * @param files as in {@link InjectionRecord}
   * @param settings what the webhook is to give its pods; null when they need no webhook
   */
  public record Wanted(
      String resource,
      InjectionRecord.Writer writer,
      String inputs,
      int groupSize,
      Map<String, Additions> byTemplate,
      Map<String, String> files,
      @Nullable String settings) {}

  /**
   * The result of injecting.
   *
   * @param restartsPods whether a pod template changes
   * @param deferred whether the templates stay as they are, because only an upgrade would change
   *     them
   * @param changes one line for each entry that changes, or that would if it were not deferred
   */
  public record Edit(
      Workload result, boolean restartsPods, boolean deferred, List<String> changes) {}

  public Workload live() {
    return live;
  }

  /** The workload as the user wrote it. */
  public Workload restored() {
    return restored;
  }

  public InjectionRecord record() {
    return record;
  }

  public boolean isInjected() {
    return !record.equals(InjectionRecord.NONE);
  }

  /**
   * Whether the additions are part of the user's manifest, so that the operator must not edit them.
   */
  public boolean rendered() {
    return rendered;
  }

  /**
   * Whether a template still holds the init containers of 0.1.0, which the webhook takes out of
   * each pod.
   */
  public boolean hasProbe() {
    return initContainer(Names.PROBE_CONTAINER).isPresent();
  }

  Optional<String> installImage() {
    return initContainer(Names.INSTALL_CONTAINER)
        .map(container -> container.path("image").asText());
  }

  private Optional<ObjectNode> initContainer(String name) {
    return live.templates().stream()
        .flatMap(template -> template.initContainer(name).stream())
        .findFirst();
  }

  /** Whether nobody has changed or removed an addition since it was written. */
  public boolean isAsRecorded() {
    return Additions.digest(present).equals(record.output());
  }

  /** The workload with these additions in place of the present ones. */
  Edit inject(Wanted wanted) {
    Workload result = edited(wanted.byTemplate());
    Revision revision =
        earlierRevision()
            .filter(earlier -> earlier.groupSize() == wanted.groupSize() && sameSpec(result))
            .orElseGet(
                () -> new Revision(wanted.groupSize(), Additions.digest(wanted.byTemplate())));
    return finish(result, wanted, revision);
  }

  /** The same under a new revision, for pods whose wrapper would now choose other values. */
  Edit injectWithRestart(Wanted wanted) {
    String earlier = earlierRevision().map(Revision::toString).orElse("");
    return finish(
        edited(wanted.byTemplate()),
        wanted,
        new Revision(wanted.groupSize(), Digest.of(earlier + wanted.inputs())));
  }

  /** Leaves the templates alone, and brings only the workload's own annotations up to date. */
  Edit defer(Wanted wanted, List<String> changes) {
    Workload result = live.copy();
    // A rendered record is the user's, and a GitOps tool would put it back.
    InjectionRecord next =
        rendered
            ? record
            : new InjectionRecord(
                wanted.resource(),
                wanted.writer(),
                wanted.inputs(),
                record.output(),
                record.revision(),
                record.env(),
                record.files(),
                record.empty(),
                shapeOf(record.env()),
                record.outgrown());
    boolean wrapsPods =
        hasProbe()
            || present.values().stream()
                .anyMatch(additions -> additions.labels().containsKey(Names.WRAP));
    annotate(
        result,
        next,
        wrapsPods
            ? Optional.ofNullable(wanted.settings())
                .or(() -> live.annotation(Names.SETTINGS))
                .orElse(null)
            : null);
    return new Edit(result, false, true, changes);
  }

  private Edit finish(Workload result, Wanted wanted, Revision revision) {
    if (wanted.byTemplate().isEmpty()) {
      return new Edit(restored, !sameSpec(restored), false, changesTo(wanted));
    }
    setRevision(result, wanted.byTemplate().keySet(), revision.toString());
    Set<String> empty =
        restored.templates().stream()
            .flatMap(TemplateEditor::emptyFields)
            .collect(Collectors.toSet());
    boolean marked =
        wanted.byTemplate().values().stream()
            .anyMatch(additions -> additions.labels().containsKey(Names.WRAP));
    Map<String, Map<String, String>> variables = variableDigests(wanted);
    annotate(
        result,
        new InjectionRecord(
            wanted.resource(),
            wanted.writer(),
            wanted.inputs(),
            Additions.digest(wanted.byTemplate()),
            revision.toString(),
            variables,
            wanted.files(),
            empty,
            shapeOf(variables),
            wanted.writer() == InjectionRecord.Writer.RENDER ? "" : outgrownOnceAt(revision)),
        marked ? wanted.settings() : null);
    return new Edit(result, !sameSpec(result), false, changesTo(wanted));
  }

  /**
   * Whether the user has changed the GPUs or sizes that the variables in the template were made
   * for.
   */
  public boolean hasOutgrownItsValues() {
    return !rendered && !hasProbe() && shapeOf(record.env()).differsFrom(record.shape());
  }

  /**
   * For when no values can be made for the new shape. It stays marked, so that its groups are still
   * finished.
   */
  public Workload withoutValues() {
    Workload result = edited(Map.of());
    Revision revision =
        new Revision(
            earlierRevision().map(Revision::groupSize).orElse(1), Additions.digest(Map.of()));
    setRevision(
        result,
        live.templates().stream()
            .filter(template -> template.labels().containsKey(Names.REVISION))
            .map(PodTemplate::name)
            .collect(Collectors.toSet()),
        revision.toString());
    annotate(
        result,
        new InjectionRecord(
            record.resource(),
            InjectionRecord.Writer.OPERATOR,
            "",
            revision.digest(),
            revision.toString(),
            Map.of(),
            Map.of(),
            record.empty(),
            EngineShape.UNKNOWN,
            record.revision()),
        null);
    return result;
  }

  /**
   * Whether a pod was created with the template's present shape and the variables of an earlier
   * one.
   */
  public boolean hasOutgrownValues(ObjectNode pod) {
    if (Revision.of(pod.path("metadata"))
        .filter(revision -> revision.toString().equals(record.outgrown()))
        .isEmpty()) {
      return false;
    }
    String shape = EngineShape.of(Containers.withGpus(PodTemplate.ofPod(pod))).read();
    return restored.templates().stream()
        .anyMatch(template -> EngineShape.of(Containers.withGpus(template)).read().equals(shape));
  }

  private EngineShape shapeOf(Map<String, Map<String, String>> variables) {
    return EngineShape.of(restored, variables.keySet());
  }

  private String outgrownOnceAt(Revision next) {
    String outgrown = hasOutgrownItsValues() ? record.revision() : record.outgrown();
    return outgrown.equals(next.toString()) ? "" : outgrown;
  }

  private Optional<Revision> earlierRevision() {
    return live.revision().or(() -> Revision.parse(record.revision()));
  }

  private List<String> changesTo(Wanted wanted) {
    List<String> changes = new ArrayList<>();
    present.forEach(
        (template, additions) ->
            additions
                .changesTo(wanted.byTemplate().getOrDefault(template, Additions.NONE))
                .forEach(
                    line ->
                        changes.add(
                            present.size() > 1
                                ? line.substring(0, 2) + template + ", " + line.substring(2)
                                : line)));
    return changes;
  }

  private boolean sameSpec(Workload other) {
    return other.json().path("spec").equals(live.json().path("spec"));
  }

  private Workload edited(Map<String, Additions> wanted) {
    Workload copy = live.copy();
    for (PodTemplate template : copy.templates()) {
      new TemplateEditor(template, record.empty())
          .replace(
              present.getOrDefault(template.name(), Additions.NONE),
              wanted.getOrDefault(template.name(), Additions.NONE));
    }
    return copy;
  }

  private void setRevision(Workload workload, Set<String> templates, String revision) {
    for (PodTemplate template : workload.templates()) {
      new TemplateEditor(template, record.empty())
          .setMetadata(
              "labels", Names.REVISION, templates.contains(template.name()) ? revision : null);
    }
  }

  /** A null takes that annotation out. */
  private static void annotate(
      Workload workload, @Nullable InjectionRecord record, @Nullable String settings) {
    TemplateEditor editor = new TemplateEditor(PodTemplate.ofPod(workload.json()), Set.of());
    editor.setMetadata("annotations", Names.RECORD, record == null ? null : record.encode());
    editor.setMetadata("annotations", Names.SETTINGS, settings);
  }

  private static Map<String, Map<String, String>> variableDigests(Wanted wanted) {
    Map<String, Map<String, String>> digests = new HashMap<>();
    wanted
        .byTemplate()
        .forEach(
            (template, additions) ->
                additions
                    .env()
                    .forEach(
                        (container, variables) ->
                            digests.put(
                                InjectionRecord.containerKey(template, container),
                                variables.stream()
                                    .collect(
                                        Collectors.toMap(Json::name, InjectionRecord::digestOf)))));
    return digests;
  }
}
