package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.launch.Launch;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** UCX, under NIXL and UCC. Naming devices removes its TCP fallback, so we do so with care. */
record UcxSetup(Context context) implements LibrarySetup {
  @Override
  public List<String> selectors() {
    return List.of("UCX_NET_DEVICES", RankDevices.VLLM_MAPPING, RankDevices.VLLM_VARIABLES);
  }

  @Override
  public List<Variable> variables() {
    List<Variable> variables = new ArrayList<>();
    variables.addAll(Variables.ifSet("UCX_IB_GID_INDEX", context.settings().gidIndex()));
    variables.addAll(Variables.ifSet("UCX_IB_TRAFFIC_CLASS", context.settings().trafficClass()));
    return variables;
  }

  @Override
  public List<RankDevices.Selector> rankSelectors() {
    String tcp = context.settings().tcpInterface();
    String suffix = tcp == null ? "" : "," + tcp;
    return usesRdma()
        ? List.of(
            new RankDevices.Selector(
                "UCX_NET_DEVICES", nics -> Nics.withPorts(nics) + suffix, "all"))
        : List.of();
  }

  private boolean usesRdma() {
    return context.container().devices().rdmaAccess()
        && context.hasVerbs(null)
        && context.launch().variable("UCX_TLS").map(UcxSetup::allowsRdma).orElse(true);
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
  public LibraryState state(@Nullable PodPlan plan) {
    Launch launch = context.launch();
    boolean called =
        UccSetup.isUsed(context) || launch.maySelect("nixl") || launch.maySelect("lmcache");
    return LibrarySetup.activeIf(called && usesRdma() && context.hasVerbs(plan));
  }

  @Override
  public List<Finding> warnings(@Nullable PodPlan plan) {
    if (!usesRdma() && context.launch().variable("UCX_TLS").filter(v -> !v.isKnown()).isPresent()) {
      return List.of(
          Context.unverified(
              "UCX_TLS is known only at run time and may be TCP alone, so UCX_NET_DEVICES is left out. Write it out, as in UCX_TLS=rc,sm,self,cuda"));
    }
    return List.of();
  }
}
