package dev.rankwire.hardware.dump;

import static java.util.Objects.requireNonNullElse;

import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Nic;
import dev.rankwire.hardware.PciAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads ibstat, ibstatus, ibv_devinfo, rdma link and ibdev2netdev, and merges what they say into a
 * machine by device name.
 */
final class NicLists {
  /** What a person writes after a line, such as "# storage" or "<- down". */
  private static final String REMARK = "(?: [^\\w'].*+)?";

  /** What a log or a parallel shell writes before every line, such as a time or a host. */
  private static final String PREFIX = "(?<prefix>(?:\\S++ ){0,4}?)";

  private static final Pattern DEVICE =
      Pattern.compile(
          PREFIX
              + "(?:CA:? '|hca_id: ?|Infiniband device ')(?<name>[^' ]++)'?(?: port (?<port>[1-9]\\d?) status:)?"
              + REMARK);
  private static final Pattern PORT = Pattern.compile("[Pp]ort:? ([1-9]\\d?):?" + REMARK);
  private static final Pattern NETDEV =
      Pattern.compile(
          PREFIX
              + "(?:(?<pci>\\p{XDigit}{4}:\\S++) )?(?<name>[\\w.-]++)(?: \\(.{0,400})? port (?<port>[1-9]\\d?) (?:\\((?<state>\\w++) ?\\) )?==> (?<netdev>\\S++) \\((?<link>Up|Down)\\).*+");
  private static final Pattern RDMA_LINK =
      Pattern.compile(
          "(?<!\\S)([\\w.-]++)/([1-9]\\d?):? (subnet_prefix .{0,200}?)?state (\\w++) physical_state ");
  private static final Pattern NUMBER = Pattern.compile("\\d{1,6}(?:\\.\\d{1,3})?");

  /** What one tool says about one port. A null is a fact that it did not give. */
  record Port(
      String device,
      int number,
      @Nullable Boolean up,
      @Nullable LinkLayer linkLayer,
      @Nullable Integer speedGbps,
      @Nullable PciAddress pci) {}

  private NicLists() {}

  /** The ports' own states come first: where tools differ, they outrank a network interface's. */
  static List<Port> read(List<String> lines) {
    List<Port> ports = blocks(lines);
    ports.addAll(rdmaLinks(lines));
    requireOneNode(ports);
    ports.addAll(netdevs(lines));
    return ports;
  }

  private static void requireOneNode(List<Port> ports) {
    Map<String, Port> seen = new HashMap<>();
    for (Port port : ports) {
      Port first = seen.computeIfAbsent(port.device() + ":" + port.number(), unused -> port);
      if (!Objects.equals(first.up(), port.up())) {
        throw Dumps.invalid(
            "the list of RDMA devices shows '%s' both up and down. Give the output of one node, taken once",
            Dumps.excerpt(port.device()));
      }
    }
  }

  /** A device's own fields come before its first port. */
  private record Block(String device, int port, Map<String, String> fields) {}

  private static List<Port> blocks(List<String> lines) {
    List<Block> blocks = new ArrayList<>();
    Block current = null;
    int prefixWords = 0;
    for (String whole : lines) {
      Matcher device = DEVICE.matcher(whole);
      String line = Undecorated.without(prefixWords, whole);
      Matcher port = PORT.matcher(line);
      if (device.matches()) {
        prefixWords = Undecorated.words(device.group("prefix"));
        int number = Integer.parseInt(requireNonNullElse(device.group("port"), "0"));
        current = new Block(device.group("name"), number, new HashMap<>());
        blocks.add(current);
      } else if (current != null && port.matches()) {
        if (current.port() == 0) {
          blocks.remove(blocks.size() - 1);
        }
        String vendor = current.fields().getOrDefault("vendor_id", "");
        current =
            new Block(
                current.device(),
                Integer.parseInt(port.group(1)),
                new HashMap<>(Map.of("vendor_id", vendor)));
        blocks.add(current);
      } else if (current != null && line.contains(": ")) {
        String[] field = line.toLowerCase(Locale.ROOT).split(": ", 2);
        current.fields().putIfAbsent(field[0].replace(' ', '_'), field[1]);
      }
    }
    return blocks.stream().map(NicLists::port).collect(Collectors.toCollection(ArrayList::new));
  }

  private static Port port(Block block) {
    Map<String, String> fields = block.fields();
    String state = fields.get("state");
    if (state == null) {
      throw Dumps.invalid(
          "the list of RDMA devices gives no port state for '%s', so it is cut off. Give the tool's whole output",
          Dumps.excerpt(block.device()));
    }
    LinkLayer layer =
        switch (fields.getOrDefault("link_layer", "").split(" ", 2)[0]) {
          case "infiniband", "ib" -> LinkLayer.InfiniBand;
          case "ethernet" -> LinkLayer.Ethernet;
          default -> "0x1d0f".equals(fields.get("vendor_id")) ? LinkLayer.EFA : null;
        };
    boolean up = state.matches("(?:\\d: |port_)?active.*");
    double gbps =
        fields.containsKey("rate")
            ? number(fields.get("rate"))
            : number(fields.get("active_width")) * number(fields.get("active_speed"));
    // A port without a link reports a default rate, not its own.
    return new Port(
        block.device(), Math.max(1, block.port()), up, layer, up ? Dumps.speed(gbps) : null, null);
  }

