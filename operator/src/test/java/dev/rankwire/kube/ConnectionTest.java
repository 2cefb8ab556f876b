package dev.rankwire.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.support.Fixtures;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.WatchEvent;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionTest {
  /** Informers list again only when they can read this. No request is made. */
  @Test
  void readsTheEventThatEndsAnExpiredWatch(@TempDir Path folder) throws IOException {
    Path kubeconfig = Fixtures.kubeconfig(folder, 1);
    try (KubernetesClient client = Connection.open(kubeconfig, null)) {
      WatchEvent event =
          client
              .getKubernetesSerialization()
              .unmarshal(
                  """
          {"type": "ERROR", "object": {"kind": "Status", "apiVersion": "v1", "code": 410}}
          """,
                  WatchEvent.class);
      assertThat(event.getObject())
          .isInstanceOfSatisfying(
              Status.class, status -> assertThat(status.getCode()).isEqualTo(410));
    }
  }
}
