package dev.rankwire.admission;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.Digest;
import dev.rankwire.api.PodSelector;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Fixtures;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WebhooksTest {
  private static final AdmissionOptions OPTIONS =
      new AdmissionOptions("home", "rankwire", new InetSocketAddress(9443), null);
  private static final String APP = "{matchLabels: {app: a}}";

  private static Selection selection(String name, int second, String selector) {
    return new Selection(
        "serving",
        name,
        Instant.ofEpochSecond(second).toString(),
        Json.mapper().convertValue(Fixtures.yaml(selector), PodSelector.class),
        "");
  }

  private static Standing standing(Webhooks webhooks, Selection selection) {
    return webhooks.standingOf(selection.namespace(), selection.name(), selection.selector());
  }

  @Test
  void theOlderSelectorWinsAndThenTheFirstName() {
    Selection older = selection("z", 1, APP);
    Selection first = selection("a", 2, APP);
    Selection second = selection("b", 2, APP);
    Selection other = selection("c", 0, "{matchLabels: {app: b}}");
    Map<String, String> pod = Map.of("app", "a");
    assertThat(Selection.winner(List.of(first, other, older), pod)).contains(older);
    assertThat(Selection.winner(List.of(second, first), pod)).contains(first);
    assertThat(Selection.winner(List.of(other), pod)).isEmpty();
  }

  @Test
  void anEditedSelectorIsNotInForceUnderItsOldEntry() {
    Selection before = selection("a", 0, APP);
    Selection after = selection("a", 0, "{matchLabels: {app: b}}");
    Webhooks old = Webhooks.of(OPTIONS, "", Set.of(), List.of(before));
    Webhooks edited = Webhooks.of(OPTIONS, "", Set.of(), List.of(after));
    assertThat(standing(old, before)).isInstanceOf(Standing.InForce.class);
    assertThat(standing(old, after)).isInstanceOf(Standing.Pending.class);
    assertThat(edited.digest()).isNotEqualTo(old.digest());
    assertThat(edited.namespacesChangedSince(old)).containsExactly("serving");
    assertThat(old.namespacesChangedSince(old)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{matchLabels: {app: -a}}",
        "{matchLabels: {'a b': c}}",
        "{matchExpressions: [{key: a..b/c, operator: Exists}]}",
        "{matchExpressions: [{key: app, operator: Exists, values: [a]}]}",
        "{matchExpressions: [{key: app, operator: In}]}"
      })
  void aSelectorThatKubernetesWouldRefuseIsLeftOut(String selector) {
    Selection faulty = selection("faulty", 0, selector);
    Webhooks webhooks = Webhooks.of(OPTIONS, "", Set.of(), List.of(faulty, selection("a", 1, APP)));
    assertThat(webhooks.selectors()).containsOnlyKeys("serving/a");
    assertThat(standing(webhooks, faulty).toString()).contains("Unavailable", "not valid");
  }

  @Test
  void entryNamesAreShortEnoughAndNeverClash() {
    String longest = "a".repeat(253);
    List<Selection> both =
        List.of(selection(longest, 0, APP), selection(Digest.of(longest), 1, APP));
    assertThat(Webhooks.of(OPTIONS, "", Set.of(), both).entries())
        .extracting(entry -> entry.getName())
        .doesNotHaveDuplicates()
        .allMatch(name -> name.length() <= 253);
  }

  @Test
  void theConfigurationStaysWithinWhatEtcdStoresAndKeepsTheOldest() throws Exception {
    String bundle = Authority.create(Instant.EPOCH).renewed(Instant.EPOCH).bundle();
    List<Selection> all =
        IntStream.range(0, 1000).mapToObj(i -> selection("model-" + i, i, APP)).toList();
    Webhooks webhooks = Webhooks.of(OPTIONS, bundle, Set.of(), all);
    assertThat(Json.write(webhooks.entries()).length()).isLessThan(1200 * 1024);
    assertThat(standing(webhooks, all.get(399))).isInstanceOf(Standing.InForce.class);
    assertThat(standing(webhooks, all.get(999)).toString()).contains("Unavailable", "is full");
  }
}
