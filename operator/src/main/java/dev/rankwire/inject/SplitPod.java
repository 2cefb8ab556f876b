package dev.rankwire.inject;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.manifest.Json;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * A pod split into what its owner made and what the webhook added, from which edited copies are
 * made.
 */
public final class SplitPod {
  private final PodTemplate live;
  private final Additions present;
  private final PodTemplate own;

  public SplitPod(ObjectNode pod) {
    live = PodTemplate.ofPod(pod);
    JsonNode listed =
        Json.parse(live.annotations().getOrDefault(Names.VARIABLES, ""))
            .orElse(MissingNode.getInstance());
    Additions found =
        Additions.in(
            live, (container, env) -> addedVariables(Json.strings(listed.path(container)), env));
    // The wrap label, and the hook that goes with literal values, come from a workload's template.
    boolean hookFromTemplate =
        !found.annotations().containsKey(Names.SELECTED_BY)
            && (!hasProbe() || found.env().values().stream().allMatch(List::isEmpty));
    present = leavingOut(found, hookFromTemplate);
    own = edited(Additions.NONE);
  }

  /** Whether it comes from a template that 0.1.0 injected per pod. */
  public boolean hasProbe() {
    return live.initContainer(Names.PROBE_CONTAINER).isPresent();
  }

  /** The pod without what the webhook added, and without the probe and the wait of 0.1.0. */
  public PodTemplate own() {
    return own;
  }

  public Additions present() {
    return present;
  }

  /** The pod of a marked template, with the wrapper. Nothing is planned. */
  public ObjectNode wrapped(Settings settings, String image, boolean verifyOnly) {
    List<EngineContainer> engines =
        Containers.engines(own, settings.spec().namedContainers()).stream()
            .filter(Wrapping::canWrap)
            .toList();
    AdditionsBuilder additions = new AdditionsBuilder();
    if (!engines.isEmpty()) {
      Wrapping.requireRoom(own, engines);
      Wrapping.add(additions, own, engines, settings, image, verifyOnly);
    }
    return edited(additions.build()).json();
  }

  /** What a selector gives this pod. Refuses by throwing. */
  public Injection injection(Settings settings, WrapperSource wrapper) {
    return Injection.of(
        settings,
        own,
        Containers.engines(own, settings.spec().namedContainers()),
        wrapper,
        Injection.ConfigFiles.UNFILLED);
  }

  /** The pod with a selector's additions in place of any earlier ones. */
  public ObjectNode injected(String resource, Additions additions) {
    PodTemplate result = edited(additions);
    Map<String, List<String>> names = new TreeMap<>();
    additions
        .env()
        .forEach((container, env) -> names.put(container, env.stream().map(Json::name).toList()));
    TemplateEditor editor = new TemplateEditor(result, Set.of());
    editor.setMetadata("annotations", Names.SELECTED_BY, resource);
    editor.setMetadata("annotations", Names.VARIABLES, Json.write(names));
    return result.json();
  }

  private PodTemplate edited(Additions wanted) {
    PodTemplate copy = PodTemplate.ofPod(live.json().deepCopy());
    new TemplateEditor(copy, Set.of()).replace(present, wanted);
    return copy;
  }

  /** The first variable of each name, since a later one is another webhook's. */
  private static List<ObjectNode> addedVariables(List<String> listed, List<ObjectNode> env) {
    Set<String> names = new HashSet<>(listed);
    names.add(WrappedContainer.VARIABLE);
    if (Wrapping.hasAddedAddress(env)) {
      names.add(WrappedContainer.ADDRESS_VARIABLE);
    }
    for (ObjectNode variable : env) {
      String name = Json.name(variable);
      if (name.startsWith(Names.PROBED_VARIABLE_PREFIX)) {
        names.add(name);
        names.add(name.substring(Names.PROBED_VARIABLE_PREFIX.length()));
      }
    }
    return env.stream().filter(variable -> names.remove(Json.name(variable))).toList();
  }

  private static Additions leavingOut(Additions found, boolean hook) {
    Predicate<ObjectNode> kept = entry -> !hook || !Json.name(entry).equals(Names.HOOK_VOLUME);
    Map<String, List<ObjectNode>> mounts = new LinkedHashMap<>(found.mounts());
    mounts.replaceAll((container, list) -> list.stream().filter(kept).toList());
    Map<String, String> annotations = new LinkedHashMap<>(found.annotations());
    if (hook) {
      annotations.remove(Names.HOOK_SOURCE);
    }
    Map<String, String> labels = new LinkedHashMap<>(found.labels());
    labels.remove(Names.WRAP);
    return new Additions(
        found.env(),
        mounts,
        found.wrapped(),
        found.initContainers(),
        found.volumes().stream().filter(kept).toList(),
        labels,
        annotations);
  }
}
