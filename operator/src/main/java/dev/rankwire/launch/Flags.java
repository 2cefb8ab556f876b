package dev.rankwire.launch;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.plan.Engine;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An engine's flags, read as argparse reads them: abbreviations count, and the last one wins. */
public final class Flags {
  /** Flags of their own, though they look like abbreviations of others. */
  private static final Set<String> WHOLE_NAMES =
      Set.of("--hicache-storage-backend", "--device", "--data-parallel-size", "--model", "--mode");

  /** After any other flag, an unknown word could be more flags instead of a value. */
  private static final Pattern TAKES_A_VALUE =
      Pattern.compile(
          "-(size|local|path|dir|addr|address|url|host|port|rank|id|step|name|key|model|nnodes|tp|pp|dp"
              + "|device|backend|config|mode|format|dtype|parser|level|len|length|static|tokens"
              + "|requests|seqs|utilization|ratio|timeout|experts|bs|gb|count|file|template|policy|type"
              + "|revision|quantization|endpoint|namespace|fraction|interval|steps|method|algorithm)$"
              + "|^--(max|min|num)-|^-(n|r|pcp|dcp|dp[lnrapb])$");

  private static final Pattern SELECTS_A_TRANSPORT =
      Pattern.compile(".*((transfer|a2a|all2all|ep|offloading)-backend|connector|transfer-config)");

  private static final int MAX_JSON_DEPTH = 8;
  private static final ObjectMapper JSON = new ObjectMapper();

  static final Flags UNKNOWN = new Flags(List.of(), List.of(Text.UNKNOWN));

  private record Flag(String name, Text value) {}

  private final List<Flag> flags;

  /** The words that may turn out to be more flags. */
  private final List<Text> unreadableWords;

  private Flags(List<Flag> flags, List<Text> unreadableWords) {
    this.flags = flags;
    this.unreadableWords = unreadableWords;
  }

  static Flags parse(Engine engine, List<Text> words) {
    List<Flag> flags = new ArrayList<>();
    List<Text> unreadable = new ArrayList<>();
    Map<String, ObjectNode> dotted = new LinkedHashMap<>();
    for (int i = 0; i < words.size(); i++) {
      Text word = words.get(i);
      if (!word.chars().startsWith("-")) {
        boolean model = engine != Engine.SGLang && i == 0 && words.size() > 1;
        if (!model && !word.isKnown()) {
          unreadable.add(word);
        }
        continue;
      }
      String[] sides = word.chars().split("=", 2);
      String name = sides[0].replace('_', '-');
      if (!new Text(name).isKnown()) {
        unreadable.add(word);
      }
      Text value = new Text(sides.length == 2 ? sides[1] : "");
      if (sides.length == 1 && i + 1 < words.size() && !words.get(i + 1).chars().startsWith("-")) {
        value = words.get(++i);
        if (value.isOneHole() && !TAKES_A_VALUE.matcher(name).find()) {
          unreadable.add(value);
        }
      }
      // Dynamo's takes several words, as in --connector kvbm nixl.
      while (name.equals("--connector")
          && i + 1 < words.size()
          && words.get(i + 1).chars().matches("\\w++")) {
        value = new Text(value.chars() + " " + words.get(++i).chars());
      }
      int dot = name.indexOf('.');
      if (dot >= 0) {
        name = name.substring(0, dot);
        ObjectNode json = dotted.computeIfAbsent(name, unused -> JSON.createObjectNode());
        setField(json, sides[0].substring(dot + 1), value);
      } else {
        flags.add(new Flag(name, value));
      }
    }
    dotted.forEach((name, json) -> flags.add(new Flag(name, new Text(json.toString()))));
    return new Flags(flags, unreadable);
  }

  /** vLLM builds a JSON flag from pieces, such as {@code --kv-transfer-config.kv_role kv_both}. */
  private static void setField(ObjectNode json, String dottedPath, Text value) {
    List<String> path = List.of(dottedPath.split("\\.", MAX_JSON_DEPTH));
    ObjectNode parent = json;
    for (String key : path.subList(0, path.size() - 1)) {
      parent = parent.get(key) instanceof ObjectNode child ? child : parent.putObject(key);
    }
    String key = path.get(path.size() - 1);
    try {
      parent.set(key, JSON.readValue(value.chars(), JsonNode.class));
    } catch (JsonProcessingException plainText) {
      parent.put(key, value.chars());
    }
  }

  /** The value of a flag that has these spellings; an empty text for a switch. */
  public Optional<Text> get(String... spellings) {
    return flags.stream()
        .filter(flag -> Stream.of(spellings).anyMatch(spelling -> spells(flag.name(), spelling)))
        .map(Flag::value)
        .reduce((earlier, later) -> later);
  }

  public boolean has(String... spellings) {
    return get(spellings).isPresent();
  }

  /** Whether the flag has this value for certain. */
  public boolean is(String spelling, String value) {
    return get(spelling).filter(text -> text.is(value)).isPresent();
  }

  /** Whether there may be flags that we cannot see. */
  public boolean incomplete() {
    return hidden().isPresent();
  }

  /** The hole in which more flags may stand, if there is one. */
  public Optional<Text> hidden() {
    if (has("--config") || !unreadableWords.stream().allMatch(Text::isKnownAtStart)) {
      return Optional.of(Text.UNKNOWN);
    }
    return unreadableWords.isEmpty() ? Optional.empty() : Optional.of(Text.FROM_ENVIRONMENT);
  }

  /** The evidence for a flag that is not among those that we can see. */
  public Evidence ifAbsent() {
    return incomplete() ? Evidence.Maybe : Evidence.No;
  }

  /** Whether some backend or connector flag names this lower-case word. */
  Evidence selects(String backend) {
    return flags.stream()
        .filter(flag -> SELECTS_A_TRANSPORT.matcher(flag.name()).matches())
        .map(flag -> flag.value().names(backend))
        .reduce(ifAbsent(), Evidence::or);
  }

  private static boolean spells(String name, String spelling) {
    return name.equals(spelling)
        || (name.length() > 3
            && name.startsWith("--")
            && spelling.startsWith(name)
            && !WHOLE_NAMES.contains(name));
  }
}
