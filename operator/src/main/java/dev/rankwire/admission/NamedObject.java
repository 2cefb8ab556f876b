package dev.rankwire.admission;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.kube.ClusterUnavailable;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import org.jspecify.annotations.Nullable;

/** One of the chart's objects, watched by name, since the operator has no right on any other. */
final class NamedObject<T extends HasMetadata> implements ResourceEventHandler<T> {
  private final KubernetesClient client;
  private final T blank;
  private final boolean mayCreate;
  private final Runnable onChange;
  private volatile @Nullable SharedIndexInformer<T> informer;

  /**
   * {@code blank} has only the name. {@code mayCreate} is for a run outside a cluster, where there
   * may be no chart.
   */
  NamedObject(KubernetesClient client, T blank, boolean mayCreate, Runnable onChange) {
    this.client = client;
    this.blank = blank;
    this.mayCreate = mayCreate;
    this.onChange = onChange;
  }

  /** From the cache. Throws when it cannot be read or is missing. */
  T get() {
    return started().getStore().list().stream().findFirst().orElseGet(this::create);
  }

  /** Sets only these top-level fields. Ends in a conflict if {@code read} is out of date. */
  T patch(T read, ObjectNode fields) {
    fields.putObject("metadata").put("resourceVersion", read.getMetadata().getResourceVersion());
    return client.resource(read).patch(PatchContext.of(PatchType.JSON_MERGE), Json.write(fields));
  }

  void stop() {
    SharedIndexInformer<T> running = informer;
    if (running != null) {
      running.stop();
    }
  }

  private T create() {
    if (!mayCreate) {
      throw new ClusterUnavailable(
          this + " is missing; apply the chart or the Kustomize base again");
    }
    return client.resource(blank).create();
  }

  private SharedIndexInformer<T> started() {
    SharedIndexInformer<T> running = informer;
    if (running == null) {
      running =
          client
              .resource(blank)
              .runnableInformer(0)
              .exceptionHandler((started, failure) -> started)
              .addEventHandler(this);
      try {
        running.run();
      } catch (RuntimeException e) {
        running.stop();
        throw e;
      }
      informer = running;
    }
    return running;
  }

  @Override
  public void onAdd(T object) {
    onChange.run();
  }

  @Override
  public void onUpdate(T before, T after) {
    onChange.run();
  }

  @Override
  public void onDelete(T object, boolean finalStateUnknown) {
    onChange.run();
  }

  @Override
  public String toString() {
    return blank.getKind() + " " + blank.getMetadata().getName();
  }
}
