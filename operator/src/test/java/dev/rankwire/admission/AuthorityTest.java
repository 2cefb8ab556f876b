package dev.rankwire.admission;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class AuthorityTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

  @Test
  void itIsDueWhenAThirdOfItsLifeIsLeft() throws Exception {
    Authority authority = Authority.create(NOW);
    Instant late = NOW.plus(Duration.ofDays(7 * 365));
    assertThat(authority.isDue(NOW.plus(Duration.ofDays(6 * 365)))).isFalse();
    assertThat(authority.isDue(late)).isTrue();
    assertThat(authority.renewed(late).isDue(late)).isFalse();
  }

  @Test
  void renewalsDoNotGrowTheSecret() throws Exception {
    Authority authority = Authority.create(NOW);
    for (int i = 0; i < 6; i++) {
      authority = authority.renewed(NOW);
    }
    assertThat(authority.roots()).hasSize(2);
    assertThat(authority.links()).hasSize(3);
    assertThat(Authority.fromFiles(authority.toFiles())).contains(authority);
  }

  @Test
  void aKeyOfAnotherRootIsNotUsed() throws Exception {
    Map<String, String> files = new HashMap<>(Authority.create(NOW).toFiles());
    files.put("ca.crt", Authority.create(NOW).bundle());
    assertThat(Authority.fromFiles(files)).isEmpty();
    assertThat(Authority.fromFiles(Map.of())).isEmpty();
  }

  @Test
  void aFileThatIsCutShortIsNotUsed() throws Exception {
    Map<String, String> whole = Authority.create(NOW).renewed(NOW).toFiles();
    Random random = new Random(1);
    for (int i = 0; i < 30; i++) {
      whole.forEach(
          (name, text) -> {
            Map<String, String> files = new HashMap<>(whole);
            files.put(name, text.substring(0, 1 + random.nextInt(100)));
            assertThat(Authority.fromFiles(files)).as(files.get(name)).isEmpty();
          });
    }
  }
}
