package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.library.ConfigFile;
import dev.rankwire.library.PythonHook;
import dev.rankwire.plan.PodPlan;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The files that the wrapper writes for the engine: filled config files, and the Python hook. */
final class EngineFiles {
  private static final int MAX_CONFIG_BYTES = 1024 * 1024;

  private final Path folder;

  EngineFiles(Path folder) {
    this.folder = folder;
  }

  /** The folder is made only if a file needs it, and then for this user alone. */
  static EngineFiles inTemporaryFolder(Map<String, String> environment) {
    String temporary = environment.getOrDefault("TMPDIR", "");
    return new EngineFiles(
        Path.of(temporary.isEmpty() ? "/tmp" : temporary, "rankwire-" + UUID.randomUUID())
            .toAbsolutePath());
  }

  /** The path of each file's filled copy, by the original's. */
  Map<String, String> fill(
      List<ConfigFile> files, PodPlan plan, @Nullable String address, List<Finding> warnings)
      throws IOException {
    Map<String, String> copies = new LinkedHashMap<>();
    for (ConfigFile file : files) {
      Path original = pathOf(file.path());
      if (!Files.isRegularFile(original) || !Files.isReadable(original)) {
        warnings.add(
            new Finding(
                Reason.Unverified,
                "the Mooncake config %s cannot be read as the container starts, so its device_name is not filled in; mount the file, or have the command write it with $RANKWIRE_DEVICE_NAME"
                    .formatted(file.path())));
        continue;
      }
      if (Files.size(original) > MAX_CONFIG_BYTES) {
        throw new Refusal(
            Reason.InputTooLarge,
            "the Mooncake config %s has more than %s bytes; check that the path names the config"
                .formatted(file.path(), MAX_CONFIG_BYTES));
      }
      String text = new String(Files.readAllBytes(original), UTF_8);
      String filled = address == null ? file.fill(text, plan) : file.fill(text, plan, address);
      // SGLang picks the format by the extension. The rest of the name could need a shell's quotes.
      String extension = file.path().replaceFirst("(?s).*?(\\.\\w+)?$", "$1");
      Path copy = folder().resolve("mooncake-" + copies.size() + extension);
      Files.writeString(copy, "");
      Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(original);
      permissions.addAll(Set.of(PosixFilePermission.OWNER_READ, PosixFilePermission.OWNER_WRITE));
      Files.writeString(Files.setPosixFilePermissions(copy, permissions), filled);
      copies.put(file.path(), copy.toString());
    }
    return copies;
  }

  /** Returns the folder to put in PYTHONPATH. */
  String writeHook() throws IOException {
    Path python = Files.createDirectories(folder().resolve("python"));
    Files.writeString(python.resolve("sitecustomize.py"), PythonHook.source());
    return python.toString();
  }

  /** With no locale Java takes only ASCII names, but a URI gives it any bytes. */
  private static Path pathOf(String name) {
    String absolute = name.startsWith("/") ? name : "/proc/self/cwd/" + name;
    String encoded = URLEncoder.encode(absolute, UTF_8).replace("+", "%20").replace("%2F", "/");
    return Path.of(URI.create("file://" + encoded.replaceAll("/+", "/")));
  }

  private Path folder() throws IOException {
    return Files.createDirectories(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }
}
