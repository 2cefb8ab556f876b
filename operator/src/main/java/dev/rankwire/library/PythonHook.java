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
import java.util.ArrayList;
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
  static PythonHook place(Context context) {
    List<String> entries = entries(context);
    if (entries.contains(FOLDER)
        || (context.isSetBy(PATH, Origin.MAYBE) && context.launch().mentions(FOLDER))) {
      if (isMounted(context, FOLDER)) {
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
        .filter(folder -> !isMounted(context, folder))
        .map(folder -> new PythonHook(folder, "__init__.py"))
        .findFirst()
        .orElseThrow(
            () ->
                new Refusal(
                    Reason.PerRankEnvUnavailable,
                    "The container's PYTHONPATH shows no folder outside its volumes that could hold the hook. Start it with ours, as in PYTHONPATH=%s:/your/folder"
                        .formatted(FOLDER)));
  }

  private static List<String> entries(Context context) {
    String path = context.launch().variable(PATH).map(Text::chars).orElse("");
    return Stream.of(path.split(":")).map(PythonHook::withoutLastSlash).toList();
  }

  private static boolean isPlainFolder(String entry) {
    return entry.matches("/[\\w./-]++")
        && !entry.matches("/(proc|sys|dev)(/.*)?|.*\\.(zip|egg|whl)|.*(//|/\\.).*");
  }

  private static boolean isMounted(Context context, String folder) {
    return context.container().mountPaths().stream()
        .map(mount -> withoutLastSlash(mount) + "/")
        .anyMatch(mount -> (folder + "/").startsWith(mount) || mount.startsWith(folder + "/"));
  }

  private static String withoutLastSlash(String path) {
    return path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
  }

  /** Our PYTHONPATH, when the hook needs it and the container's env has none. */
  Optional<Variable> pathVariable(Context context) {
    return equals(IN_OWN_FOLDER) && !context.inContainerEnv(PATH)
        ? Optional.of(new Variable.Literal(PATH, FOLDER))
        : Optional.empty();
  }

  List<Finding> warnings(Context context) {
    List<Finding> warnings = new ArrayList<>();
    if (pathVariable(context).isPresent()) {
      warnings.add(
          Context.unverified(
              "The hook's PYTHONPATH replaces any that the image sets. If the image has one, repeat it under env; if not, silence this with PYTHONPATH=%s there."
                  .formatted(FOLDER)));
    }
    if (context.isSetBy(PATH, Origin.MAYBE)) {
      warnings.add(
          Context.unverified(
              "The command may change PYTHONPATH. Make sure that it keeps %s".formatted(FOLDER)));
    }
    return warnings;
  }
}
