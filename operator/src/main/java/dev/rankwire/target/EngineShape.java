package dev.rankwire.target;

import dev.rankwire.Digest;
import dev.rankwire.inject.Containers;
import dev.rankwire.launch.Declared;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Sizes;
import dev.rankwire.manifest.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The GPUs, engines and sizes that literal values were made for, as two digests.
 *
 * @param written of the containers' own words. It keeps a newer build, which may read the same
 *     words differently, from passing for an edit
 * @param read of what they mean
 */
public record EngineShape(String written, String read) {
  static final EngineShape UNKNOWN = new EngineShape("", "");

  /** Of the containers that {@code keys} name, as {@link InjectionRecord#containerKey} does. */
  static EngineShape of(Workload own, Set<String> keys) {
    return keys.isEmpty()
        ? UNKNOWN
        : of(
            own.templates().stream()
                .flatMap(
                    template ->
                        Containers.all(template).stream()
                            .filter(
                                container ->
                                    keys.contains(
                                        InjectionRecord.containerKey(
                                            template.name(), container.name()))))
                .toList());
  }

  static EngineShape of(List<EngineContainer> containers) {
    List<Object> written = new ArrayList<>();
    List<String> read = new ArrayList<>();
    for (EngineContainer container : containers) {
      EngineContainer.GpuRequest gpus = container.devices().gpus();
      String count = gpus == null ? "" : gpus.count() + " " + gpus.vendor();
      Sizes sizes = Sizes.of(container, Declared.NOTHING);
      written.add(List.of(count, container.words(), container.env()));
      read.add(count + " " + sizes.engineName().orElse("") + " " + sizes);
    }
    return new EngineShape(Digest.of(Json.write(written)), Digest.of(Json.write(read)));
  }

  boolean differsFrom(EngineShape other) {
    return !equals(UNKNOWN)
        && !other.equals(UNKNOWN)
        && !written.equals(other.written)
        && !read.equals(other.read);
  }
}
