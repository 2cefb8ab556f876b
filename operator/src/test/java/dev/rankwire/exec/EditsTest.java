package dev.rankwire.exec;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EditsTest {
  private static final Edits EDITS =
      new Edits(
          Map.of("RANKWIRE_NICS", "a,b", "ODD", "$1\\$(RANKWIRE_NICS)"),
          List.of(),
          Map.of("/etc/m.json", "/copy.json"),
          null);

  @ParameterizedTest
  @CsvSource(
      delimiter = '→',
      quoteCharacter = '`',
      textBlock =
          """
          $(RANKWIRE_NICS)                     → a,b
          x=$(RANKWIRE_NICS);$(RANKWIRE_NICS)  → x=a,b;a,b
          $$(RANKWIRE_NICS) $$                 → $a,b $$
          $(ODD)                               → $1\\$(RANKWIRE_NICS)
          $(HOME) $(hostname) $(RANKWIRE_NICS  → $(HOME) $(hostname) $(RANKWIRE_NICS
          $RANKWIRE_NICS ${RANKWIRE_NICS}      → $RANKWIRE_NICS ${RANKWIRE_NICS}
          $(RANKWIRE_FROM_IMAGE)               → mine
          /etc/m.json                          → /copy.json
          --config=@/etc/m.json                → --config=@/copy.json
          export A="/etc/m.json"; B=/etc/m.json; → export A="/copy.json"; B=/copy.json;
          ${A:-/etc/m.json}                    → ${A:-/copy.json}
          /etc/m.json.bak /old/etc/m.json /etc/mxjson → /etc/m.json.bak /old/etc/m.json /etc/mxjson
          """)
  void argumentsAndVariablesAreEditedAlike(String before, String after) {
    Command edited =
        EDITS.applyTo(
            new Command(
                List.of("engine", before),
                List.of("X=" + before, "HOME=/root", "RANKWIRE_FROM_IMAGE=mine")));
    assertThat(edited.arguments()).containsExactly("engine", after);
    assertThat(edited.environment().get(0)).isEqualTo("X=" + after);
  }

  @Test
  void theUsersEntriesKeepTheirOrderAndBytesAndWin() {
    List<String> own = List.of("b.c-d=\u00ff", "no equals sign", "A=1", "A=2", "ODD=", "=x");
    assertThat(EDITS.applyTo(new Command(List.of("\u00fe"), own)))
        .isEqualTo(
            new Command(
                List.of("\u00fe"),
                List.of(
                    "b.c-d=\u00ff",
                    "no equals sign",
                    "A=1",
                    "A=2",
                    "ODD=",
                    "=x",
                    "RANKWIRE_NICS=a,b")));
  }

  @ParameterizedTest
  @CsvSource({
    "OTHER=1,              PYTHONPATH=/hook",
    "PYTHONPATH=,          PYTHONPATH=/hook",
    "PYTHONPATH=/a:/b,     PYTHONPATH=/hook:/a:/b",
    "PYTHONPATH=/hook:/a,  PYTHONPATH=/hook:/a"
  })
  void pythonPathIsExtended(String before, String after) {
    Command command = new Command(List.of("engine"), List.of(before));
    assertThat(new Edits(Map.of(), List.of(), Map.of(), "/hook").applyTo(command).environment())
        .filteredOn(entry -> entry.startsWith("PYTHONPATH="))
        .containsExactly(after);
  }

  @ParameterizedTest
  @CsvSource({
    "e --disaggregation-ib-device $(RANKWIRE_NICS) -x, e -x",
    "e --mooncake-ib-device=$(RANKWIRE_NICS) -x,       e -x",
    "e --mooncake-ib-device= -x,                       e --mooncake-ib-device= -x",
    "e --other $(RANKWIRE_NICS) -x,                    e --other  -x"
  })
  void withNoNicSglangsDeviceFlagIsLeftOut(String before, String after) {
    Command command = new Command(List.of(before.split(" ")), List.of());
    assertThat(
            new Edits(Map.of("RANKWIRE_NICS", ""), List.of(), Map.of(), null)
                .applyTo(command)
                .arguments())
        .containsExactly(after.split(" "));
  }
}
