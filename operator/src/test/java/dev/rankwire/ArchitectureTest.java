package dev.rankwire;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the direction of dependencies that docs/architecture.md describes. */
class ArchitectureTest {
  /** Each may use only those before it. */
  private static final List<String> LAYERS =
      List.of(
          "api",
          "hardware",
          "plan",
          "launch",
          "library",
          "manifest",
          "topology",
          "inject",
          "exec",
          "target",
          "rollout",
          "kube",
          "admission",
          "controller",
          "cli");

  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.rankwire");

  private static String[] packages(String... layers) {
    return Stream.of(layers).map(layer -> "dev.rankwire." + layer + "..").toArray(String[]::new);
  }

  @Test
  void dependenciesPointOneWay() {
    LayeredArchitecture rule =
        layeredArchitecture()
            .consideringOnlyDependenciesInLayers()
            .withOptionalLayers(true)
            .layer("shared")
            .definedBy("dev.rankwire")
            .whereLayer("shared")
            .mayNotAccessAnyLayer();
    List<String> below = new ArrayList<>(List.of("shared"));
    for (String layer : LAYERS) {
      rule =
          rule.layer(layer)
              .definedBy(packages(layer))
              .whereLayer(layer)
              .mayOnlyAccessLayers(below.toArray(String[]::new));
      below.add(layer);
    }
    rule.ensureAllClassesAreContainedInArchitecture().check(CODE);
  }

  @Test
  void thePlanningCoreKnowsNothingOfKubernetes() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("hardware", "plan", "launch", "library"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.fabric8..", "io.javaoperatorsdk..")
        .check(CODE);
  }

  @Test
  void theWrapperAndThePureFunctionsUseNoClient() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("manifest", "topology", "inject", "exec", "target"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.fabric8.kubernetes.client..", "io.javaoperatorsdk..")
        .check(CODE);
  }

  /** Else renaming an inner enum's constant would change a CRD. */
  @Test
  void theResourceTypesHaveEnumsOfTheirOwn() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("api"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages("hardware", "plan", "launch", "library"))
        .check(CODE);
  }
}
