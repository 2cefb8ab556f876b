package dev.rankwire.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.plan.Engine;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizesTest {
  private static final String[] ENV = {"LWS_GROUP_SIZE=2", "LOCAL=8", "FROM_SECRET"};

  private static String shown(Sizes sizes) {
    return sizes.engineName().orElse("none") + ": " + sizes;
  }

  private static Sizes read(String script, Declared declared) {
    return Sizes.of(Launches.script(script, ENV), declared);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '§',
      textBlock =
          """
          sglang serve                                                 => SGLang: TP 1
          python3 -m sglang.cli.main serve --tp 4 --pp 2               => SGLang: TP 4, PP 2
          python3 /src/sglang/launch_server.py --tp 4 --dp 2           => SGLang: TP 4, DP 2
          sglang serve --tp 8 --enable-dp-attention --attn-cp-size 2   => SGLang: TP 8
          sglang serve --tp 8 --dp 2 --enable-dp-attention --attn-cp-size 2 => SGLang: TP 8, DP 2, CP 2 (DP attention)
          sglang serve --tp 8 --dp 2 --enable-prefill-cp               => SGLang: TP 8, DP 2, CP 4 (DP attention)
          sglang serve --tp 8 --dwdp-size 8                            => SGLang: TP 8, DP 8 (DP attention)
          python3 -m vllm.entrypoints.grpc_server -tp 8 -pcp 2 -dcp 4  => vLLM: TP 8, CP 2
          vllm serve m -dp $((LWS_GROUP_SIZE * LOCAL)) --port $PORT    => vLLM: TP 1, DP 16
          vllm serve m -tp $FROM_SECRET                                => vLLM: TP ?
          vllm serve m -tp 2 -pp $(nproc)                              => vLLM: TP 2, PP ?
          vllm serve m --config /etc/vllm.yaml                         => vLLM: TP ?
          mpirun trtllm-serve m --tp_size 4                            => TensorRT-LLM: TP 4
          python3 -m dynamo.trtllm --extra-engine-args /e.yaml         => TensorRT-LLM: TP ?
          cat /usr/bin/trtllm-serve; python3 my_launch_server.py       => none: unknown
          ray start --block                                            => none: unknown
          """)
  void theCommandGivesTheEngineAndItsSizes(String script, String expected) {
    assertThat(shown(read(script, Declared.NOTHING))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "vllm/vllm-openai:latest, --model m --tensor-parallel-size 4, vLLM: TP 4",
    "vllm/vllm-openai:latest, serve m -tp 4, vLLM: TP 4",
    "own/image, m --max-model-len 9 --tensor-parallel-size 4, vLLM: TP 4",
    "own/image, --model-path m --tp 4, SGLang: TP 4",
    "own/image, --tensor-parallel-size 4, none: TP 4"
  })
  void theImageOrTheFlagsSuggestWhatTheEntrypointStarts(
      String image, String args, String expected) {
    EngineContainer container =
        new EngineContainer(
            "engine",
            image,
            List.of(),
            List.of(args.split(" ")),
            List.of(),
            false,
            EngineContainer.UNKNOWN.devices(),
            List.of());
    assertThat(shown(Sizes.of(container, Declared.NOTHING))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"./start.sh, false", "vllm serve m -tp $N, false", "vllm serve m, true"})
  void theResourceServesWhereTheCommandHidesOrOmitsASize(String script, boolean warns) {
    Sizes sizes = read(script, new Declared(Engine.vLLM, 8, null, null, null, null, null));
    assertThat(shown(sizes)).isEqualTo("vLLM: TP 8");
    assertThat(sizes.mismatch()).isEmpty();
    assertThat(sizes.warnings()).hasSize(warns ? 1 : 0);
  }

  @Test
  void oneMismatchListsEveryDifferenceAndTheCommandWins() {
    Sizes sizes =
        read(
            "sglang serve --tp 8 --dp 2 --enable-dp-attention",
            new Declared(Engine.vLLM, 4, 1, 1, 1, false, null));
    assertThat(shown(sizes)).isEqualTo("SGLang: TP 8, DP 2 (DP attention)");
    assertThat(sizes.mismatch().orElseThrow().message())
        .contains(
            "engine is vLLM",
            "tensorParallelSize is 4, and the command gives 8",
            "dataParallelSize is 1",
            "dataParallelAttention is false")
        .doesNotContain("pipelineParallelSize");
  }

  @ParameterizedTest
  @CsvSource({
    "sglang serve --tp $FROM_SECRET, true",
    "sglang serve --tp $(FROM_A_WEBHOOK), true",
    "N=${N:-4}; sglang serve --tp $((N * FROM_SECRET)), true",
    "sglang serve $MORE, true",
    "sglang serve --tp $(nproc), false",
    "source /env.sh; sglang serve --tp $N, false",
    "sglang serve --tp $HOSTNAME, false",
    "./start.sh, false"
  })
  void knowsWhetherTheWrapperWillSeeAHiddenSize(String script, boolean seen) {
    Sizes sizes = read(script, Declared.NOTHING);
    assertThat(sizes.parallelism()).isEmpty();
    assertThat(sizes.areKnownAtStart()).isEqualTo(seen);
    assertThat(
            Sizes.of(
                    Launches.running(
                        Launches.script(script.replace("$(FROM_A_WEBHOOK)", "2"), "FROM_SECRET=2")),
                    Declared.NOTHING)
                .parallelism()
                .isPresent())
        .isEqualTo(seen);
  }
}
