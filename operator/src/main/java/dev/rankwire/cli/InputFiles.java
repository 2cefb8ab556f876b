package dev.rankwire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reads the files named on a command line. */
final class InputFiles {
  private static final String STDIN = "-";

  private InputFiles() {}

  static String label(String file) {
    return file.equals(STDIN) ? "standard input" : file;
  }

  /**
   * The YAML and JSON files below a folder, in order, hidden folders aside. A folder that cannot be
   * opened is listed too, so that reading it gives the reason.
   */
  static List<Path> manifestsBelow(Path folder) {
    List<Path> entries;
    try (Stream<Path> listing = Files.list(folder)) {
      entries = listing.sorted().toList();
    } catch (IOException e) {
      return List.of(folder);
    }
    List<Path> files = new ArrayList<>();
    for (Path entry : entries) {
      String name = entry.getFileName().toString();
      if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS) && !name.startsWith(".")) {
        files.addAll(manifestsBelow(entry));
      } else if (name.matches(".*\\.(yaml|yml|json)") && Files.isRegularFile(entry)) {
        files.add(entry);
      }
    }
    return files;
  }

  static String read(String file, InputStream stdin, int maxBytes) {
    try (InputStream in = file.equals(STDIN) ? stdin : Files.newInputStream(Path.of(file))) {
      byte[] bytes = in.readNBytes(maxBytes + 1);
      if (bytes.length > maxBytes) {
        throw new Refusal(
            Reason.InputTooLarge, label(file) + " has more than " + maxBytes + " bytes");
      }
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new Refusal(Reason.InvalidInput, label(file) + " is not UTF-8 text; save it as UTF-8");
    } catch (NoSuchFileException e) {
      throw new Refusal(Reason.InvalidInput, "there is no file " + file);
    } catch (IOException e) {
      throw new Refusal(Reason.InvalidInput, "cannot read " + label(file) + ": " + e.getMessage());
    }
  }
}
