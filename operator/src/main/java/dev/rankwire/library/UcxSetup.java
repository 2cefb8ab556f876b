package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.launch.Evidence;
import dev.rankwire.launch.Launch;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** UCX, under NIXL and UCC. Naming devices removes its TCP fallback, so we do so with care. */
record UcxSetup(EngineFacts facts) implements LibrarySetup {
  private static final String REACHABILITY = "UCX_IB_ROCE_REACHABILITY_MODE";
  private static final Finding TRANSPORTS_HIDDEN =
      LaunchWarnings.unverified(
          "UCX_TLS is known only at run time and may be TCP alone, so UCX_NET_DEVICES is left out. Write it out, as in UCX_TLS=rc,sm,self,cuda");

  @Override
  public List<String> selectors() {
    return List.of(
        "UCX_NET_DEVICES", RankDevices.VLLM_MAPPING, RankDevices.VLLM_VARIABLES, "UCX_CONFIG_DIR");
  }

  @Override
  public List<String> configFileNames() {
    return List.of("/ucx.conf", "/etc/ucx");
  }

  @Override
  public List<Variable> variables() {
    List<Variable> variables = new ArrayList<>();
    variables.addAll(Variables.ifSet("UCX_IB_GID_INDEX", facts.groupGidIndex()));
    variables.addAll(Variables.ifSet("UCX_IB_TRAFFIC_CLASS", facts.settings().trafficClass()));
    return variables;
  }

  @Override
  public List<RankDevices.Selector> rankSelectors() {
    String tcp = facts.settings().tcpInterface();
    String suffix = tcp == null ? "" : "," + tcp;
    return usesRdma()
        ? List.of(
            new RankDevices.Selector("UCX_NET_DEVICES", nics -> Nics.withPorts(nics) + suffix))
        : List.of();
  }

  private boolean usesRdma() {
    return facts.hasRdmaAccess()
        && facts.hasVerbs(null)
        && facts.launch().variable("UCX_TLS").map(UcxSetup::allowsRdma).orElse(true);
  }

  private static boolean allowsRdma(Text transports) {
    boolean excludes = transports.chars().startsWith("^");
    List<String> names = List.of(transports.chars().substring(excludes ? 1 : 0).split(","));
    if (excludes) {
      return transports.isKnown()
          && !names.contains("ib")
          && !names.containsAll(List.of("rc", "ud"));
    }
    return names.stream().anyMatch(name -> name.matches("\\\\?(all|ib|(rc|ud|dc)([_:].*)?)"));
  }

  @Override
  public Evidence use() {
    // LMCache chooses its transport in a config of its own.
    Evidence lmcache = facts.selects("lmcache").and(Evidence.Maybe);
    return Evidence.of(UccSetup.isUsed(facts))
        .or(nixl())
        .or(facts.launch().choosesConnector())
        .or(lmcache);
  }

  /** Whether NIXL runs, and on UCX, which is its default backend. */
  private Evidence nixl() {
    Launch launch = facts.launch();
    List<Text> backends = new ArrayList<>();
    launch.variable("SGLANG_DISAGGREGATION_NIXL_BACKEND").ifPresent(backends::add);
    launch
        .flag("--kv-transfer-config")
        .flatMap(JsonText::read)
        .map(JsonText::vllmConnectors)
        .orElse(List.of())
        .forEach(
            connector ->
                connector
                    .at("/kv_connector_extra_config/backends")
                    .forEach(name -> backends.add(new Text(name.asText()))));
    return facts
        .selects("nixl")
        .and(
            backends.stream()
                .map(name -> name.names("ucx"))
                .reduce(Evidence::or)
                .orElse(Evidence.Yes));
  }

  @Override
  public boolean canUse(@Nullable PodPlan plan) {
    return usesRdma() && mayBeNamedNics(facts, plan);
  }

  /** Where it is named none, UCX finds its own devices and keeps TCP. */
  static boolean mayBeNamedNics(EngineFacts facts, @Nullable PodPlan plan) {
    return facts.hasVerbs(plan)
        && !facts.rayWouldCopyWrongNames(plan)
        && !facts.lacksFabricAddress(plan);
  }

  /** Between the nodes of one NVLink domain, cuda_ipc carries what RDMA would. */
  @Override
  public Optional<String> forcedToTcp() {
    boolean overNvlink =
        facts.launch().variable("UCX_CUDA_IPC_ENABLE_MNNVL").filter(Text::isTrue).isPresent();
    return facts
        .launch()
        .variable("UCX_TLS")
        .filter(
            transports ->
                transports.isKnown()
                    && !allowsRdma(transports)
                    && !transports.chars().contains("srd"))
        .filter(transports -> use() == Evidence.Yes && !overNvlink)
        .map(transports -> "UCX_TLS=" + transports.chars());
  }

  @Override
  public boolean takesValues(@Nullable PodPlan plan) {
    boolean wrapperMayFindRdma = hiddenTransports().filter(Text::isKnownAtStart).isPresent();
    return use() != Evidence.No && (canUse(plan) || wrapperMayFindRdma);
  }

  private Optional<Text> hiddenTransports() {
    return facts
        .launch()
        .variable("UCX_TLS")
        .filter(value -> !value.isKnown() && !allowsRdma(value));
  }

  @Override
  public List<Finding> podSpecWarnings() {
    return hiddenTransports().filter(Text::isKnownAtStart).isPresent()
        ? List.of(TRANSPORTS_HIDDEN)
        : List.of();
  }

  @Override
  public List<Finding> warnings(@Nullable PodPlan plan) {
    if (hiddenTransports().filter(value -> !value.isKnownAtStart()).isPresent()) {
      return List.of(TRANSPORTS_HIDDEN);
    }
    if (plan == null || use() != Evidence.Yes || !canUse(plan)) {
      return List.of();
    }
    return facts.settings().rails() == Rails.Isolated ? crossesRails(plan) : crowdsOneNic(plan);
  }

  /** The setting is right only if each rail is one subnet, which no single pod can tell. */
  private List<Finding> crossesRails(PodPlan plan) {
    if (!facts.isOn(plan, LinkLayer.Ethernet)
        || Stream.of(REACHABILITY, "UCX_IB_ROCE_LOCAL_SUBNET").anyMatch(facts::userSets)) {
      return List.of();
    }
    return List.of(
        LaunchWarnings.unverified(
            "UCX may pair RoCE NICs of different rails. If each rail is one subnet, set %1$s=local_subnet; if the pod's routes keep rails apart, %1$s=route"
                .formatted(REACHABILITY)));
  }

  /** With fewer NICs than GPUs, UCX has been seen to take the first one for every rank. */
  private List<Finding> crowdsOneNic(PodPlan plan) {
    int nics = facts.nearNics(plan).size();
    int gpus = facts.gpus().inUse(plan).size();
    if (facts.settings().perRankEnv() != PerRankEnv.Pod
        || facts.keepsToOneRail()
        || nics == 1
        || nics >= gpus) {
      return List.of();
    }
    return List.of(
        new Finding(
            Reason.SharedNic,
            "%s GPUs share one UCX list of %s NICs, from which UCX may take the same NIC for all. If any NIC can reach any other, write perRankEnv: PythonHook and fabric.rails: Routed to give each GPU its own."
                .formatted(gpus, nics)));
  }
}
