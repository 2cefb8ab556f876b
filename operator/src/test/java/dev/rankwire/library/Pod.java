package dev.rankwire.library;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Finding;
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
import dev.rankwire.plan.GpuPlan;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A container and its settings, on a node where GPU n has the NIC ibn and NUMA node n / 4, and ib10
 * is for storage.
 */
final class Pod {
  static final String HICACHE = "--enable-hierarchical-cache --hicache-storage-backend mooncake";

  static final String ALL_NICS = "ib0,ib1,ib2,ib3,ib4,ib5,ib6,ib7";

  Declared declared = Declared.NOTHING;
  String image = "";
  List<Integer> own = List.of(0, 1, 2, 3, 4, 5, 6, 7);
  EngineContainer.Observed observed;
  boolean oneKindOfNode = true;
  Rails rails;
  Vendor vendor = Vendor.NVIDIA;
  Set<Library> libraries;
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
  int gpusPerNic = 1;
  int port = 1;
  boolean pci = true;
  private final String script;
  private final List<UserVariable> env = new ArrayList<>();

  Pod(String script) {
    this.script = script;
  }

  static Pod sglang(int tp, String flags) {
    return new Pod("python3 -m sglang.launch_server --tp " + tp + " " + flags);
  }

  static Pod vllm(int tp, String flags) {
    return new Pod("vllm serve model -tp " + tp + " " + flags);
  }

  Pod with(Consumer<Pod> change) {
    change.accept(this);
    return this;
  }

  Pod rails(Rails stated) {
    rails = stated;
    return this;
  }

  /** As the wrapper sees it. */
  Pod running() {
    observed = new EngineContainer.Observed(Map.of(), null, false);
    return this;
  }

  /** {@code variables} is null, or NAME=VALUE entries with spaces between them. */
  Pod env(String variables) {
    Stream.ofNullable(variables)
        .flatMap(all -> Stream.of(all.split(" ")))
        .map(entry -> entry.split("=", 2))
        .forEach(sides -> env(sides[0], sides[1]));
    return this;
  }

  Pod env(String name, String value) {
    env.add(new UserVariable(name, value));
    return this;
  }

  EngineLayout layOut() {
    EngineContainer container =
        new EngineContainer(
            "engine",
            image,
            List.of("bash", "-c"),
            List.of(script),
            env,
            envFrom,
            new EngineContainer.Devices(
                new EngineContainer.GpuRequest(vendor, own.size()),
                false,
                false,
                rdmaAccess,
                false),
            mounts);
    return EngineLayout.of(
        new LibrarySettings(
            declared,
            GpuTraits.of(vendor, null),
            libraries,
            oneKindOfNode,
            rails,
            gidIndex,
            trafficClass,
            tcpInterface,
            nicScope,
            vllmAllReduce,
            transports,
            tune,
            sharp,
            perRankEnv),
        observed == null ? container : container.running(observed),
        List.of(node().machine()));
  }

  EngineSetup setup() {
    return layOut().setup();
  }

  PodPlan plan() {
    return layOut().on(node(), own);
  }

  private NodePlan node() {
    List<GpuPlan> gpus = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      int n = i / gpusPerNic;
      Nic nic =
          new Nic("ib" + n, port, linkLayer, null, new PciAddress(0, 0x20 + n, 0, 0), null, false);
      Gpu gpu =
          new Gpu(
              pci ? new PciAddress(0, 0x10 + i, 0, 0) : null,
              i / 4,
              new Gpu.Pinned(List.of(nic.name())));
      gpus.add(new GpuPlan(i, gpu, List.of(nic), null));
    }
    Nic storage = Nic.named("ib10");
    List<Nic> nics = Stream.concat(Nics.of(gpus).stream(), Stream.of(storage)).toList();
    Machine machine = new Machine(gpus.stream().map(GpuPlan::gpu).toList(), nics, vendor, null);
    return new NodePlan(machine, gpus, List.of(new NodePlan.LeftOut(storage, "slower")), List.of());
  }

  /** The injected variables, with single quotes for double ones. */
  Map<String, String> injected() {
    PodPlan plan = plan();
    Map<String, String> values = new LinkedHashMap<>();
    for (Variable variable :
        Stream.concat(
                setup().variables().stream(),
                observed == null ? setup().hookPath().stream() : Stream.empty())
            .toList()) {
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
                layOut().missingSize().stream().toList(),
                setup.problems(plan),
                setup.configFiles().stream().map(ConfigFile::unfilled).toList(),
                setup.warnings(plan),
                observed == null ? setup.podSpecWarnings() : List.<Finding>of())
            .flatMap(List::stream)
            .map(finding -> finding.reason().name())
            .distinct()
            .collect(joining(" "));
    return reasons.isEmpty() ? "fine" : reasons;
  }
}
