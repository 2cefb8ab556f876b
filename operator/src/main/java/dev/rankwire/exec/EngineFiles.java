package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.library.ConfigFile;
import dev.rankwire.library.PythonHook;
import dev.rankwire.plan.PodPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The files that the wrapper writes for the engine: filled config files, and the Python hook. */
final class EngineFiles {
  private static final int MAX_CONFIG_BYTES = 1024 * 1024;

  private @Nullable Path folder;

  /** With no folder, a temporary one is made when the first file needs it. */
  EngineFiles(@Nullable Path folder) {
    this.folder = folder;
  }

  /** The path of each file's filled copy, by the original's. */
  Map<String, String> fill(
      List<ConfigFile> files, PodPlan plan, @Nullable String address, List<Finding> warnings)
      throws IOException {
    Map<String, String> copies = new LinkedHashMap<>();
    for (ConfigFile file : files) {
      Path original = Path.of(file.path());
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

  private Path folder() throws IOException {
    if (folder == null) {
      folder = Files.createTempDirectory("rankwire-");
    }
    return folder;
  }
}
