package dev.rankwire.kube;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.topology.NodeFacts;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Version;

/** A cached node. */
@Group("")
@Version("v1")
@Kind("Node")
@SuppressWarnings("serial")
public final class SlimNode extends Slim {
  private final NodeFacts facts;

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public SlimNode(ObjectNode json) {
    super(json);
    facts = NodeFacts.of(json);
  }

  public NodeFacts facts() {
    return facts;
  }
}
