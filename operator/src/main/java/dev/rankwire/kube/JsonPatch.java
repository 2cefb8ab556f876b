package dev.rankwire.kube;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.Names;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.EditReplacePatchable;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.net.HttpURLConnection;

/** The operations of one JSON Patch. */
public final class JsonPatch {
  /** The API server's limit. It replies early to more, and the JDK's client then never returns. */
  private static final int MAX_LENGTH = 3 * 1024 * 1024;

  private final ArrayNode operations = Json.array();

  /** Also overwrites a field that is there. */
  public JsonPatch add(String path, Object value) {
    operation("add", path).putPOJO("value", value);
    return this;
  }

  public JsonPatch remove(String path) {
    operation("remove", path);
    return this;
  }

  /** Makes the whole patch fail unless the field has this value. */
  public JsonPatch test(String path, String value) {
    operation("test", path).put("value", value);
    return this;
  }

  private ObjectNode operation(String kind, String path) {
    return operations.addObject().put("op", kind).put("path", path);
  }

  /** Returns the object as the API server has stored it. */
  public <T> T sendTo(EditReplacePatchable<T> object) {
    String body = Json.write(operations);
    if (body.length() > MAX_LENGTH) {
      throw new KubernetesClientException(
          "the patch is over the API server's limit of 3 MiB",
          HttpURLConnection.HTTP_ENTITY_TOO_LARGE,
          null);
    }
    return object.patch(
        new PatchContext.Builder()
            .withPatchType(PatchType.JSON)
            .withFieldManager(Names.FIELD_MANAGER)
            .build(),
        body);
  }
}
