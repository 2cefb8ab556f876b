package dev.rankwire.baseline;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Settings;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.manifest.Document;
import dev.rankwire.manifest.Json;
import dev.rankwire.manifest.Resources;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Shell;
import dev.rankwire.target.Outcome;
import dev.rankwire.target.SplitWorkload;
import dev.rankwire.target.Workload;
import dev.rankwire.target.WorkloadInjection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What clusters already hold must go on working. The files in resources/baseline are never
 * regenerated: a release adds a folder of its own.
 */
class BaselineTest {
  private static final Path BASELINE = Shell.ROOT.resolve("operator/src/test/resources/baseline");
  private static final String RESOURCE_CRD = "inferencetopologies.rankwire.dev.yaml";
  private static final String SPEC = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

  static List<Path> crds() throws IOException {
    return filesIn("crds");
  }

  static List<Path> workloads() throws IOException {
    return filesIn("workloads");
  }

  private static List<Path> filesIn(String folder) throws IOException {
    try (Stream<Path> files = Files.walk(BASELINE)) {
      return files.filter(file -> file.getParent().endsWith(folder)).sorted().toList();
    }
  }

  private static ObjectNode currentCrd(String file) throws IOException {
    return Fixtures.yaml(Files.readString(Shell.ROOT.resolve("crds").resolve(file)));
  }

  @ParameterizedTest
  @MethodSource("crds")
  void theCrdsAdmitAllThatTheyDid(Path stored) throws IOException {
    assertThat(
            BreakingChanges.between(
                Fixtures.yaml(Files.readString(stored)),
                currentCrd(stored.getFileName().toString())))
        .isEmpty();
  }

  /** A null takes the keyword or field away. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      /properties                    | verify: null                             | .verify: removed
      /properties/engine             | enum: [SGLang]                           | .engine: enum
      /properties/engine             | default: vLLM                            | .engine: default
      /properties/mode               | default: null                            |
      /properties/gpusPerPod         | default: 8                               | .gpusPerPod: default
      /properties/verify             | type: string                             | .verify: type
      /properties/tensorParallelSize | maximum: 2                               | .tensorParallelSize: maximum
      /properties/tensorParallelSize | minimum: 2                               | .tensorParallelSize: minimum
      /properties/libraries/items    | maxLength: 2                             | .libraries[]: maxLength
      /properties/targetRef/properties/name | pattern: a                        | .targetRef.name: pattern
      /properties/targetRef          | required: [name, containers]             | .targetRef: required
      /properties/fabric             | x-kubernetes-validations: [{rule: self}] | .fabric: x-kubernetes-validations
      /properties                    | extra: {type: string}                    |
      /properties/engine             | enum: [SGLang, vLLM, Other]              |
      /properties/engine             | description: Reworded                    |
      /properties/tensorParallelSize | maximum: 1000000                         |
      /properties/targetRef          | required: null                           |
      """)
  void theCheckTellsABreakingChangeFromAHarmlessOne(String where, String edit, String expected)
      throws IOException {
    ObjectNode edited = currentCrd(RESOURCE_CRD);
    edited.withObject(SPEC + where).<ObjectNode>setAll(Fixtures.yaml(edit)).removeNulls();
    assertThat(BreakingChanges.between(currentCrd(RESOURCE_CRD), edited))
        .isEqualTo(expected == null ? List.of() : List.of("v1alpha1.spec" + expected));
  }

  /** A file ends with its workload as the API server held it, before and after the injection. */
  @ParameterizedTest
  @MethodSource("workloads")
  void aStoredInjectionRestoresExactlyAndRestartsNoPod(Path stored) throws IOException {
    List<Document> documents = Document.readAll(stored.toString(), Files.readString(stored));
    int before = documents.size() - 2;
    JsonNode own = documents.get(before).tree();
    Settings settings = asStored(stored, documents.subList(0, before));
    ObjectNode live = (ObjectNode) documents.get(before + 1).tree();
    ObjectNode withoutManagers = live.deepCopy();
    assertThat(withoutManagers.withObject("/metadata").remove("managedFields")).isNotEmpty();

    for (ObjectNode json : List.of(live, withoutManagers)) {
      SplitWorkload split = new SplitWorkload(Workload.of(json).orElseThrow());
      assertThat(split.restored().json().path("spec"))
          .isEqualTo(own.path("spec"))
          .isNotEqualTo(json.path("spec"));
      assertThat(split.restored().metadata().path("annotations"))
          .isEqualTo(own.at("/metadata/annotations"));
      Outcome outcome = WorkloadInjection.forOperator(settings, split, new WrapperSource.Webhook());

      assertThat(outcome.edit().result().json().path("spec")).isEqualTo(json.path("spec"));

      // The operator brings its annotations up to date once, and the result still restores exactly.
      SplitWorkload migrated = new SplitWorkload(outcome.edit().result());
      assertThat(migrated.restored()).isEqualTo(split.restored());
      assertThat(migrated.live().annotation(Names.SETTINGS).isPresent())
          .isEqualTo(split.hasProbe());
      assertThat(
              WorkloadInjection.forOperator(settings, migrated, new WrapperSource.Webhook())
                  .edit()
                  .result())
          .isEqualTo(migrated.live());
    }
  }

  /** With the defaults that the CRD of that release filled in. */
  private static Settings asStored(Path file, List<Document> resources) throws IOException {
    JsonNode fields =
        Fixtures.yaml(
                Files.readString(file.getParent().resolveSibling("crds").resolve(RESOURCE_CRD)))
            .at(SPEC + "/properties");
    JsonNode resource = resources.get(resources.size() - 1).tree();
    ObjectNode spec = resource.get("spec").deepCopy();
    fields
        .propertyStream()
        .filter(field -> field.getValue().has("default"))
        .forEach(field -> spec.putIfAbsent(field.getKey(), field.getValue().get("default")));
    return Settings.resolve(
        Json.name(resource.get("metadata")),
        Resources.withDefaults(spec, "stored"),
        name -> Optional.of(Resources.nodeTopology(resources.get(0).tree().get("spec"), name)));
  }
}
