package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Nic;
import dev.rankwire.launch.EngineContainer;
import dev.rankwire.launch.Launch;
import dev.rankwire.launch.Setting.Origin;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.Engine;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What every library's setup works from. */
record Context(
    LibrarySettings settings, EngineContainer container, Launch launch, GpuSelection gpus) {
  static Context read(LibrarySettings settings, EngineContainer container) {
    Map<String, String> injected = new HashMap<>(StandIns.of(settings));
    if (settings.perRankEnv() == PerRankEnv.PythonHook) {
      injected.put(PythonHook.PATH, PythonHook.FOLDER);
    }
    List<Map.Entry<String, Text>> env = new ArrayList<>();
    for (EngineContainer.UserVariable variable : container.env()) {
      String value = variable.value();
      env.add(Map.entry(variable.name(), value == null ? Text.UNKNOWN : new Text(value)));
      injected.remove(variable.name());
    }
    Launch launch =
        new Launch(
            container.command(), container.args(), env, injected, settings.parallelism().engine());
    return new Context(settings, container, launch, new GpuSelection(settings, launch));
  }

  static Finding unverified(String message) {
    return new Finding(Reason.Unverified, message);
  }

  boolean runs(Engine engine) {
    return settings.parallelism().engine() == engine;
  }

  boolean inContainerEnv(String name) {
    return container.env().stream().anyMatch(variable -> variable.name().equals(name));
  }

  /** Whether the user sets a variable whatever we do, in the container's env or in its command. */
  boolean userSets(String name) {
    return inContainerEnv(name) || isSetBy(name, Origin.SCRIPT);
  }

  boolean isSetBy(String name, Origin origin) {
    return launch.setting(name).filter(setting -> setting.origin() == origin).isPresent();
  }

  /** Whether the launch may dispatch to experts, or transfer, with this backend. */
  boolean selectsAllToAll(String backend) {
    return launch.maySelect(backend)
        || launch
            .variable("VLLM_ALL2ALL_BACKEND")
            .filter(name -> !name.isKnown() || name.chars().contains(backend))
            .isPresent();
  }

  /** The NICs of the GPUs that ranks use. */
  List<Nic> podNics(PodPlan plan) {
    return Nics.of(gpus.inUse(plan));
  }

  /** Whether the NICs are InfiniBand or RoCE, as far as is known yet. */
  boolean hasVerbs(@Nullable PodPlan plan) {
    return !container.devices().efa()
        && (plan == null
            || podNics(plan).stream()
                .map(Nic::linkLayer)
                .noneMatch(layer -> layer == LinkLayer.EFA || layer == LinkLayer.Slingshot));
  }

  /** A variable that is set on InfiniBand and RoCE only. */
  Variable onVerbs(String name, Function<PodPlan, String> value, String neutral) {
    return new Variable.Planned(
        name, plan -> hasVerbs(plan) ? Optional.of(value.apply(plan)) : Optional.empty(), neutral);
  }
}
