package dev.rankwire.hardware.dump;

import static dev.rankwire.hardware.dump.Samples.fixture;
import static dev.rankwire.hardware.dump.Samples.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Vendor;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MooncakeMatrixTest {
  private static final String MATRIX = fixture("mooncake.json");

  @Test
  void gpusShareOutTheirPreferredNics() {
    assertThat(outcome(MATRIX)).isEqualTo("mlx5_0 mlx5_2 mlx5_3 mlx5_10");
    assertThat(outcome("$ cat topo.json\n```json\n" + MATRIX + "```\nThanks {all}"))
        .isEqualTo(outcome(MATRIX));
    assertThat(outcome(MATRIX.replace("]]\n", "]], // the last\n"))).isEqualTo(outcome(MATRIX));
    Gpu gpu = Dumps.read(MATRIX).gpus().get(0);
    assertThat(Stream.of("mlx5_0", "mlx5_1", "mlx5_3").map(gpu::distanceTo))
        .containsExactly(Distance.PXB, Distance.NODE, Distance.SYS);
  }

  @Test
  void onlyHipKeysNameAVendor() {
    assertThat(Dumps.read(MATRIX).vendor()).isNull();
    assertThat(Dumps.read(MATRIX.replace("cuda", "hip")).vendor()).isEqualTo(Vendor.AMD);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'cpu:0': [['a0','a1'],[]], 'cuda:0': [['a0','a1'],[]]} | AmbiguousNics: no NIC is within
          {'cpu:0': [['a0'],[]], 'musa:0': [['a0'],[]]}           | NoGpus
          {'cuda:0': [['a0'],[]], 'cuda:2': [['a1'],[]]}          | only GPUs [0, 2]
          {'cuda:0': [['a0'],[]], 'cuda:0': [['a1'],[]]}          | a key twice
          {'cuda:0': ['a0', 'a1']}                                | not two lists
          {'cuda:0': [['a0;id'],[]]}                              | not an RDMA device name
          {'cuda:0': [[],[]]}                                     | NoNics
          'cuda:1': [['a0'],[]]}                                  | cut off
          """)
  void refuses(String json, String why) {
    assertThat(outcome(json.replace('\'', '"'))).contains(why);
  }
}
