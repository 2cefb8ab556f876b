package dev.rankwire.target;

import dev.rankwire.api.TargetKind;
import dev.rankwire.api.TargetRef;

/** Names a workload. */
public record Target(String namespace, TargetKind kind, String name) {

  public static Target of(String namespace, TargetRef ref) {
    return new Target(namespace, ref.kind(), ref.name());
  }

  /** A key for indexes. */
  public String key() {
    return namespace + "/" + kind + "/" + name;
  }

  @Override
  public String toString() {
    return kind + " " + name;
  }
}
