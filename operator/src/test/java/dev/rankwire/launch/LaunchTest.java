package dev.rankwire.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.launch.Setting.Origin;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchTest {
  private static final String SERVE = "python3 -m sglang.launch_server";
  private static final String[] ENV = {"TP=8", "FLAGS=--port 1  --tp $(TP)", "EMPTY=", "SECRET"};

  private static Launch launch(List<String> command, String... args) {
    return Launches.read(Launches.container(command, List.of(args), ENV));
  }

  /** In a script, RUN stands for the engine and ⏎ for a line break. */
  private static Launch script(String script) {
    return launch(List.of("/bin/bash", "-ec"), script.replace("RUN", SERVE).replace('⏎', '\n'));
  }

  private static String tp(Launch launch) {
    return launch
        .flag("--tensor-parallel-size", "--tp-size", "-tp")
        .map(LaunchTest::show)
        .orElse("absent");
  }

  private static String show(Text text) {
    return text.isKnown() ? text.chars() : "unknown";
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "python3 -m sglang.launch_server --tp 8",
        "/opt/venv/bin/python -u -m sglang.launch_server --tp-size=8",
        "python -msglang.launch_server --tensor-parallel-size 4 --tp 8",
        "sglang serve --tensor-parallel 8",
        "python -m sglang_router.launch_server --tp $(TP)",
        "env A=b numactl --interleave=all /usr/bin/vllm serve model -tp 8",
        "tini -- python -m vllm.entrypoints.openai.api_server --tensor_parallel_size=$(TP)",
      })
  void readsArgv(String argv) {
    assertThat(tp(launch(List.of(argv.split(" "))))).isEqualTo("8");
  }

  @Test
  void readsArgumentsOfTheImagesEntrypoint() {
    assertThat(tp(launch(List.of(), "--tp", "8"))).isEqualTo("8");
    assertThat(tp(launch(List.of(), "org/model", "--tp", "8"))).isEqualTo("8");
    assertThat(tp(launch(List.of(), "sh", "-c", SERVE + " --tp 8"))).isEqualTo("8");
    assertThat(launch(List.of(), "start.sh", "--tp", "8").engineFound()).isFalse();
    assertThat(launch(List.of("/start"), "--tp", "8").engineFound()).isFalse();
  }

  @Test
  void passesAScriptItsArguments() {
    assertThat(tp(launch(List.of("sh", "-c", "exec " + SERVE + " \"$@\"", "--"), "--tp", "8")))
        .isEqualTo("8");
    assertThat(tp(launch(List.of("sh", "-c", "eval \"" + SERVE + " $@\"", "--"), "--tp", "8")))
        .isEqualTo("8");
    assertThat(tp(launch(List.of("sh", "-c", "shift; " + SERVE + " $@", "sh"), "--tp", "8")))
        .isEqualTo("absent");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '§',
      textBlock =
          """
          exec RUN \\⏎  --tp 8 \\⏎  --port 1                      => 8
          RUN --tp "$TP"                                          => 8
          RUN --tp=${TP:-4}                                       => 8
          RUN --tp $(TP)                                          => 8
          RUN $EMPTY $FLAGS                                       => 8
          N=8; RUN --tp $N                                        => 8
          N=1; N+=6; RUN --tp $N                                  => 16
          TP=2 RUN --tp $TP                                       => 8
          cd /app &&⏎ N=2 && RUN --tp $N                          => 2
          RUN --tp 8 2>&1 | tee log; echo --tp 2                  => 8
          RUN --tp 8 > >(tee log) &⏎wait                          => 8
          RUN --tp 8 # --tp 2, isn't it⏎                          => 8
          true⏎# RUN --tp 2⏎RUN --tp 8                            => 8
          echo RUN --tp 2; pkill -f sglang.launch_server; RUN --tp 8 => 8
          cat <<-'END' >f⏎RUN --tp 2 "⏎ END⏎RUN --tp 8            => 8
          X=$(echo ")" '(' $(date)); RUN --tp 8                   => 8
          if [ $I = 0 ]; then RUN --tp 8; else RUN --tp 8; fi     => 8
          case $I in 0) N=8; RUN --tp $N;; *) RUN --tp 8;; esac   => 8
          eval "RUN --tp $TP"                                     => 8
          nohup bash -c 'RUN --tp $TP'                            => 8
          source /venv/bin/activate; RUN --tp $TP                 => 8
          RUN --tp $SECRET                                        => unknown
          RUN --tp $(SECRET)                                      => unknown
          RUN --tp $$(TP)                                         => unknown
          RUN --tp ${FROM_IMAGE:-8}                               => unknown
          RUN --tp ${EMPTY:-8}                                    => unknown
          RUN --tp ${TP%8}                                        => unknown
          RUN --tp $((TP * 2))                                    => 16
          RUN --tp "$(( ($TP + 1) / 2 - ${TP:-1} % 3 ))"          => 2
          N=$((TP / 4)); RUN --tp $((N * N))                      => 4
          RUN --tp $((TP * SECRET))                               => unknown
          RUN --tp $((TP / 0))                                    => unknown
          RUN --tp $((010))                                       => unknown
          RUN --tp $((TP ** 2))                                   => unknown
          RUN --tp $((TP > 4 ? 4 : TP))                           => unknown
          RUN --tp $(($(nproc) / 2))                              => unknown
          echo $((TP++)); RUN --tp $TP                            => unknown
          RUN --tp `nproc`                                        => unknown
          . /env.sh; RUN --tp $TP                                 => unknown
          [ -f x ] && TP=4; RUN --tp $TP                          => unknown
          if x; then TP=4; fi; RUN --tp $TP                       => unknown
          if x; then RUN --tp 4; else RUN --tp 8; fi              => unknown
          (( TP *= 2 )); RUN --tp $TP                             => unknown
          read TP < f; RUN --tp $TP                               => unknown
          for TP in 2 4; do RUN --tp $TP; done                    => unknown
          while :; do RUN --tp $TP; TP=4; done                    => unknown
          go() { RUN --tp $TP; }; TP=4; go                        => unknown
          function go { RUN --tp $TP; }; TP=4; go                 => unknown
          A=(--tensor-parallel-size 8); RUN "${A[@]}"             => unknown
          RUN --chat-template '--tp 2 x'                          => absent
          """)
  void readsScripts(String script, String expected) {
    Launch launch = script(script);
    assertThat(launch.engineFound()).isTrue();
    assertThat(tp(launch)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '§',
      textBlock =
          """
          export V=1; RUN                                => SCRIPT   => 1
          V=1; export V; RUN                             => SCRIPT   => 1
          export A=0 && export V=1⏎RUN                   => SCRIPT   => 1
          V=1 RUN                                        => SCRIPT   => 1
          env V=1 RUN                                    => SCRIPT   => 1
          if x; then export V=1; RUN; fi                 => SCRIPT   => 1
          export V=1; ./start.sh                         => SCRIPT   => 1
          V=1; RUN                                       => SCRIPT   => unknown
          export V=$(detect); RUN                        => SCRIPT   => unknown
          export V="${V:-1}"; RUN                        => FALLBACK => unknown
          : ${V:=1}; export V; RUN                       => FALLBACK => unknown
          if [ -z "$V" ]; then export V=1; fi; RUN       => FALLBACK => unknown
          [ -n "${V:-}" ] || export V=1; RUN             => FALLBACK => unknown
          if x; then export V=1; fi; RUN                 => MAYBE    => unknown
          V=1 RUN & V=2 RUN                              => MAYBE    => unknown
          V=1 ./start.sh                                 => MAYBE    => unknown
          go() { RUN; }; export V=1; go                  => MAYBE    => unknown
          """)
  void followsVariables(String script, Origin origin, String value) {
    Setting setting = script(script).setting("V").orElseThrow();
    assertThat(setting.origin()).isEqualTo(origin);
    assertThat(show(setting.value())).isEqualTo(value);
  }

  @Test
  void anotherCommandsVariableDoesNotReachTheEngine() {
    assertThat(script("V=1 other; RUN; export V=2").setting("V")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "RUN --node-rank $RANK --model-path $MODEL, false",
    "vllm serve $MODEL --port 1, false",
    "RUN $MORE --port 1, true",
    "RUN --trust-remote-code $MORE, true",
    "RUN --config /etc/server.yaml, true",
    "./start.sh, true",
  })
  void knowsWhenFlagsMayBeHidden(String script, boolean incomplete) {
    assertThat(script(script).incomplete()).isEqualTo(incomplete);
  }

  @Test
  void undoesAnyCorrectQuoting() {
    Random random = new Random(11);
    String alphabet = "ab {}\"'\\$`#;&|<>()=,\n";
    for (int i = 0; i < 2000; i++) {
      StringBuilder value = new StringBuilder("v");
      StringBuilder quoted = new StringBuilder("v");
      for (int n = random.nextInt(12); n > 0; n--) {
        char c = alphabet.charAt(random.nextInt(alphabet.length()));
        value.append(c);
        int style = random.nextInt(3);
        if (style == 0 && c != '\n') {
          quoted.append('\\').append(c);
        } else if (style == 1 && c != '\'') {
          quoted.append('\'').append(c).append('\'');
        } else {
          quoted.append("$`\"\\".indexOf(c) < 0 ? "\"" : "\"\\").append(c).append('"');
        }
      }
      Launch launch = script("RUN --value " + quoted.toString().replace("$", "$$") + " --tp 8");
      assertThat(launch.flag("--value")).as(quoted.toString()).contains(new Text(value.toString()));
      assertThat(tp(launch)).isEqualTo("8");
    }
  }

  @Test
  void whatFollowsALaunchNeverChangesItsFlagsNorFails() {
    Random random = new Random(13);
    String[] pieces =
        "$ $( ${ (( ( ) } { \" ' ` \\ << < > & && || ; ;; # = X= $X $@ if fi else for done case function eval export unset bash -c \n \t"
            .split(" ");
    for (int i = 0; i < 5000; i++) {
      StringBuilder junk = new StringBuilder();
      for (int n = random.nextInt(25); n > 0; n--) {
        junk.append(pieces[random.nextInt(pieces.length)]).append(random.nextBoolean() ? " " : "");
      }
      assertThat(tp(script("RUN --tp 8\n" + junk))).as(junk.toString()).isEqualTo("8");
    }
  }

  /** The limit only tells a hang from a result: quadratic work here would take hours. */
  @ParameterizedTest
  @Timeout(60)
  @ValueSource(
      strings = {
        "$(",
        "${",
        "(",
        "( ",
        "if ",
        "\"$(",
        "eval ",
        "bash -c ",
        "X=$X$X$TP;",
        "<<E ",
        "a&&",
        "RUN;",
        "for x;",
        "-a "
      })
  void survivesAMegabyteOf(String piece) {
    assertThat(tp(script(piece.repeat((1 << 20) / piece.replace("RUN", SERVE).length()))))
        .isEqualTo("absent");
  }

  @Test
  void aValueThatKeepsDoublingBecomesUnknown() {
    String[] env =
        Stream.concat(Stream.of("A=1"), Collections.nCopies(100, "A=$(A)$(A)").stream())
            .toArray(String[]::new);
    assertThat(tp(Launches.read(Launches.container(List.of(), List.of("--tp", "$(A)"), env))))
        .isEqualTo("unknown");
  }
}
