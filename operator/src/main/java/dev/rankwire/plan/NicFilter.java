package dev.rankwire.plan;

import java.util.List;
import java.util.Set;

/**
 * What narrows a node's NICs before planning.
 *
 * @param include names or globs ({@code *} and {@code ?}) that make up the fabric; empty to infer
 *     it
 * @param exclude names or globs that are never used
 * @param inaccessible names of NICs that exist on the node but that the pod cannot open
 */
public record NicFilter(List<String> include, List<String> exclude, Set<String> inaccessible) {
  public static final NicFilter NONE = new NicFilter(List.of(), List.of(), Set.of());

  /** Whether the user's two lists leave this NIC in. */
  boolean allows(String nic) {
    return !Glob.anyMatches(exclude, nic) && (include.isEmpty() || Glob.anyMatches(include, nic));
  }

  /** The names in {@code exclude}, globs aside, that none of these NICs has. */
  public List<String> unknownExclusions(List<String> nics) {
    return exclude.stream()
        .filter(name -> !Glob.hasWildcard(name) && !nics.contains(name))
        .toList();
  }
}