  private static double number(@Nullable String text) {
    Matcher number = NUMBER.matcher(requireNonNullElse(text, ""));
    return number.lookingAt() ? Double.parseDouble(number.group()) : 0;
  }

  private static List<Port> rdmaLinks(List<String> lines) {
    return lines.stream()
        .flatMap(line -> RDMA_LINK.matcher(line).results())
        .map(
            link ->
                new Port(
                    link.group(1),
                    Integer.parseInt(link.group(2)),
                    link.group(4).startsWith("ACTIVE"),
                    link.group(3) == null ? LinkLayer.Ethernet : LinkLayer.InfiniBand,
                    null,
                    null))
        .toList();
  }

  private static List<Port> netdevs(List<String> lines) {
    List<Matcher> entries =
        lines.stream()
            .filter(line -> line.contains("==>"))
            .map(NETDEV::matcher)
            .filter(Matcher::matches)
            .toList();
    // Were only some layers known, the front-end eth0 would be the one known kind beside a fabric
    // named rdma0.
    boolean namesTell =
        entries.stream().allMatch(entry -> entry.group("netdev").matches("(ib|en|eth|bond).*"));
    List<Port> ports = new ArrayList<>();
    for (Matcher entry : entries) {
      boolean ipOverIb = entry.group("netdev").startsWith("ib");
      Boolean up = null;
      if (entry.group("state") != null) {
        up = entry.group("state").equals("ACTIVE");
      } else if (!ipOverIb || entry.group("link").equals("Up")) {
        // An IPoIB interface is Down until someone gives it an address, while its port carries
        // RDMA.
        up = entry.group("link").equals("Up");
      }
      LinkLayer layer = ipOverIb ? LinkLayer.InfiniBand : LinkLayer.Ethernet;
      PciAddress pci = PciAddress.parse(requireNonNullElse(entry.group("pci"), "")).orElse(null);
      ports.add(
          new Port(
              entry.group("name"),
              Integer.parseInt(entry.group("port")),
              up,
              namesTell ? layer : null,
              null,
              pci));
    }
    return ports;
  }

  /**
   * A device that the lists leave out cannot be opened where they were taken, so it counts as down.
   */
  static Machine merge(Machine machine, List<Port> ports) {
    if (ports.isEmpty()) {
      return machine;
    }
    Map<String, List<Port>> byDevice = ports.stream().collect(Collectors.groupingBy(Port::device));
    if (machine.nics().isEmpty()) {
      throw Dumps.invalid(
          "the dump shows no RDMA device, so the distances to '%s' are unknown. Give the output of lstopo --whole-io --of xml instead",
          Dumps.excerpt(ports.get(0).device()));
    }
    for (int gpu = 0; gpu < machine.gpus().size(); gpu++) {
      List<String> nearest = nearest(machine.gpus().get(gpu));
      if (!nearest.isEmpty() && nearest.stream().noneMatch(byDevice::containsKey)) {
        throw Dumps.invalid(
            "the list of RDMA devices has none of those nearest to GPU%d (%s), so it is cut off or from another node. Give the tool's whole output, from the node of the dump",
            gpu, String.join(", ", nearest));
      }
    }
    List<Nic> nics =
        machine.nics().stream()
            .map(nic -> merge(nic, byDevice.getOrDefault(nic.name(), List.of())))
            .toList();
    return new Machine(machine.gpus(), nics, machine.vendor(), machine.architecture());
  }

  private static List<String> nearest(Gpu gpu) {
    Map<String, Distance> links = ((Gpu.Links) gpu.wiring()).distances();
    Distance best = links.values().stream().min(Comparator.naturalOrder()).orElse(null);
    return links.keySet().stream().filter(name -> links.get(name) == best).toList();
  }

  /** A device is used through its first port that any tool shows as up. */
  private static Nic merge(Nic nic, List<Port> ports) {
    Optional<Port> up = ports.stream().filter(port -> Boolean.TRUE.equals(port.up())).findFirst();
    int number = up.map(Port::number).orElse(nic.port());
    List<Port> facts = ports.stream().filter(port -> port.number() == number).toList();
    return new Nic(
        nic.name(),
        number,
        // EFA and Slingshot devices pass for Ethernet in these tools.
        nic.linkLayer() == LinkLayer.EFA || nic.linkLayer() == LinkLayer.Slingshot
            ? nic.linkLayer()
            : first(facts, Port::linkLayer).orElse(nic.linkLayer()),
        first(facts, Port::speedGbps).orElse(nic.speedGbps()),
        first(facts, Port::pci).orElse(nic.pci()),
        nic.numa(),
        ports.isEmpty() || (up.isEmpty() && (nic.down() || first(ports, Port::up).isPresent())));
  }

  private static <T> Optional<T> first(List<Port> ports, Function<Port, @Nullable T> fact) {
    return ports.stream().flatMap(port -> Stream.ofNullable(fact.apply(port))).findFirst();
  }
}
