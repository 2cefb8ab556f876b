package dev.rankwire.target;

import static java.util.stream.Collectors.joining;

import dev.rankwire.Digest;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.inject.Additions;
import dev.rankwire.inject.Delivery;
import dev.rankwire.inject.Injection;
import dev.rankwire.inject.PodTemplate;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.inject.WorkloadPlan;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.launch.EngineContainer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Plans a resource for its workload and works out the edit. Refuses by throwing {@link Refusal}.
 */
public final class WorkloadInjection {
  private WorkloadInjection() {}

  /**
   * For a workload in a cluster. What only an upgrade of Rankwire would change is deferred.
   *
   * @param wrapper the webhook, or why there is none
   */
  public static Outcome forOperator(
      Settings settings, SplitWorkload workload, WrapperSource wrapper) {
    // The operator cannot read ConfigMaps, so it takes the word of render, which filled them.
    Injection.ConfigFiles files =
        (pod, container, file, plan) ->
            Digest.of(file.deviceName().apply(plan))
                .equals(workload.record().files().get(file.path()));
    boolean asRendered = workload.rendered() && !workload.hasProbe();
    return run(
        settings,
        workload,
        asRendered ? new WrapperSource.Template(workload.installImage().orElse("")) : wrapper,
        files,
        InjectionRecord.Writer.OPERATOR);
  }

  /** For a manifest, whose reader sees every change in a diff, so that none is deferred. */
  public static Outcome forManifest(
      Settings settings,
      SplitWorkload workload,
      WrapperSource wrapper,
      Injection.ConfigFiles files) {
    return run(settings, workload, wrapper, files, InjectionRecord.Writer.RENDER);
  }

  private static Outcome run(
      Settings settings,
      SplitWorkload workload,
      WrapperSource wrapper,
      Injection.ConfigFiles files,
      InjectionRecord.Writer writer) {
    Workload own = workload.restored();
    own.requireUnmanaged();
    Map<String, List<EngineContainer>> engines =
        EngineContainers.select(own, settings.spec().namedContainers());
    WorkloadPlan plan = plan(settings, own, engines, wrapper, files);
    if (plan.mismatch().isPresent() && !workload.isInjected()) {
      throw new Refusal(Reason.ParallelismMismatch, plan.mismatch().get().message());
    }
    List<Finding> warnings = new ArrayList<>(plan.warnings());
    if (plan.engines().stream().anyMatch(engine -> engine.engine().showsItsPods())) {
      warnings.addAll(
          workload
              .live()
              .adapter()
              .checkGroups(workload.live(), engines.keySet(), plan.groupSize().orElse(1)));
    }

    InputsDigest inputs = new InputsDigest(settings, own, engines);
    SplitWorkload.Wanted wanted = wanted(plan, writer, inputs.current(), wrapper, workload);
    SplitWorkload.Edit edit = workload.inject(wanted);
    String recorded = workload.record().inputs();
    if (writer == InjectionRecord.Writer.OPERATOR
        && !edit.changes().isEmpty()
        && workload.isAsRecorded()
        && (recorded.equals(wanted.inputs()) || recorded.equals(inputs.ofFirstRelease()))) {
      edit = workload.defer(wanted, edit.changes());
      warnings.add(upgradePending(edit.changes()));
    }
    if (writer == InjectionRecord.Writer.OPERATOR
        && !workload.rendered()
        && wanted.byTemplate().values().stream()
            .anyMatch(additions -> !additions.env().isEmpty())) {
      warnings.addAll(own.adapter().checkApplyTool(own));
    }
    if (edit.restartsPods()) {
      own.adapter().checkRollout(own, wanted.groupSize());
    }
    return new Outcome(plan, wanted, edit, plan.problems(), warnings.stream().distinct().toList());
  }

  private static WorkloadPlan plan(
      Settings settings,
      Workload own,
      Map<String, List<EngineContainer>> engines,
      WrapperSource wrapper,
      Injection.ConfigFiles files) {
    Map<String, Injection> byTemplate = new LinkedHashMap<>();
    for (PodTemplate template : own.templates()) {
      List<EngineContainer> containers = engines.get(template.name());
      if (containers != null) {
        byTemplate.put(
            template.name(), Injection.of(settings, template, containers, wrapper, files));
      }
    }
    return new WorkloadPlan(settings, byTemplate);
  }

  private static SplitWorkload.Wanted wanted(
      WorkloadPlan plan,
      InjectionRecord.Writer writer,
      String inputs,
      WrapperSource wrapper,
      SplitWorkload workload) {
    Map<String, Additions> additions = new LinkedHashMap<>();
    Map<String, String> files = new HashMap<>();
    plan.byTemplate()
        .forEach(
            (template, injection) -> {
              additions.put(template, injection.additions());
              files.putAll(injection.filledFiles());
            });
    additions.values().removeIf(Additions::isEmpty);
    boolean webhookNeedsSettings =
        wrapper instanceof WrapperSource.Webhook
            && (plan.delivery() == Delivery.PerPod || workload.hasProbe());
    return new SplitWorkload.Wanted(
        plan.settings().name(),
        writer,
        inputs,
        plan.groupSize().orElse(1),
        additions,
        files,
        webhookNeedsSettings ? StoredSettings.encode(plan.settings()) : null);
  }

  private static Finding upgradePending(List<String> changes) {
    String names =
        changes.stream().map(change -> change.replaceFirst("=.*", "")).collect(joining("; "));
    return new Finding(
        Reason.UpgradePending,
        "this Rankwire would inject something else ("
            + names
            + "). To restart no pod, it waits for the next change to this resource's spec or to the engine's container");
  }
}
