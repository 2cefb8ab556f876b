package dev.rankwire.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.aggregator.ArgumentsAccessor;
import org.junit.jupiter.params.provider.CsvSource;

class RankLayoutsTest {
  private static Parallelism sizes(
      Engine engine, int tp, int pp, int dp, int cp, boolean attention) {
    return new Parallelism(engine, tp, pp, dp, cp, attention);
  }

  /** A row starts with the engine, tp, pp, dp, cp, DP attention, GPUs, base and step. */
  private static RankLayout layout(ArgumentsAccessor row) {
    Parallelism sizes =
        sizes(
            row.get(0, Engine.class),
            row.getInteger(1),
            row.getInteger(2),
            row.getInteger(3),
            row.getInteger(4),
            row.getBoolean(5));
    return RankLayouts.of(sizes, row.getInteger(6), row.getInteger(7), row.getInteger(8));
  }

  /** Each rank as pod.gpu=key. */
  @ParameterizedTest
  @CsvSource({
    "SGLang, 4, 1, 1, 1, false, 2, 0, 1, 0.0=0 0.1=1 1.0=2 1.1=3",
    "SGLang, 2, 1, 1, 1, false, 8, 0, 1, 0.0=0 0.1=1",
    "SGLang, 2, 2, 1, 1, false, 2, 0, 1, 0.0=0 0.1=1 1.0=0 1.1=1",
    "SGLang, 2, 1, 2, 1, false, 8, 0, 2, 0.0=0 0.2=1 0.4=0 0.6=1",
    "SGLang, 4, 1, 1, 1, false, 4, 2, 1, 0.2=0 0.3=1 1.2=2 1.3=3",
    "SGLang, 4, 1, 2, 1, true,  4, 0, 1, 0.0=0 0.1=1 0.2=0 0.3=1",
    "SGLang, 4, 1, 2, 2, true,  4, 0, 1, 0.0=0 0.1=0 0.2=0 0.3=0",
    "SGLang, 4, 1, 1, 2, true,  4, 0, 1, 0.0=0 0.1=1 0.2=2 0.3=3",
    "vLLM,   1, 1, 4, 1, false, 2, 0, 1, 0.0=0 0.1=0 1.0=0 1.1=0",
    "vLLM,   2, 2, 1, 2, false, 2, 0, 1, 0.0=0 0.1=1 1.0=0 1.1=1 2.0=0 2.1=1 3.0=0 3.1=1",
  })
  void placesRanks(ArgumentsAccessor row) {
    String expected = row.getString(9);
    RankLayout layout = layout(row);
    assertThat(layout.ranks())
        .map(rank -> rank.pod() + "." + rank.gpu() + "=" + rank.deviceKey())
        .containsExactly(expected.split(" "));
  }

  @Test
  void vllmOrdersRanksByReplicaThenStage() {
    RankLayout layout = RankLayouts.of(sizes(Engine.vLLM, 2, 2, 2, 1, false), 4, 0, 1);
    assertThat(layout.pods()).isEqualTo(2);
    assertThat(layout.ranks().get(6)).isEqualTo(new Rank(1, 2, 0, 1, 1, 0));
  }

