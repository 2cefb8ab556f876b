package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.rankwire.manifest.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The wrappers that have run in one container. The folder outlives a restart of the container, so
 * each has a subfolder named after its process's id and start time, and counts only while that
 * process lives. The script {@code exec} reads the same names for the start-up probe.
 */
final class Starts {
  private static final String STARTED_FILE = "started";
  private static final int START_TIME_AFTER_NAME = 19;

  private final Path folder;

  /** The start time, in clock ticks since boot, tells a process from a later one with its id. */
  private record ProcessId(long pid, long startTime) {
    static Optional<ProcessId> of(String pid) {
      try {
        String stat = Files.readString(Path.of("/proc", pid, "stat"), ISO_8859_1);
        String[] fields = stat.substring(stat.lastIndexOf(") ") + 2).split(" ");
        return Optional.of(
            new ProcessId(Long.parseLong(pid), Long.parseLong(fields[START_TIME_AFTER_NAME])));
      } catch (IOException gone) {
        return Optional.empty();
      }
    }

    String folderName() {
      return pid + "-" + startTime;
    }
  }

  private final ProcessId own;

  Starts(Path folder, long pid) {
    this.folder = folder;
    this.own = ProcessId.of(Long.toString(pid)).orElseThrow();
  }

  /** The folder of a wrapper that began before this one and still runs, as itself or the engine. */
  Optional<Path> earlier() throws IOException {
    return Stream.concat(Stream.of(own), all().stream().flatMap(path -> living(path).stream()))
        .min(Comparator.comparingLong(ProcessId::startTime).thenComparingLong(ProcessId::pid))
        .filter(first -> !first.equals(own))
        .map(first -> folder.resolve(first.folderName()));
  }

  /** Makes this process's folder, and removes those of processes that have ended. */
  Path begin() throws IOException {
    for (Path start : all()) {
      if (living(start).isEmpty()) {
        try (Stream<Path> files = Files.walk(start)) {
          files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
        }
      }
    }
    return Files.createDirectories(folder.resolve(own.folderName()));
  }

  static void markStarted(Path start, Edits edits) throws IOException {
    Path partial = Files.writeString(start.resolve("partial"), Json.write(edits));
    Files.move(partial, start.resolve(STARTED_FILE), StandardCopyOption.ATOMIC_MOVE);
  }

  /** Empty until that wrapper has started its engine. */
  static Optional<Edits> editsOf(Path start) throws IOException {
    Path file = start.resolve(STARTED_FILE);
    return Files.exists(file)
        ? Optional.of(Json.mapper().readValue(Files.readString(file), Edits.class))
        : Optional.empty();
  }

  private List<Path> all() throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> starts = Files.list(folder)) {
      return starts.filter(start -> name(start).matches("\\d{1,9}-\\d+")).toList();
    }
  }

  private static Optional<ProcessId> living(Path start) {
    return ProcessId.of(name(start).split("-")[0])
        .filter(process -> process.folderName().equals(name(start)));
  }

  private static String name(Path start) {
    return String.valueOf(start.getFileName());
  }
}
