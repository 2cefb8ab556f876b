package dev.rankwire.hardware.dump;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.Pasted;
import dev.rankwire.hardware.PciAddress;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a machine from what hardware tools print: one dump that gives distances, and any companions
 * that add facts to it. Each reader finds its own part of a text and passes over the rest, so
 * prompts, fences and the remainder of a bug report need no removing.
 */
public final class Dumps {
  /** In characters. The largest real file seen, an hwloc export, has 137,000. */
  public static final int MAX_LENGTH = 512 * 1024;

  /** A log may repeat a matrix once for each rank. */
  static final int MAX_MATRICES = 64;

  private Dumps() {}

  public static Machine read(String text) {
    return read(Map.of("the dump", text));
  }

  /** Reads the files of one node, given by the name that messages should call them. */
  public static Machine read(Map<String, String> files) {
    Set<Machine> machines = new LinkedHashSet<>();
    List<NicLists.Port> ports = new ArrayList<>();
    List<List<PciAddress>> gpuLists = new ArrayList<>();
    for (Map.Entry<String, String> file : files.entrySet()) {
      if (file.getValue().length() > MAX_LENGTH) {
        throw tooLarge(file.getKey(), MAX_LENGTH, "characters");
      }
      String text = Pasted.plain(file.getValue());
      List<String> lines = Undecorated.lines(text);
      boolean anything = false;
      for (Machine machine : machinesIn(text, lines)) {
        machines.add(machine);
        anything = true;
      }
      anything |= ports.addAll(NicLists.read(lines));
      List<PciAddress> gpus = GpuList.read(lines);
      if (!gpus.isEmpty()) {
        gpuLists.add(gpus);
      } else if (!anything) {
        throw Unreadable.refusal(file.getKey(), text);
      }
    }
    if (machines.isEmpty()) {
      throw Unreadable.companionAlone(ports.isEmpty());
    }
    if (machines.size() > 1) {
      throw invalid(
          "there are %d different topology dumps. Give one dump, of one node", machines.size());
    }
    Machine machine = NicLists.merge(machines.iterator().next(), ports);
    for (List<PciAddress> gpus : gpuLists) {
      machine = GpuList.merge(machine, gpus);
    }
    return machine;
  }

  private static List<Machine> machinesIn(String text, List<String> lines) {
    String openLine = text.substring(text.lastIndexOf('\n') + 1);
    List<Machine> machines = new ArrayList<>(SmiMatrix.read(lines, openLine));
    machines.addAll(MooncakeMatrix.read(text));
    for (Element root : Element.roots(text)) {
      machines.add(root.name().equals("system") ? NcclXml.read(root) : HwlocXml.read(root));
    }
    return machines;
  }

  static Refusal invalid(String format, Object... values) {
    return new Refusal(Reason.InvalidDump, String.format(Locale.ROOT, format, values));
  }

  static Refusal tooLarge(String what, int limit, String unit) {
    return new Refusal(
        Reason.InputTooLarge,
        what
            + " has more than "
            + limit
            + " "
            + unit
            + ", which is the limit. Give the output for one node");
  }

  static void checkSize(int gpus, int nics) {
    if (gpus > Machine.MAX_GPUS) {
      throw tooLarge("the dump", Machine.MAX_GPUS, "GPUs");
    }
    if (nics > Machine.MAX_NICS) {
      throw tooLarge("the dump", Machine.MAX_NICS, "NICs");
    }
  }

  /** Refuses a name that would not be safe to inject. */
  static Nic nic(String name) {
    if (!name.matches(Nic.NAME_SYNTAX)) {
      throw invalid(
          "'%s' is not an RDMA device name, which has up to 63 letters, digits, '_', '.' and '-'",
          excerpt(name));
    }
    return Nic.named(name);
  }

  /** Enough of the user's text to find it by, and safe to print. */
  static String excerpt(String text) {
    return text.substring(0, Math.min(text.length(), 64)).replaceAll("[^ -~]", "?");
  }

  /** A speed that a NodeTopology could declare, or null: some plugins report nonsense. */
  static @Nullable Integer speed(double gbps) {
    return gbps >= 1 && gbps <= 100_000 ? (int) Math.round(gbps) : null;
  }

  /** A NUMA node that a NodeTopology could declare, or null, as for -1, N/A or a range. */
  static @Nullable Integer numa(String text) {
    return text.matches("\\d{1,3}") ? Integer.valueOf(text) : null;
  }
}
