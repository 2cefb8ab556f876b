package dev.rankwire.exec;

import dev.rankwire.inject.Wrapping;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;

/** Copies the wrapper out of Rankwire's image, into a volume that the engine's container shares. */
public final class Installer {
  /** Below the target: where each container keeps the state of its starts. */
  static final String STATE_FOLDER = "run";

  private static final String SCRIPT = "exec";

  private Installer() {}

  /**
   * The engine may run as any user, so everything is open to all. A pod's init containers can run
   * again, so what is there is replaced.
   *
   * @param wrapper the image's folder with the script, the jar and the libraries
   * @param runtime the image's Java runtime
   */
  public static void install(Path wrapper, Path runtime, Path target) throws IOException {
    Files.createDirectories(target);
    copyContents(runtime, folder(target.resolve("java"), "rwxr-xr-x"));
    copyContents(wrapper, target);
    folder(target.resolve(STATE_FOLDER), "rwxrwxrwx");
    // The kernel takes the shell's path from the script's first line, and it must be absolute.
    Files.writeString(
        target.resolve(SCRIPT),
        Files.readString(wrapper.resolve(SCRIPT))
            .replace(Wrapping.FOLDER + "/", target.toAbsolutePath() + "/"));
  }

  private static void copyContents(Path from, Path to) throws IOException {
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.skip(1).toList()) {
        Path copy = to.resolve(from.relativize(file));
        if (Files.isDirectory(file)) {
          folder(copy, "rwxr-xr-x");
        } else {
          Files.copy(file, copy, StandardCopyOption.REPLACE_EXISTING);
          Files.setPosixFilePermissions(copy, Files.getPosixFilePermissions(file));
          // The JVM drops its AOT cache if the jar's time differs.
          Files.setLastModifiedTime(copy, Files.getLastModifiedTime(file));
        }
      }
    }
  }

  private static Path folder(Path folder, String permissions) throws IOException {
    return Files.setPosixFilePermissions(
        Files.createDirectories(folder), PosixFilePermissions.fromString(permissions));
  }
}
