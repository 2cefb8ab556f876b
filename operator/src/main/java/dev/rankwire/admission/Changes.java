package dev.rankwire.admission;

import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import org.jspecify.annotations.Nullable;

/** Informer events as one call: null before for a new object, null after for a deleted one. */
interface Changes<T> extends ResourceEventHandler<T> {
  void changed(@Nullable T before, @Nullable T after);

  @Override
  default void onAdd(T object) {
    changed(null, object);
  }

  @Override
  default void onUpdate(T before, T after) {
    changed(before, after);
  }

  @Override
  default void onDelete(T object, boolean finalStateUnknown) {
    changed(object, null);
  }
}
