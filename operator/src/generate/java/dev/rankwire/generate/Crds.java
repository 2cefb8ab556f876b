package dev.rankwire.generate;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.Each;
import dev.rankwire.api.InferenceTopology;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.InferenceTopologyStatus;
import dev.rankwire.api.KeyedBy;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.api.NodeTopologySpec;
import dev.rankwire.api.NodeTopologyStatus;
import dev.rankwire.manifest.Json;
import io.fabric8.crdv2.generator.CustomResourceInfo;
import io.fabric8.crdv2.generator.ResolvingContext;
import io.fabric8.crdv2.generator.v1.JsonSchema;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.List;

/** Builds the CRDs from the resource types, adding what the generator has no annotation for. */
public final class Crds {
  private Crds() {}

  private static final String READY = ".status.conditions[?(@.type==\"Ready\")]";

  static ObjectNode inferenceTopology() {
    return crd(
        InferenceTopology.class,
        InferenceTopologySpec.class,
        InferenceTopologyStatus.class,
        column("Target", "string", ".status.target"),
        column("Up-to-date", "string", ".status.podsUpToDate"),
        column("Ready", "string", READY + ".status"),
        column("Reason", "string", READY + ".reason"),
        column("Warnings", "integer", ".status.warningCount"),
        column("Delivery", "string", ".status.delivery").put("priority", 1),
        column("Rollout", "string", ".status.conditions[?(@.type==\"RolledOut\")].message")
            .put("priority", 1));
  }

  static ObjectNode nodeTopology() {
    return crd(
        NodeTopology.class,
        NodeTopologySpec.class,
        NodeTopologyStatus.class,
        column("GPUs", "integer", ".status.gpuCount"),
        column("Ready", "string", READY + ".status"),
        column("Reason", "string", READY + ".reason"));
  }

  private static ObjectNode crd(
      Class<? extends HasMetadata> type, Class<?> spec, Class<?> status, ObjectNode... columns) {
    CustomResourceInfo info = CustomResourceInfo.fromClass(type);
    ObjectNode crd =
        Json.object()
            .put("apiVersion", "apiextensions.k8s.io/v1")
            .put("kind", "CustomResourceDefinition");
    crd.putObject("metadata").put("name", info.crdName());
    ObjectNode definition =
        crd.putObject("spec").put("group", info.group()).put("scope", info.scope().value());
    definition
        .putObject("names")
        .put("kind", info.kind())
        .put("plural", info.plural())
        .put("singular", info.singular())
        .putArray("shortNames")
        .add(info.shortNames()[0]);
    ObjectNode version =
        definition
            .putArray("versions")
            .addObject()
            .put("name", info.version())
            .put("served", true)
            .put("storage", true);
    version.putObject("subresources").putObject("status");
    version
        .putArray("additionalPrinterColumns")
        .addAll(List.of(columns))
        .add(column("Age", "date", ".metadata.creationTimestamp"));

    ObjectNode schema =
        version
            .putObject("schema")
            .putObject("openAPIV3Schema")
            .put("type", "object")
            .put("description", type.getAnnotation(JsonClassDescription.class).value());
    schema.putArray("required").add("spec");
    ObjectNode properties = schema.putObject("properties");
    properties.set(
        "spec",
        schemaOf(spec)
            .put(
                "description",
                type == InferenceTopology.class
                    ? "The workload or the pods to serve, and the hardware that they run on."
                    : "One kind of node: its GPUs and NICs, and the labels that such nodes carry."));
    properties.set("status", schemaOf(status).put("description", "What the operator found."));
    return crd;
  }

  private static ObjectNode schemaOf(Class<?> type) {
    ObjectNode schema =
        Json.mapper()
            .valueToTree(
                new JsonSchema(ResolvingContext.defaultResolvingContext(false), type).getSchema());
    complete(schema, type);
    return schema;
  }

  private static void complete(ObjectNode schema, Type type) {
    if (type instanceof ParameterizedType generic) {
      Type[] arguments = generic.getActualTypeArguments();
      complete(elementOf(schema), arguments[arguments.length - 1]);
    } else if (type instanceof Class<?> plain
        && plain.isRecord()
        && plain.getRecordComponents().length > 0) {
      ObjectNode inOrder = Json.object();
      for (RecordComponent component : plain.getRecordComponents()) {
        ObjectNode field = (ObjectNode) schema.path("properties").get(component.getName());
        inOrder.set(component.getName(), field);
        if (component.isAnnotationPresent(Each.class)) {
          elementOf(field).put("pattern", component.getAnnotation(Each.class).value());
        }
        if (component.isAnnotationPresent(KeyedBy.class)) {
          field
              .put("x-kubernetes-list-type", "map")
              .putArray("x-kubernetes-list-map-keys")
              .add(component.getAnnotation(KeyedBy.class).value());
        }
        complete(field, component.getGenericType());
      }
      schema.set("properties", inOrder);
    }
    for (String bound : List.of("minimum", "maximum")) {
      if (schema.has(bound)) {
        schema.put(bound, schema.get(bound).asInt());
      }
    }
  }

  private static ObjectNode elementOf(ObjectNode collection) {
    return (ObjectNode) collection.get(collection.has("items") ? "items" : "additionalProperties");
  }

  private static ObjectNode column(String name, String type, String path) {
    return Json.object().put("name", name).put("type", type).put("jsonPath", path);
  }
}
