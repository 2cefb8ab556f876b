package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the files of the engine's image say about its launch. Nothing is run to find out. */
final class EngineImage {
  private static final Pattern PACKAGE =
      Pattern.compile("(sglang|vllm)-([\\w.+]{1,64})\\.dist-info");
  private static final Pattern NCCL_SETTING = Pattern.compile("(NCCL_\\w+)=(.*)");

  private EngineImage() {}

  /**
   * The installed engines' versions, from the first Python environment that has one: that of the
   * program, then those on PATH, as the shell would find them.
   */
  static Map<String, String> engineVersions(String program, Map<String, String> environment) {
    List<File> folders = new ArrayList<>(folders(environment.get(Edits.PYTHON_PATH)));
    Stream.concat(
            Stream.ofNullable(new File(program).getParentFile()),
            folders(environment.get("PATH")).stream())
        .map(bin -> new File(bin, "../lib"))
        .flatMap(
            lib ->
                names(lib)
                    .filter(name -> name.startsWith("python3"))
                    .map(name -> new File(lib, name)))
        .flatMap(
            python ->
                Stream.of("site-packages", "dist-packages").map(name -> new File(python, name)))
        .forEach(folders::add);
    Map<String, String> versions = new HashMap<>();
    folders.stream()
        .flatMap(EngineImage::names)
        .map(PACKAGE::matcher)
        .filter(Matcher::matches)
        .forEach(found -> versions.putIfAbsent(found.group(1), found.group(2)));
    return versions;
  }

  /**
   * What NCCL reads from its config files where the environment is silent. These are the user's
   * settings too, and a variable would override them.
   */
  static Map<String, String> ncclSettings(Path root, Map<String, String> environment) {
    String own =
        environment.getOrDefault(
            "NCCL_CONF_FILE", environment.getOrDefault("HOME", "/root") + "/.nccl.conf");
    Map<String, String> settings = new LinkedHashMap<>();
    for (File file : List.of(new File(own), root.resolve("etc/nccl.conf").toFile())) {
      lines(file).stream()
          .map(NCCL_SETTING::matcher)
          .filter(Matcher::matches)
          .forEach(setting -> settings.putIfAbsent(setting.group(1), setting.group(2)));
    }
    return settings;
  }

  private static List<String> lines(File file) {
    try {
      return file.isFile() ? Files.readAllLines(file.toPath(), ISO_8859_1) : List.of();
    } catch (IOException unreadableToNcclToo) {
      return List.of();
    }
  }

  private static List<File> folders(@Nullable String path) {
    return Stream.of(requireNonNullElse(path, "").split(":"))
        .filter(folder -> !folder.isEmpty())
        .map(File::new)
        .toList();
  }

  private static Stream<String> names(File folder) {
    return Stream.of(requireNonNullElse(folder.list(), new String[0])).sorted();
  }
}
