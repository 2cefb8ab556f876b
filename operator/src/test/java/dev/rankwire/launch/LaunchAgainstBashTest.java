package dev.rankwire.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever the reader claims to know of a random script is what bash really does with it. */
class LaunchAgainstBashTest {
  private static final String[] SIMPLE = {
    "N=#",
    "export N=#",
    "export V=#",
    "V=#",
    "export V=$N",
    "N=${N:-#}",
    "export V=${V:-#}",
    "unset V",
    "export V",
    "N=$N#",
    "N=$(echo #)",
    "V=# true",
    "true",
    "false",
    "((N=#))",
    "N=$((N * # + 1))",
    "N=$(( (# - ${N:-1}) / 2 ))",
    "N=$((${V:-#} * -N))",
    "export V=$((N % 3 + #))",
    ": $((N += #))",
    "N=${V:-#}",
    ": ${V:=#}"
  };
  private static final String[] COMPOUND = {
    "@; @",
    "@\n@",
    "@ && @",
    "@ || @",
    "true | @",
    "{ @; }",
    "( @ )",
    "@ | cat",
    "{ @ & wait; }",
    "if @; then @; else @; fi",
    "if false; then @; fi",
    "for i in 1 2; do @; done",
    "case a in b) @;; a) @;; esac",
    "{ f%() { @; }; @; f%; }"
  };
  private static final String[] LAUNCHES = {
    "sglang serve --tp \"x$N\"", "V=9 sglang serve --tp \"x$N\""
  };

  private final Random random = new Random(17);

  /** A script with exactly one launch in it, or with none. */
  private String script(int depth, boolean launch) {
    if (depth == 0 || random.nextInt(5) == 0) {
      return launch
          ? LAUNCHES[random.nextInt(8) / 7]
          : SIMPLE[random.nextInt(SIMPLE.length)].replace(
              "#", String.valueOf(1 + random.nextInt(8)));
    }
    String form = COMPOUND[random.nextBoolean() ? 0 : random.nextInt(COMPOUND.length)];
    String[] pieces = form.replace("%", String.valueOf(depth)).split("@", -1);
    int place = random.nextBoolean() ? pieces.length - 1 : 1 + random.nextInt(pieces.length - 1);
    StringBuilder script = new StringBuilder(pieces[0]);
    for (int i = 1; i < pieces.length; i++) {
      script.append(script(depth - 1, launch && i == place)).append(pieces[i]);
    }
    return script.toString();
  }

  @Test
  void neverClaimsAWrongValue(@TempDir Path folder) throws Exception {
    List<String> scripts = Stream.generate(() -> script(3, true)).limit(1000).toList();
    StringBuilder all = new StringBuilder("sglang() { echo \"$CASE,$3,$(printenv V)\"; }\n");
    for (int i = 0; i < scripts.size(); i++) {
      all.append("(CASE=%s; export N=1\n%s\n)\n".formatted(i, scripts.get(i)));
    }
    Path file = Files.writeString(folder.resolve("cases.sh"), all);
    Process bash = new ProcessBuilder("bash", file.toString()).redirectErrorStream(true).start();
    int known = 0;
    for (String line : new String(bash.getInputStream().readAllBytes(), UTF_8).lines().toList()) {
      String[] seen = line.split(",", -1);
      String script = scripts.get(Integer.parseInt(seen[0]));
      EngineContainer container = Launches.script(script, "N=1");
      for (EngineContainer view : List.of(container, Launches.running(container))) {
        Launch launch = Launches.read(view);
        Text size = launch.flag("--tp-size").orElseThrow();
        Text variable = launch.variable("V").orElse(new Text(""));
        if (size.isKnown()) {
          known++;
          assertThat(size.chars()).as(script).isEqualTo(seen[1]);
        }
        if (variable.isKnown()) {
          assertThat(variable.chars()).as(script).isEqualTo(seen[2]);
        }
      }
    }
    assertThat(known).isGreaterThan(600);
  }
}
