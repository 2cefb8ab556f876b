package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a container's launch and devices may do to the injection as a whole. */
record LaunchWarnings(EngineFacts facts) {

  /** {@code needsNetwork} says whether any library may be called on to use a NIC. */
  List<Finding> of(@Nullable PodPlan plan, boolean needsNetwork) {
    List<Finding> warnings = new ArrayList<>(facts.sizes().warnings());
    if (!needsNetwork) {
      return warnings;
    }
    if (facts.launch().clearsEnvironment()) {
      warnings.add(
          unverified(
              "The engine starts behind sudo or env -i, which may drop the injected variables. Write sudo -E, or env without -i."));
    }
    if (facts.settings().gpu().vendor() == Vendor.NVIDIA
        && facts
            .launch()
            .variable("CUDA_DEVICE_ORDER")
            .filter(order -> order.isKnown() && !order.is("PCI_BUS_ID"))
            .isPresent()) {
      warnings.add(
          unverified(
              "With this CUDA_DEVICE_ORDER, GPU ids may not follow nvidia-smi. Remove it, or write CUDA_DEVICE_ORDER=PCI_BUS_ID"));
    }
    if (!facts.hasRdmaAccess()) {
      warnings.add(
          new Finding(
              Reason.NoRdmaAccess,
              "Nothing in the pod spec is known to give the container an RDMA device, so its traffic between pods cannot use RDMA. Add your RDMA resource to its limits, such as rdma/ib: 1"));
    } else if (facts.lacksFabricAddress(plan)) {
      warnings.add(
          new Finding(
              Reason.NoFabricAddress,
              "The NICs are RoCE, and the pod has an address only on the pod network, so it has no GID and cannot connect over them; UCX keeps TCP. Write hostNetwork: true, or attach the fabric's network with k8s.v1.cni.cncf.io/networks"));
    }
    if (facts.hasVerbs(plan) && facts.rayWouldCopyWrongNames(plan) && !facts.hasOwnNics()) {
      warnings.add(EngineSetup.RAY_COPIES_NAMES);
    }
    return warnings;
  }

  /** Kubernetes passes a reference to a variable that is not set on to the engine, as it is. */
  List<Finding> ofDanglingReferences(List<Variable> injected) {
    String addMooncake = "Add Mooncake to libraries.";
    String addFbgemm = "Add FBGEMM to libraries, beside the others that you use.";
    Map<String, String> fixes = new LinkedHashMap<>();
    fixes.put("RANKWIRE_DEVICE_NAME", addMooncake);
    fixes.put(
        "RANKWIRE_GPU_DEVICES",
        facts.runs(Engine.SGLang)
            ? addMooncake
            : "Only SGLang takes that map. Refer to RANKWIRE_NICS.");
    fixes.put("RANKWIRE_WARP_SIZE", addFbgemm);
    fixes.put("RANKWIRE_ITEMS_PER_WARP", addFbgemm);
    injected.forEach(variable -> fixes.remove(variable.name()));
    return fixes.entrySet().stream()
        .filter(fix -> facts.launch().refersTo(fix.getKey()) && !facts.userSets(fix.getKey()))
        .map(
            fix ->
                unverified(
                    "The command refers to %s, which is not injected. %s"
                        .formatted(fix.getKey(), fix.getValue())))
        .toList();
  }

  /** About what a pod spec hides and the wrapper would see. */
  List<Finding> ofPodSpec() {
    return facts.container().envFrom()
        ? List.of(
            unverified(
                "Injected variables win over envFrom, which Rankwire cannot read. If a value such as NCCL_IB_HCA comes from there, repeat it under env; or use topology.discover, which sees it as the engine starts."))
        : List.of();
  }

  static Finding unverified(String message) {
    return new Finding(Reason.Unverified, message);
  }
}
