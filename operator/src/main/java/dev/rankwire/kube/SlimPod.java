package dev.rankwire.kube;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.target.PodState;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Version;

/** A cached pod. */
@Group("")
@Version("v1")
@Kind("Pod")
@SuppressWarnings("serial")
public final class SlimPod extends Slim implements Namespaced {
  private final PodState state;

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public SlimPod(ObjectNode json) {
    super(json);
    state = PodState.of(json);
  }

  public PodState state() {
    return state;
  }
}
