package dev.rankwire.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import org.jspecify.annotations.Nullable;

/** Ties a workload to the hardware that it runs on. */
@Group(Api.GROUP)
@Version(Api.VERSION)
@ShortNames("itopo")
@JsonClassDescription(
    "Gives every rank of an SGLang or vLLM workload the RDMA NICs nearest its GPU.")
public class InferenceTopology
    extends CustomResource<InferenceTopologySpec, InferenceTopologyStatus> implements Namespaced {
  private static final long serialVersionUID = 1L;

  public boolean hasSelector() {
    return getSpec().selector() != null;
  }

  /** The status's field of that name; null while there is no status. */
  public @Nullable String appliedSpec() {
    return getStatus() == null ? null : getStatus().appliedSpec();
  }
}
