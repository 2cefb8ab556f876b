package dev.rankwire.cli;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The image that the install container runs. None is published, so there is no default. */
final class ImageOption {
  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      defaultValue = "${env:RANKWIRE_IMAGE}",
      description =
          "Rankwire's image, from which pods that need the wrapper copy it. Default: RANKWIRE_IMAGE.")
  @Nullable String image;

  boolean isEmpty() {
    return get().isEmpty();
  }

  String get() {
    return requireNonNullElse(image, "");
  }
}
