package dev.rankwire.library;

import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.launch.Declared;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the resource asks for, with defaults filled in. A null or an empty list leaves the choice to
 * the library or to {@code gpu}.
 *
 * @param oneKindOfNode whether it declares a single topology, so that all pods' NICs have the same
 *     names
 * @param uccTune a UCC tuning string for each transport name
 */
public record LibrarySettings(
    Declared declared,
    GpuTraits gpu,
    @Nullable Set<Library> namedLibraries,
    boolean oneKindOfNode,
    @Nullable Rails rails,
    @Nullable Integer gidIndex,
    @Nullable Integer trafficClass,
    @Nullable String tcpInterface,
    NicScope nicScope,
    boolean vllmAllReduce,
    List<String> uccTransports,
    Map<String, String> uccTune,
    boolean uccSharp,
    PerRankEnv perRankEnv) {}