  @ParameterizedTest
  @CsvSource({
    "SGLang, 12, 1, 1, 1, false, 8, 0, 1, does not divide into pods of 8",
    "SGLang, 8, 1, 2, 1, false, 8, 0, 1, one pod only",
    "SGLang, 6, 4, 1, 1, false, 8, 0, 1, whole pipeline stages",
    "SGLang, 8, 1, 3, 1, true, 8, 0, 1, must be a multiple of dataParallelSize",
    "SGLang, 8, 1, 1, 3, false, 8, 0, 1, must be a multiple of contextParallelSize",
    "SGLang, 2, 2, 1, 1, false, 8, 0, 2, --gpu-id-step",
    "SGLang, 1, 1, 1, 1, false, 8, 8, 1, --base-gpu-id 8",
    "SGLang, 1, 1, 1, 1, false, 8, 0, 0, --gpu-id-step 0",
    "SGLang, 0, 1, 1, 1, false, 8, 0, 1, at least 1",
    "vLLM, 65536, 65536, 65536, 1, false, 8, 0, 1, at most 4096",
    "vLLM, 8, 1, 8, 1, true, 8, 0, 1, dataParallelAttention is SGLang",
    "vLLM, 6, 1, 4, 1, false, 8, 0, 1, whole data-parallel replicas",
  })
  void refusesWhatTheEngineCannotRun(ArgumentsAccessor row) {
    String message = row.getString(9);
    assertThatThrownBy(() -> layout(row))
        .isInstanceOfSatisfying(
            Refusal.class, r -> assertThat(r.reason()).isEqualTo(Reason.InvalidLayout))
        .hasMessageContaining(message);
  }

  @Test
  void noTwoRanksShareAGpuAndKeysHaveNoGaps() {
    Random random = new Random(7);
    int accepted = 0;
    for (int i = 0; i < 5000; i++) {
      Parallelism sizes =
          sizes(
              random.nextBoolean() ? Engine.SGLang : Engine.vLLM,
              1 << random.nextInt(6),
              1 + random.nextInt(4),
              1 + random.nextInt(4),
              1 + random.nextInt(2),
              random.nextBoolean());
      int gpus = 1 + random.nextInt(8);
      RankLayout layout;
      try {
        layout = RankLayouts.of(sizes, gpus, random.nextInt(2), 1 + random.nextInt(2));
      } catch (Refusal refusal) {
        continue;
      }
      accepted++;
      List<Rank> ranks = layout.ranks();
      assertThat(ranks)
          .hasSize(sizes.worldSize())
          .allMatch(r -> r.gpu() < gpus && r.pod() < layout.pods());
      assertThat(ranks).map(r -> List.of(r.pod(), r.gpu())).doesNotHaveDuplicates();
      assertThat(ranks.stream().map(r -> List.of(r.tpRank(), r.ppRank(), r.dpRank())).distinct())
          .hasSize(sizes.worldSize() / sizes.repeatsForContext());
      TreeSet<Integer> keys = new TreeSet<>(ranks.stream().map(Rank::deviceKey).toList());
      assertThat(keys).hasSize(keys.last() + 1);
    }
    assertThat(accepted).isGreaterThan(500);
  }

  @Test
  void matchesWhatSglangComputes() throws IOException {
    String corpus = System.getenv("RANKWIRE_CORPUS");
    assumeTrue(corpus != null, "RANKWIRE_CORPUS is not set");
    JsonNode cases =
        new ObjectMapper().readTree(Path.of(corpus, "..", "sglang-layouts.json").toFile());
    assertThat(cases).isNotEmpty();
    for (Map.Entry<String, JsonNode> entry : cases.properties()) {
      JsonNode given = entry.getValue().get("layout");
      Parallelism sizes =
          sizes(
              Engine.SGLang,
              given.get("tensorParallelSize").asInt(),
              given.path("pipelineParallelSize").asInt(1),
              given.path("dataParallelSize").asInt(1),
              given.path("contextParallelSize").asInt(1),
              given.path("dataParallelAttention").asBoolean());
      List<Rank> expected = new ArrayList<>();
      for (JsonNode rank : entry.getValue().get("ranks")) {
        int[] f =
            Stream.of("pod", "gpu", "tp", "pp", "dp", "key")
                .mapToInt(n -> rank.get(n).asInt())
                .toArray();
        expected.add(new Rank(f[0], f[1], f[2], f[3], f[4], f[5]));
      }
      int pods = given.path("pods").asInt(1);
      int base = given.path("baseGpuId").asInt();
      assertThat(RankLayouts.of(sizes, base + sizes.worldSize() / pods, base, 1))
          .as(entry.getKey())
          .isEqualTo(new RankLayout(pods, expected));
    }
  }
}
