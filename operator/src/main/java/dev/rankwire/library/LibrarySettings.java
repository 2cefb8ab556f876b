package dev.rankwire.library;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.launch.Declared;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.Parallelism;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the resource asks for, with defaults filled in. A null or an empty list leaves the choice to
 * the library or to {@code gpu}.
 *
 * @param uccTune a UCC tuning string for each transport name
 */
public record LibrarySettings(
    Declared declared,
    GpuTraits gpu,
    @Nullable Set<Library> namedLibraries,
    @Nullable Rails rails,
    @Nullable Integer gidIndex,
    @Nullable Integer trafficClass,
    @Nullable String tcpInterface,
    NicScope nicScope,
    boolean vllmAllReduce,
    List<String> uccTransports,
    Map<String, String> uccTune,
    boolean uccSharp,
    PerRankEnv perRankEnv) {
  Parallelism parallelism() {
    return new Parallelism(
        requireNonNullElse(declared.engine(), Engine.SGLang),
        requireNonNullElse(declared.tensor(), 1),
        requireNonNullElse(declared.pipeline(), 1),
        requireNonNullElse(declared.data(), 1),
        requireNonNullElse(declared.context(), 1),
        requireNonNullElse(declared.dataParallelAttention(), false));
  }

  Set<Library> libraries() {
    return requireNonNullElse(
        namedLibraries, Set.of(Library.Mooncake, Library.UCC, Library.UCX, Library.NCCL));
  }
}
