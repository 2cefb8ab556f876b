package dev.rankwire.library;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.launch.Text;
import dev.rankwire.plan.NodePlan;
import dev.rankwire.plan.PodPlan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A list of NICs that the user wrote.
 *
 * @param source the variable or flag that holds it
 * @param ports those that it gives each name, if any
 * @param excludes whether it names the NICs to leave out
 * @param byPrefix whether each name also takes the longer ones that start with it
 */
public record OwnList(
    String source,
    List<String> names,
    Map<String, Set<String>> ports,
    boolean excludes,
    boolean byPrefix) {
  private static final Pattern TCP_INTERFACE =
      Pattern.compile("(eth|en[a-z]?|bond|net|ib|br|vlan)\\d.*|lo");
  private static final Pattern RDMA_DEVICE =
      Pattern.compile("(mlx|ib[a-z]|roce|rdma|bnxt|ionic|[ie]rdma|efa|hfi|qedr).*");

  /** The variables that list NICs, and the library that reads each. */
  private static final Map<String, Library> VARIABLES =
      new TreeMap<>(
          Map.of(
              "NCCL_IB_HCA", Library.NCCL,
              "UCX_NET_DEVICES", Library.UCX,
              "UCC_NET_DEVICES", Library.UCC,
              "NVSHMEM_HCA_LIST", Library.NVSHMEM,
              "NVSHMEM_HCA_PE_MAPPING", Library.NVSHMEM,
              "NVSHMEM_HCA_PREFIX", Library.NVSHMEM,
              "DEEP_EP_DEVICE_TO_HCA_MAPPING", Library.DeepEP,
              "MORI_RDMA_DEVICES", Library.MoRI,
              "MC_TE_FILTERS", Library.Mooncake,
              "MC_MS_FILTERS", Library.Mooncake));

  /** Those that the user gives a library, where they can be read. */
  static List<OwnList> of(Library library, EngineFacts facts) {
    Map<String, Text> written = new LinkedHashMap<>();
    VARIABLES.keySet().stream()
        .filter(name -> VARIABLES.get(name) == library && facts.userSets(name))
        .forEach(
            name -> facts.launch().variable(name).ifPresent(value -> written.put(name, value)));
    if (library == Library.MoRI) {
      MoriSetup.flag(facts.launch()).ifPresent(value -> written.put(MoriSetup.FLAG, value));
    }
    written
        .values()
        .removeIf(
            value ->
                !value.isKnown() || Placeholders.occurIn(value) || value.chars().startsWith("{"));
    return written.entrySet().stream()
        .map(list -> parse(list.getKey(), list.getValue().chars()))
        .toList();
  }

  /** Reads {@code ^=a:1,b}, and entries such as {@code 0:a:1} that have numbers around the name. */
  public static OwnList parse(String source, String text) {
    if (text.equals("all")) {
      return new OwnList(source, List.of(), Map.of(), true, false);
    }
    Map<String, Set<String>> ports = new LinkedHashMap<>();
    for (String entry : text.replaceFirst("^\\^?=?", "").split(",", -1)) {
      List<String> pieces =
          Stream.of(entry.strip().split(":")).dropWhile(piece -> piece.matches("\\d*+")).toList();
      if (!pieces.isEmpty()) {
        Set<String> given = ports.computeIfAbsent(pieces.get(0), name -> new TreeSet<>());
        pieces.stream().skip(1).limit(1).filter(port -> port.matches("\\d++")).forEach(given::add);
      }
    }
    boolean byPrefix =
        source.equals("NVSHMEM_HCA_PREFIX")
            || (source.equals("NCCL_IB_HCA") && !text.matches("(?s)\\^?=.*"));
    return new OwnList(source, List.copyOf(ports.keySet()), ports, text.startsWith("^"), byPrefix);
  }

  private boolean matches(String name, Nic nic) {
    return byPrefix ? nic.name().startsWith(name) : nic.name().equals(name);
  }

  public boolean takes(Nic nic) {
    return excludes != names.stream().anyMatch(name -> matches(name, nic));
  }

  private boolean namesAnotherPortOf(Nic nic) {
    Set<String> given = ports.getOrDefault(nic.name(), Set.of());
    return !excludes && !given.isEmpty() && !given.contains(String.valueOf(nic.port()));
  }

  boolean namesOnlyTcpInterfaces() {
    return !excludes
        && !names.isEmpty()
        && names.stream().allMatch(TCP_INTERFACE.asMatchPredicate());
  }

  /** Whether it names RDMA devices, whatever the node has. */
  boolean namesRdmaDevices() {
    return !excludes && names.stream().anyMatch(RDMA_DEVICE.asMatchPredicate());
  }

  /** Whether some NIC of the machine has one of its names, or one that differs only in numbers. */
  boolean fitsNamesOf(Machine machine) {
    return machine.nics().stream()
        .anyMatch(
            nic ->
                names.stream()
                    .anyMatch(name -> matches(name, nic) || shape(name).equals(shape(nic.name()))));
  }

  private static String shape(String name) {
    return name.replaceAll("\\d++", "0");
  }

  /** What is wrong with it on this node, each as a phrase that follows its source. */
  public List<String> faults(NodePlan node, List<Nic> needed, EngineFacts facts) {
    List<String> faults = new ArrayList<>();
    List<Nic> all = node.machine().nics();
    List<String> absent =
        names.stream()
            .filter(name -> !excludes && all.stream().noneMatch(nic -> matches(name, nic)))
            .filter(name -> !source.startsWith("UC") || RDMA_DEVICE.matcher(name).matches())
            .toList();
    if (!absent.isEmpty()) {
      faults.add("names " + String.join(",", absent) + ", which the node lacks");
    }
    // A pattern cannot take a NIC that does not open, as those of other pods do not.
    Map<String, List<Nic>> leftOut = new LinkedHashMap<>();
    node.leftOut().stream()
        .filter(out -> takes(out.nic()))
        .filter(
            out -> names.contains(out.nic().name()) || !(out.nic().down() || facts.hasOwnNics()))
        .forEach(
            out -> leftOut.computeIfAbsent(out.why(), why -> new ArrayList<>()).add(out.nic()));
    leftOut.forEach(
        (why, nics) ->
            faults.add(
                "takes %s, which the plan leaves out (%s)".formatted(Nics.names(nics), why)));
    List<Nic> missing = needed.stream().filter(nic -> !takes(nic)).toList();
    if (!missing.isEmpty()) {
      faults.add("misses " + Nics.names(missing));
    }
    List<Nic> onOtherPorts = node.nics().stream().filter(this::namesAnotherPortOf).toList();
    if (!onOtherPorts.isEmpty()) {
      faults.add("names other ports than " + Nics.withPorts(onOtherPorts));
    }
    return faults;
  }

  /** {@code plan} is null where the hardware is not known. */
  Optional<Finding> warning(@Nullable PodPlan plan, EngineFacts facts) {
    List<String> faults;
    if (plan == null
        ? namesOnlyTcpInterfaces()
        : namesOnlyTcpInterfaces() && !fitsNamesOf(plan.node().machine())) {
      faults =
          List.of("names no RDMA device (" + String.join(",", names) + "), which leaves only TCP");
    } else {
      faults = plan == null ? List.of() : faults(plan.node(), facts.neededNics(plan), facts);
    }
    String planned = plan == null ? "" : ": " + Nics.names(facts.listedNics(plan));
    return faults.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Finding(
                Reason.OwnListSuspect,
                "%s %s. Correct it, or remove it to get the planned NICs%s"
                    .formatted(source, String.join("; ", faults), planned)));
  }
}
