package dev.rankwire.cli;

import static dev.rankwire.support.Fixtures.engine;
import static dev.rankwire.support.Fixtures.env;
import static dev.rankwire.support.Fixtures.resource;
import static dev.rankwire.support.Fixtures.statefulSet;
import static dev.rankwire.support.Fixtures.stream;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.StoredSettings;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Shell;
import org.junit.jupiter.api.Test;

/** What {@code render} does where pods get their NICs as they start. */
class RenderWrapperTest {
  private static ObjectNode twoOfEightGpus() {
    ObjectNode set = statefulSet("a", 1, 2);
    engine(set).putArray("command").add("python3").add("-m").add("sglang.launch_server");
    engine(set).putArray("args").add("--tp=2");
    return set;
  }

  private static Shell render(String manifests, String image) {
    return Cli.run(manifests, "render", "-f", "-", "--image", image);
  }

  @Test
  void theWrapperIsWrittenIntoTheManifest() {
    JsonNode set =
        Fixtures.yaml(render(stream(twoOfEightGpus(), resource("a", 2)), "rankwire:1").succeeded());
    assertThat(Json.strings(engine(set).path("command")))
        .containsExactly("/rankwire/exec", "python3", "-m", "sglang.launch_server");
    assertThat(Json.strings(engine(set).path("args"))).containsExactly("--tp=2");
    assertThat(env(engine(set))).doesNotContainKey("RANKWIRE_NICS");
    JsonNode template = set.at("/spec/template");
    assertThat(template.at("/spec/initContainers/0/name").asText()).isEqualTo("rankwire-install");
    assertThat(template.at("/spec/initContainers/0/image").asText()).isEqualTo("rankwire:1");
    assertThat(template.at("/metadata/labels").path(Names.WRAP).asText()).isEqualTo("rendered");
    String settings = template.at("/metadata/annotations").path(Names.SETTINGS).asText();
    assertThat(StoredSettings.decode(settings).nodeTypes().get(0).machine().gpus()).hasSize(8);
  }

  @Test
  void withoutAnImageItIsRefusedWithTheFix() {
    Shell render = render(stream(twoOfEightGpus(), resource("a", 2)), "");
    assertThat(render.status()).isEqualTo(1);
    assertThat(render.out()).isEmpty();
    assertThat(render.err()).startsWith("AdmissionUnavailable").contains("--image");
  }

  @Test
  void renderedInputTakesTheNewImageAndIsWrappedOnce() {
    String manifests = stream(twoOfEightGpus(), resource("a", 2));
    String old = render(manifests, "rankwire:1").succeeded();
    JsonNode again = Fixtures.yaml(render(old, "rankwire:2").succeeded());
    JsonNode fresh = Fixtures.yaml(render(manifests, "rankwire:2").succeeded());
    assertThat(again.at("/spec/template/spec/initContainers/0/image").asText())
        .isEqualTo("rankwire:2");
    assertThat(again.at("/spec/template/spec")).isEqualTo(fresh.at("/spec/template/spec"));
    assertThat(render(old, "rankwire:1").succeeded()).isEqualTo(old);
  }

  @Test
  void aSelectorIsPassedThroughWithANote() {
    ObjectNode selector = resource("a", 2, "selector: {matchLabels: {app: a}}");
    selector.withObject("/spec").remove("targetRef");
    String manifests = stream(twoOfEightGpus(), selector);
    Shell render = render(manifests, "rankwire:1");
    assertThat(render.succeeded()).isEqualTo("---\n" + manifests);
    assertThat(render.err()).contains("a has a selector, which needs the operator");
    assertThat(Cli.run(manifests, "plan", "-f", "-").succeeded()).contains("mlx5_0");
  }
}
