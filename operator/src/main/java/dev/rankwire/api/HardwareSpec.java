package dev.rankwire.api;

import dev.rankwire.hardware.dump.Dumps;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The hardware fields that {@code spec.topology} and a NodeTopology have in common. */
public sealed interface HardwareSpec permits TopologySpec, NodeTopologySpec {
  int MAX_DUMP = Dumps.MAX_LENGTH;

  String GPUS =
      "The node's GPUs in nvidia-smi order, or as HIP numbers them: all with nics, or all with links.";
  String PRESET = "A bundled machine, such as dgx-h100.";
  String DUMP =
      "Pasted output of nvidia-smi topo -m, an NCCL or RCCL topology XML, hwloc XML, or a Mooncake topology JSON.";
  String VENDOR =
      "The GPU vendor. Inferred from the source or the container's GPU resource, else NVIDIA.";
  String ARCHITECTURE = "The GPU architecture, such as gfx942. It decides the warp size on AMD.";
  String NIC_DETAILS = "Facts about NICs that the source does not give. They win over the source.";
  String INCLUDE = "Names or globs of the compute fabric's NICs. Settles AmbiguousNics.";
  String EXCLUDE = "Names or globs of NICs that are never used.";

  String RAILS =
      "Routed when any NIC reaches any other; Isolated when a NIC reaches only those of its own rail.";
  String ONE_WIRING =
      "!has(self.gpus) || self.gpus.all(g, has(g.nics) && !has(g.links)) || self.gpus.all(g, has(g.links) && !has(g.nics))";

  @Nullable List<GpuSpec> gpus();

  @Nullable String preset();

  @Nullable String dump();

  @Nullable GpuVendor vendor();

  @Nullable String architecture();

  @Nullable List<NicDetail> nicDetails();

  @Nullable List<String> includeNics();

  @Nullable List<String> excludeNics();
}
