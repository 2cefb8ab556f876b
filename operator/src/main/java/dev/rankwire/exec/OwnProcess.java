package dev.rankwire.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.StringArray;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * This process as its parent started it, before the JVM changed it, and the means to become another
 * program in that same state.
 */
public final class OwnProcess {
  /**
   * Names a file in which a launcher script has saved a {@code /proc/PID/status}, a zero byte, and
   * the environment. The script can then keep variables such as LD_PRELOAD from the JVM.
   */
  private static final String SAVED_STATE = "rankwire.saved";

  private static final Path SELF = Path.of("/proc/self");
  private static final int F_SETFD = 2;
  private static final int FD_CLOEXEC = 1;
  private static final int SIG_SETMASK = 2;
  private static final int SIGSET_WORDS = 16;
  private static final int KEEP_EXISTING = 0;
  private static final int ENOENT = 2;
  private static final int CANNOT_EXECUTE = 126;
  private static final int NOT_FOUND = 127;

  private final Command command;
  private final String status;
  private final Set<String> inheritedDescriptors;

  private OwnProcess(Command command, String status, Set<String> inheritedDescriptors) {
    this.command = command;
    this.status = status;
    this.inheritedDescriptors = inheritedDescriptors;
  }

  /**
   * Call this before anything opens a file or a socket. The command is the process's last {@code
   * words} arguments, which are read again here because Java's copies are not byte for byte.
   */
  public static OwnProcess capture(int words) throws IOException {
    Set<String> inherited = inheritedDescriptors();
    List<String> arguments = entries(SELF.resolve("cmdline"));
    List<String> state = new ArrayList<>();
    String saved = System.getProperty(SAVED_STATE);
    if (saved == null) {
      state.add(Files.readString(SELF.resolve("status"), ISO_8859_1));
      state.addAll(entries(SELF.resolve("environ")));
    } else {
      state.addAll(entries(Path.of(saved)));
      Files.delete(Path.of(saved));
    }
    return new OwnProcess(
        new Command(
            arguments.subList(arguments.size() - words, arguments.size()),
            state.subList(1, state.size())),
        state.get(0),
        inherited);
  }

  Command command() {
    return command;
  }

  /** Returns only if the program cannot be started, with the exit status that a shell gives. */
  int become(Command next, PrintWriter err) {
    err.flush();
    // Left unset, this makes JNA run ldconfig.
    System.setProperty("jna.platform.library.path", "");
    NativeLibrary libc = NativeLibrary.getProcess();
    Function execvpe = libc.getFunction("execvpe");
    StringArray arguments = strings(next.arguments());
    StringArray environment = strings(next.environment());

    // execvpe searches the caller's PATH, not the one that it passes on.
    libc.getFunction("unsetenv").invokeInt(new Object[] {"PATH"});
    for (String entry : next.environment()) {
      if (entry.startsWith("PATH=")) {
        byte[] path = Native.toByteArray(entry.substring("PATH=".length()), ISO_8859_1);
        libc.getFunction("setenv").invokeInt(new Object[] {"PATH", path, KEEP_EXISTING});
      }
    }
    Function fcntl = libc.getFunction("fcntl");
    for (String descriptor : descriptors()) {
      if (!inheritedDescriptors.contains(descriptor)) {
        fcntl.invokeInt(new Object[] {Integer.valueOf(descriptor), F_SETFD, FD_CLOEXEC});
      }
    }
    restoreSignals(libc);
    execvpe.invokeInt(new Object[] {arguments.getPointer(0), arguments, environment});

    int error = Native.getLastError();
    err.println(
        "rankwire: cannot start "
            + Command.text(next.arguments().get(0))
            + ": "
            + libc.getFunction("strerror").invokeString(new Object[] {error}, false));
    return error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
  }

  /** The kernel resets the JVM's handlers, but not what they replaced or this thread's mask. */
  private void restoreSignals(NativeLibrary libc) {
    long ignored = signalSet("SigIgn:");
    for (int signal = 1; signal <= Long.SIZE; signal++) {
      if ((ignored >>> (signal - 1) & 1) == 1) {
        Pointer ignore = Pointer.createConstant(1);
        libc.getFunction("signal").invokePointer(new Object[] {signal, ignore});
      }
    }
    long[] blocked = new long[SIGSET_WORDS];
    blocked[0] = signalSet("SigBlk:");
    libc.getFunction("sigprocmask").invokeInt(new Object[] {SIG_SETMASK, blocked, null});
  }

  /** Empty in a sandbox, such as gVisor, whose status file leaves the line out. */
  private long signalSet(String label) {
    return status
        .lines()
        .filter(line -> line.startsWith(label))
        .map(line -> Long.parseUnsignedLong(line.substring(label.length()).strip(), 16))
        .findFirst()
        .orElse(0L);
  }

  /** Until the program opens a file, the JVM holds only its own and those of the class path. */
  private static Set<String> inheritedDescriptors() throws IOException {
    List<Path> jvmFiles = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      jvmFiles.add(Path.of(entry));
    }
    jvmFiles.add(Path.of(System.getProperty("java.home"), "lib", "modules"));
    Set<Path> real = new HashSet<>();
    for (Path file : jvmFiles) {
      real.add(file.toFile().getCanonicalFile().toPath());
    }
    Set<String> inherited = new HashSet<>();
    for (String descriptor : descriptors()) {
      Path link = SELF.resolve("fd").resolve(descriptor);
      // The descriptor that listed the folder has gone again.
      if (Files.isSymbolicLink(link) && !real.contains(Files.readSymbolicLink(link))) {
        inherited.add(descriptor);
      }
    }
    return inherited;
  }

  private static String[] descriptors() {
    return requireNonNull(SELF.resolve("fd").toFile().list(), "/proc is not mounted");
  }

  /** The strings of a file in which each ends in a zero byte. */
  private static List<String> entries(Path file) throws IOException {
    String[] entries = Files.readString(file, ISO_8859_1).split("\0", -1);
    return Stream.of(entries).limit(entries.length - 1L).toList();
  }

  private static StringArray strings(List<String> bytes) {
    return new StringArray(bytes.toArray(String[]::new), ISO_8859_1.name());
  }
}
