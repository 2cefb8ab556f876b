package dev.rankwire.generate;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class GeneratedFilesTest {

  @Test
  void crdsSchemasAndReferenceMatchTheTypes() {
    GeneratedFiles.contentByPath()
        .forEach(
            (file, content) ->
                assertThat(Path.of("..", file)).as("run hack/generate").hasContent(content));
  }
}
