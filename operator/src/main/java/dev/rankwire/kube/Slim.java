package dev.rankwire.kube;

import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import org.jspecify.annotations.Nullable;

/**
 * An object as the informers cache it: its identity, and what a subclass takes from its JSON. The
 * client's own model would cost many times the memory and drop the fields that it does not know.
 */
@JsonDeserialize(using = JsonDeserializer.None.class)
@SuppressWarnings("serial")
public abstract class Slim implements HasMetadata {
  private final @Nullable String namespace;
  private final String name;
  private final String uid;
  private final String resourceVersion;

  Slim(JsonNode json) {
    JsonNode metadata = json.path("metadata");
    namespace = metadata.hasNonNull("namespace") ? metadata.get("namespace").asText() : null;
    name = Json.name(metadata);
    uid = metadata.path("uid").asText();
    resourceVersion = metadata.path("resourceVersion").asText();
  }

  public String uid() {
    return uid;
  }

  public String resourceVersion() {
    return resourceVersion;
  }

  @Override
  public ObjectMeta getMetadata() {
    ObjectMeta metadata = new ObjectMeta();
    metadata.setNamespace(namespace);
    metadata.setName(name);
    metadata.setUid(uid);
    metadata.setResourceVersion(resourceVersion);
    return metadata;
  }

  @Override
  public void setMetadata(ObjectMeta metadata) {
    throw new UnsupportedOperationException("cached objects are immutable");
  }

  @Override
  public void setApiVersion(String version) {
    // It follows from the class.
  }
}
