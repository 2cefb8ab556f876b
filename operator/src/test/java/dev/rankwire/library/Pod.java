package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Refusal;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.GpuTraits;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.launch.Declared;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.EngineContainer.UserVariable;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.Parallelism;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A container and its settings, on a node where GPU n has the NIC ibn and NUMA node n / 4. */
final class Pod {
  static final String HICACHE = "--enable-hierarchical-cache --hicache-storage-backend mooncake";

  Parallelism sizes;
  Vendor vendor = Vendor.NVIDIA;
  Set<Library> libraries = EnumSet.of(Library.Mooncake, Library.UCC, Library.UCX, Library.NCCL);
  Integer gidIndex;
  Integer trafficClass;
  String tcpInterface;
  NicScope nicScope = NicScope.GPU;
  boolean vllmAllReduce;
  List<String> transports = List.of();
  Map<String, String> tune = Map.of();
  boolean sharp;
  PerRankEnv perRankEnv = PerRankEnv.Pod;
  boolean envFrom;
  boolean rdmaAccess = true;
  List<String> mounts = List.of();
  LinkLayer linkLayer = LinkLayer.InfiniBand;
  int port = 1;
  boolean pci = true;
  private final String script;
  private final List<UserVariable> env = new ArrayList<>();

  Pod(Engine engine, int tp, String script) {
    this.sizes = new Parallelism(engine, tp, 1, 1, 1, false);
    this.script = script;
  }

  static Pod sglang(int tp, String flags) {
    return new Pod(Engine.SGLang, tp, "python3 -m sglang.launch_server --tp " + tp + " " + flags);
  }

  static Pod vllm(int tp, String flags) {
    return new Pod(Engine.vLLM, tp, "vllm serve model -tp " + tp + " " + flags);
  }

  Pod with(Consumer<Pod> change) {
    change.accept(this);
    return this;
  }

  Pod data(int dp, boolean attention) {
    sizes = new Parallelism(sizes.engine(), sizes.tensor(), 1, dp, 1, attention);
    return this;
  }

  Pod env(String name, String value) {
    env.add(new UserVariable(name, value));
    return this;
  }

  EngineSetup setup() {
    return EngineSetup.of(
        new LibrarySettings(
            new Declared(
                sizes.engine(),
                sizes.tensor(),
                sizes.pipeline(),
                sizes.data(),
                sizes.context(),
                sizes.dataParallelAttention(),
                null),
            GpuTraits.of(vendor, null),
            libraries,
            null,
            gidIndex,
            trafficClass,
            tcpInterface,
            nicScope,
            vllmAllReduce,
            transports,
            tune,
            sharp,
            perRankEnv),
        new EngineContainer(
            "engine",
            "",
            List.of("bash", "-c"),
            List.of(script),
            env,
            envFrom,
            new EngineContainer.Devices(null, false, false, rdmaAccess, false),
            mounts));
  }

  PodPlan plan() {
    List<GpuPlan> gpus = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      Nic nic =
          new Nic("ib" + i, port, linkLayer, null, new PciAddress(0, 0x20 + i, 0, 0), null, false);
      Gpu gpu =
          new Gpu(
              pci ? new PciAddress(0, 0x10 + i, 0, 0) : null,
              i / 4,
              new Gpu.Pinned(List.of(nic.name())));
      gpus.add(new GpuPlan(i, gpu, List.of(nic), null));
    }
    Machine machine =
        new Machine(gpus.stream().map(GpuPlan::gpu).toList(), Nics.of(gpus), vendor, null);
    EngineSetup setup = setup();
    return new PodPlan(
        new NodePlan(machine, gpus, List.of(), List.of()),
        setup.visibleDevices().map(ids -> ids.stream().map(gpus::get).toList()).orElse(gpus),
        setup.layout(8));
  }

  /** The injected variables, with single quotes for double ones. */
  Map<String, String> injected() {
    PodPlan plan = plan();
    Map<String, String> values = new LinkedHashMap<>();
    for (Variable variable : setup().variables()) {
      if (variable instanceof Variable.Planned planned) {
        planned
            .value()
            .apply(plan)
            .ifPresent(value -> values.put(variable.name(), value.replace('"', '\'')));
      } else if (variable instanceof Variable.Literal literal) {
        values.put(variable.name(), literal.value());
      } else {
        values.put(variable.name(), ((Variable.PodField) variable).fieldPath());
      }
    }
    return values;
  }

  LibraryState state(Library library) {
    return setup().libraries(plan()).get(library);
  }

  /** The reasons of its problems, unfilled files and warnings, or "fine". */
  String verdict() {
    EngineSetup setup;
    PodPlan plan;
    try {
      setup = setup();
      plan = plan();
      injected();
    } catch (Refusal refusal) {
      return "refused " + refusal.reason();
    }
    String reasons =
        Stream.of(
                setup.problems(),
                setup.configFiles().stream().map(ConfigFile::unfilled).toList(),
                setup.warnings(plan))
            .flatMap(List::stream)
            .map(finding -> finding.reason().name())
            .distinct()
            .collect(joining(" "));
    return reasons.isEmpty() ? "fine" : reasons;
  }
}
