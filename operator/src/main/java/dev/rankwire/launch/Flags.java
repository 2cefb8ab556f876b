package dev.rankwire.launch;

import dev.rankwire.plan.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An engine's flags, read as argparse reads them: abbreviations count, and the last one wins. */
public final class Flags {
  /** Flags of their own, though they look like abbreviations of others. */
  private static final Set<String> WHOLE_NAMES =
      Set.of("--hicache-storage-backend", "--device", "--data-parallel-size");

  /** After any other flag, an unknown word could be more flags instead of a value. */
  private static final Pattern TAKES_A_VALUE =
      Pattern.compile(
          "-(size|local|path|dir|addr|address|url|host|port|rank|id|step|name|key|model|nnodes|tp|pp|dp"
              + "|device|backend|config|mode|format|dtype|parser|level|len|length|static|tokens"
              + "|requests|seqs|utilization|ratio|timeout)$");

  static final Flags UNKNOWN = new Flags(List.of(), true);

  private record Flag(String name, Text value) {}

  private final List<Flag> flags;
  private final boolean unreadableWords;

  private Flags(List<Flag> flags, boolean unreadableWords) {
    this.flags = flags;
    this.unreadableWords = unreadableWords;
  }

  static Flags parse(Engine engine, List<Text> words) {
    List<Flag> flags = new ArrayList<>();
    boolean unreadable = false;
    for (int i = 0; i < words.size(); i++) {
      Text word = words.get(i);
      if (!word.chars().startsWith("-")) {
        boolean model = engine == Engine.vLLM && i == 0 && words.size() > 1;
        unreadable |= !model && !word.isKnown();
        continue;
      }
      String[] sides = word.chars().split("=", 2);
      String name = sides[0].replace('_', '-');
      unreadable |= !new Text(name).isKnown();
      Text value = new Text(sides.length == 2 ? sides[1] : "");
      if (sides.length == 1 && i + 1 < words.size() && !words.get(i + 1).chars().startsWith("-")) {
        value = words.get(++i);
        unreadable |= value.equals(Text.UNKNOWN) && !TAKES_A_VALUE.matcher(name).find();
      }
      // vLLM builds a JSON flag from pieces such as --kv-transfer-config.kv_role.
      int dot = name.indexOf('.');
      flags.add(dot < 0 ? new Flag(name, value) : new Flag(name.substring(0, dot), Text.UNKNOWN));
    }
    return new Flags(flags, unreadable);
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
    return unreadableWords || has("--config");
  }

  /** Whether some backend or connector flag may hold this lower-case word. */
  boolean maySelect(String backend) {
    return incomplete()
        || flags.stream()
            .filter(flag -> flag.name().matches(".*(backend|connector|transfer-config)"))
            .map(Flag::value)
            .anyMatch(
                value ->
                    value.equals(Text.UNKNOWN)
                        || value.chars().toLowerCase(Locale.ROOT).contains(backend));
  }

  private static boolean spells(String name, String spelling) {
    return name.equals(spelling)
        || (name.length() > 3
            && name.startsWith("--")
            && spelling.startsWith(name)
            && !WHOLE_NAMES.contains(name));
  }
}
