package dev.rankwire.controller;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.api.Condition;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.InferenceTopologyStatus.Warning;
import dev.rankwire.kube.JsonPatch;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.net.HttpURLConnection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Writes a status that differs, with an event for each fault that is new. */
record StatusWriter(Events events) {
  private static final Set<String> NO_FAULT =
      Set.of(Reason.Preview.name(), Reason.RollingOut.name());

  void write(
      InferenceTopology resource,
      InferenceTopologyStatus status,
      Context<InferenceTopology> context) {
    InferenceTopologyStatus earlier = resource.getStatus();
    if (!status.equals(earlier) && replace(resource, status, context).isPresent()) {
      Set<Warning> known = earlier == null ? Set.of() : faults(earlier);
      for (Warning fault : faults(status)) {
        if (!known.contains(fault)) {
          events.warning(resource, new Finding(Reason.valueOf(fault.reason()), fault.message()));
        }
      }
    }
  }

  /**
   * Replaces the whole status, of this very object and not of one that has taken its name. A
   * server-side apply, the SDK's default, would leave behind the fields that 0.1.0 wrote.
   *
   * @return empty if the object has gone
   */
  static <R extends HasMetadata> Optional<R> replace(
      R resource, Object status, Context<R> context) {
    JsonPatch patch =
        new JsonPatch()
            .test("/metadata/uid", resource.getMetadata().getUid())
            .add("/status", status);
    try {
      return Optional.of(
          context
              .resourceOperations()
              .resourcePatch(
                  resource,
                  same -> patch.sendTo(context.getClient().resource(same).subresource("status")),
                  context.eventSourceRetriever().getControllerEventSource()));
    } catch (KubernetesClientException e) {
      if (e.getCode() == HttpURLConnection.HTTP_NOT_FOUND) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private static Set<Warning> faults(InferenceTopologyStatus status) {
    Set<Warning> faults = new LinkedHashSet<>();
    Condition.find(status.conditions(), Conditions.READY)
        .filter(ready -> !ready.holds() && !NO_FAULT.contains(ready.reason()))
        .ifPresent(ready -> faults.add(new Warning(ready.reason(), ready.message())));
    faults.addAll(requireNonNullElse(status.warnings(), List.of()));
    return faults;
  }
}
