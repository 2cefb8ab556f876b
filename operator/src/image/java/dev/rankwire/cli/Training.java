package dev.rankwire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** An AOT cache records one process, so hack/image has this one run each command in turn. */
final class Training {
  /** The operator cannot run without a cluster, so its classes are only loaded. */
  private static final List<String> OPERATOR_PACKAGES =
      List.of("dev/rankwire/", "io/javaoperatorsdk/", "io/fabric8/kubernetes/client/");

  private Training() {}

  /** Takes an example's path, and a folder to install the wrapper in. */
  public static void main(String[] args) throws IOException {
    execute("plan", "-f", args[0]);
    execute("render", "-f", args[0], "--image", "rankwire");
    execute("install", args[1]);
    try (JarFile jar = new JarFile(System.getProperty("java.class.path"))) {
      jar.stream()
          .map(JarEntry::getName)
          .filter(name -> name.endsWith(".class"))
          .filter(name -> OPERATOR_PACKAGES.stream().anyMatch(name::startsWith))
          .forEach(name -> load(name.replace(".class", "").replace('/', '.')));
    }
  }

  private static void load(String name) {
    try {
      Class.forName(name, false, Training.class.getClassLoader());
    } catch (ClassNotFoundException | NoClassDefFoundError optional) {
      System.err.println("Not cached: " + name);
    }
  }

  private static void execute(String... args) {
    PrintWriter discarded = new PrintWriter(Writer.nullWriter());
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    int status = RankwireCommand.execute(args, System.in, discarded, err);
    if (status != 0) {
      System.exit(status);
    }
  }
}
