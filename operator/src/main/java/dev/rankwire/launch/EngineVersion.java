package dev.rankwire.launch;

import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A release of SGLang, such as 0.5.12.post1. */
public record EngineVersion(int major, int minor, int patch, int post) {
  private static final Pattern RELEASE =
      Pattern.compile("v?(\\d{1,4})\\.(\\d{1,4})\\.(\\d{1,4})(?:\\.post(\\d{1,4}))?(?!\\d|\\.dev)");

  /** The installed package's, where the wrapper has seen it, else the image tag's. */
  public static Optional<EngineVersion> of(EngineContainer container) {
    return Optional.ofNullable(container.observed())
        .map(observed -> observed.packageVersions().get("sglang"))
        .map(EngineVersion::parse)
        .orElseGet(() -> ofImage(container.image()));
  }

  /** Images under other names, such as sglang-runtime, carry their own makers' numbers. */
  public static Optional<EngineVersion> ofImage(String image) {
    String[] nameAndTag = nameAndTag(image);
    return nameAndTag.length == 2 && nameAndTag[0].equals("sglang")
        ? parse(nameAndTag[1])
        : Optional.empty();
  }

  /** A number below 0.4 is a private build's or a source checkout's, and tells nothing. */
  private static Optional<EngineVersion> parse(String text) {
    Matcher release = RELEASE.matcher(text);
    if (!release.lookingAt()) {
      return Optional.empty();
    }
    IntUnaryOperator part = at -> Integer.parseInt(requireNonNullElse(release.group(at), "0"));
    return Optional.of(
            new EngineVersion(
                part.applyAsInt(1), part.applyAsInt(2), part.applyAsInt(3), part.applyAsInt(4)))
        .filter(version -> !version.isBefore(new EngineVersion(0, 4, 0, 0)));
  }

  /** {@code vllm-openai}, of {@code vllm/vllm-openai:latest}. */
  static String repositoryName(String image) {
    return nameAndTag(image)[0];
  }

  private static String[] nameAndTag(String image) {
    return new Text(image.split("@", 2)[0]).baseName().split(":", 2);
  }

  public boolean isBefore(EngineVersion other) {
    return Arrays.compare(
            new int[] {major, minor, patch, post},
            new int[] {other.major, other.minor, other.patch, other.post})
        < 0;
  }

  @Override
  public String toString() {
    return "v" + major + "." + minor + "." + patch + (post == 0 ? "" : ".post" + post);
  }
}
