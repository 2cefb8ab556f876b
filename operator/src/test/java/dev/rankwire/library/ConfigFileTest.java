package dev.rankwire.library;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rankwire.Refusal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In the tables, ~ is a line break and @ the planned value. */
class ConfigFileTest {
  private static final String VALUE = "\"{\\\"0\\\":\\\"ib0\\\",\\\"1\\\":\\\"ib1\\\"}\"";

  private static Pod pod(String path) {
    return Pod.sglang(2, Pod.HICACHE + " --hicache-storage-backend-extra-config @" + path);
  }

  private static String fill(Pod pod, String contents) {
    return pod.setup().configFiles().get(0).fill(expanded(contents), pod.plan());
  }

  private static String expanded(String text) {
    return text.replace('~', '\n').replace("@", VALUE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '§',
      textBlock =
          """
          /m.yaml ; # 🙂~---~a: 010 # kept~             ; # 🙂~---~device_name: @~a: 010 # kept~
          /m.YML  ; ~  a:~    device_name: x~           ; ~  device_name: @~  a:~    device_name: x~
          /m.yaml ; {"a": 1}                            ; {device_name: @, "a": 1}
          /m.yaml ; a: 🙂~'device_name': x,y # why~b: 1 ; a: 🙂~device_name: @ # why~b: 1
          /m.yaml ; device_name:~b: 1                   ; device_name: @~b: 1
          /m.yaml ; device_name: >~  x,~  y~~b: 1       ; device_name: @~~b: 1
          /m.yaml ; device_name:~  0: x~  1: y~b: 1     ; device_name: @~b: 1
          /m.yaml ; device_name: x~device_name: y~      ; device_name: x~device_name: @~
          /m.toml ; a = 1~[t]~b = 2~                    ; device_name = @~a = 1~[t]~b = 2~
          /m.toml ; # device_name = "x"~a = 1           ; device_name = @~# device_name = "x"~a = 1
          /m.toml ; a = [1]~device_name="x\\"#" # why~  ; a = [1]~device_name=@ # why~
          /m.toml ; "device_name" = ''~[t]              ; "device_name" = @~[t]
          """)
  void fillsAFileAndKeepsTheRest(String path, String before, String after) {
    assertThat(fill(pod(path), before)).isEqualTo(expanded(after));
    assertThat(fill(pod(path), after)).isEqualTo(expanded(after));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '§',
      textBlock =
          """
          /m.yaml ; - a                            ; one YAML mapping
          /m.yaml ; a: [                           ; one YAML mapping
          /m.yaml ; a: 1~---~b: 2                  ; one YAML mapping
          /m.yaml ; a: &n x~device_name: *n        ; device_name: @
          /m.yaml ; device_name: &n x~a: *n        ; device_name: @
          /m.toml ; [t]~device_name = "x"          ; device_name = @
          /m.toml ; [device_name]~0 = "x"          ; device_name = @
          /m.toml ; device_name."0" = "x"          ; device_name = @
          /m.toml ; device_name = '''~x'''         ; device_name = @
          /m.toml ; a = '''~device_name = "x"~'''  ; device_name = @
          """)
  void refusesWhatItCannotEditSafely(String path, String contents, String fix) {
    assertThatThrownBy(() -> fill(pod(path), contents))
        .isInstanceOf(Refusal.class)
        .hasMessageContainingAll(path, expanded(fix));
  }

  @ParameterizedTest
  @CsvSource({
    "/m.json, '\"device_name\": $'",
    "/m.yml, device_name: $",
    "/m.toml, device_name = $"
  })
  void anUnfilledFileIsToldItsOwnLine(String path, String line) {
    assertThat(pod(path).setup().configFiles().get(0).unfilled().message()).contains(line);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '§',
      textBlock =
          """
          /m.json ; {}                                ; "local_hostname": "10.0.0.7"
          /m.json ; {"local_hostname": "localhost"}   ; "local_hostname": "10.0.0.7"
          /m.json ; {"local_hostname": "node-1"}      ; "local_hostname": "node-1"
          /m.yaml ; # local_hostname: a~b: 1          ; local_hostname: "10.0.0.7"
          /m.yaml ; local_hostname:~b: 1              ; local_hostname: "10.0.0.7"
          /m.yaml ; local_hostname: node-1            ; local_hostname: node-1
          /m.toml ; local_hostname = '127.0.0.1'      ; local_hostname = "10.0.0.7"
          """)
  void aPodsCopyAnnouncesAnAddressThatOthersCanReach(String path, String contents, String line) {
    Pod pod = pod(path);
    assertThat(pod.setup().configFiles().get(0).fill(expanded(contents), pod.plan(), "10.0.0.7"))
        .containsOnlyOnce(line)
        .contains(VALUE);
  }

  @Test
  void theFileInTheVariableIsJsonWhateverItsName() {
    Pod pod = Pod.sglang(2, Pod.HICACHE).env("SGLANG_HICACHE_MOONCAKE_CONFIG_PATH", "/m.yaml");
    assertThat(fill(pod, "{}")).isEqualTo(expanded("{\"device_name\": @}"));
  }
}
