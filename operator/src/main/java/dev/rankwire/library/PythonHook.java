package dev.rankwire.library;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.launch.Setting.Origin;
import dev.rankwire.launch.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Where the hook is mounted, so that Python imports it at start as {@code sitecustomize}. */
public record PythonHook(String mountPath, String fileName) {
  static final String PATH = "PYTHONPATH";
  static final String FOLDER = "/opt/rankwire/python";

  private static final PythonHook IN_OWN_FOLDER = new PythonHook(FOLDER, "sitecustomize.py");

  /** The hook's Python source. */
  public static String source() {
    try (InputStream source = PythonHook.class.getResourceAsStream("/sitecustomize.py")) {
      return new String(requireNonNull(source).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * A user's PYTHONPATH is never edited. Unless it lists our folder, the hook goes into one of its
   * folders as a package, which Python prefers to a module of the same name beside it.
   */
  static PythonHook place(EngineFacts facts) {
    if (facts.container().isRunning()) {
      return IN_OWN_FOLDER;
    }
    List<String> entries = entries(facts);
    if (entries.contains(FOLDER)
        || (facts.isSetBy(PATH, Origin.MAYBE)
            && facts.container().words().stream().anyMatch(word -> word.contains(FOLDER)))) {
      if (isMounted(facts, FOLDER)) {
        throw new Refusal(
            Reason.PerRankEnvUnavailable,
            "The hook goes in %s, which overlaps a volume of the container. Mount that volume elsewhere, or write perRankEnv: Pod"
                .formatted(FOLDER));
      }
      return IN_OWN_FOLDER;
    }
    return entries.stream()
        .filter(PythonHook::isPlainFolder)
        .map(entry -> entry + "/sitecustomize")
        .filter(folder -> !isMounted(facts, folder))
        .map(folder -> new PythonHook(folder, "__init__.py"))
        .findFirst()
        .orElseThrow(
            () ->
                new Refusal(
                    Reason.PerRankEnvUnavailable,
                    "The container's PYTHONPATH shows no folder outside its volumes that could hold the hook. Start it with the hook's, as in PYTHONPATH=%s:/your/folder"
                        .formatted(FOLDER)));
  }

  private static List<String> entries(EngineFacts facts) {
    String path = facts.launch().variable(PATH).map(Text::chars).orElse("");
    return Stream.of(path.split(":")).map(PythonHook::withoutLastSlash).toList();
  }

  private static boolean isPlainFolder(String entry) {
    return entry.matches("/[\\w./-]++")
        && !entry.matches("/(proc|sys|dev)(/.*)?|.*\\.(zip|egg|whl)|.*(//|/\\.).*");
  }

  private static boolean isMounted(EngineFacts facts, String folder) {
    return facts.container().mountPaths().stream()
        .map(mount -> withoutLastSlash(mount) + "/")
        .anyMatch(mount -> (folder + "/").startsWith(mount) || mount.startsWith(folder + "/"));
  }

  private static String withoutLastSlash(String path) {
    return path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
  }

  /** Our PYTHONPATH, when the hook needs it and the container's env has none. */
  Optional<Variable> pathVariable(EngineFacts facts) {
    return equals(IN_OWN_FOLDER) && !facts.container().hasVariable(PATH)
        ? Optional.of(new Variable.Literal(PATH, FOLDER))
        : Optional.empty();
  }

  /** Whether the command may set a PYTHONPATH that leaves the hook out. */
  static boolean mayBeDroppedBy(EngineFacts facts) {
    boolean extended = facts.launch().refersTo(PATH);
    return !extended
        && (facts.isSetBy(PATH, Origin.MAYBE)
            || (facts.container().isRunning() && facts.isSetBy(PATH, Origin.SCRIPT)));
  }

  List<Finding> warnings(EngineFacts facts) {
    return pathVariable(facts).isEmpty()
        ? List.of()
        : List.of(
            LaunchWarnings.unverified(
                "The hook's PYTHONPATH replaces any that the image sets. If the image has one, repeat it under env; if not, silence this with PYTHONPATH=%s there."
                    .formatted(FOLDER)));
  }
}
