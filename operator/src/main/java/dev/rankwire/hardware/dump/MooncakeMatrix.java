package dev.rankwire.hardware.dump;

import static dev.rankwire.hardware.dump.Dumps.invalid;

import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.Gpu;
import dev.rankwire.hardware.Machine;
import dev.rankwire.hardware.Vendor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads Mooncake's NIC priority matrix, the file of MC_CUSTOM_TOPO_JSON: for each GPU and each NUMA
 * node, the preferred NICs and then the others.
 *
 * <p>It ranks NICs and gives no distances. A GPU's preferred NICs count as PXB, the others of their
 * NUMA node as NODE, and the rest as SYS.
 */
final class MooncakeMatrix {
  private static final Pattern START = Pattern.compile("\\{\\s*+\"[a-z]++:\\d++\"\\s*+:\\s*+\\[");
  private static final Pattern KEY = Pattern.compile("(cpu|cuda|hip|rocm):(\\d{1,3})");

  private record Entry(Set<String> preferred, Set<String> others) {}

  private MooncakeMatrix() {}

  static List<Machine> read(String text) {
    List<Machine> machines = new ArrayList<>();
    Matcher start = START.matcher(text);
    while (start.find()) {
      if (machines.size() == Dumps.MAX_MATRICES) {
        throw Dumps.tooLarge("the dump", Dumps.MAX_MATRICES, "matrices");
      }
      machines.add(machine(parse(text.substring(start.start()))));
    }
    return machines;
  }

  /** Takes the commas and comments that Mooncake's parser does, and stops after the first value. */
  private static JsonNode parse(String text) {
    try {
      return JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_TRAILING_COMMA, JsonReadFeature.ALLOW_JAVA_COMMENTS)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .build()
          .readTree(text);
    } catch (IOException e) {
      throw invalid(
          "the Mooncake topology is not valid JSON, is cut off, or has a key twice. Give the whole file");
    }
  }

  private static Machine machine(JsonNode matrix) {
    TreeMap<Integer, Entry> gpus = new TreeMap<>();
    List<Set<String>> sockets = new ArrayList<>();
    Set<String> nics = new LinkedHashSet<>();
    Vendor vendor = null; // Older ROCm builds write cuda too.
    for (Map.Entry<String, JsonNode> field : matrix.properties()) {
      Matcher key = KEY.matcher(field.getKey());
      if (!key.matches()) {
        continue;
      }
      Entry entry = entry(field.getKey(), field.getValue());
      nics.addAll(entry.preferred());
      nics.addAll(entry.others());
      if (key.group(1).equals("cpu")) {
        sockets.add(entry.preferred());
      } else {
        gpus.put(Integer.valueOf(key.group(2)), entry);
        vendor = key.group(1).equals("cuda") ? vendor : Vendor.AMD;
      }
      Dumps.checkSize(gpus.size(), nics.size());
    }
    if (gpus.isEmpty()) {
      throw new Refusal(
          Reason.NoGpus,
          "the Mooncake topology has no cuda:N or hip:N entry. Take it from a Mooncake that is built for NVIDIA or AMD GPUs, or paste the output of nvidia-smi topo -m");
    }
    if (gpus.lastKey() >= gpus.size()) {
      throw invalid(
          "the Mooncake topology has only GPUs %s of its node. Give an entry for every GPU",
          gpus.keySet());
    }
    // Where each GPU prefers all of a socket's NICs, nothing shows that any is beside it.
    boolean flat = gpus.values().stream().allMatch(gpu -> sockets.contains(gpu.preferred()));
    return new Machine(
        gpus.values().stream().map(gpu -> wire(gpu, sockets, flat)).toList(),
        nics.stream().map(Dumps::nic).toList(),
        vendor,
        null);
  }

  private static Gpu wire(Entry gpu, List<Set<String>> sockets, boolean flat) {
    Map<String, Distance> links = new LinkedHashMap<>();
    gpu.preferred().forEach(nic -> links.put(nic, flat ? Distance.NODE : Distance.PXB));
    for (String nic : gpu.others()) {
      boolean sameSocket =
          !flat
              && sockets.stream()
                  .anyMatch(
                      own -> own.contains(nic) && !Collections.disjoint(own, gpu.preferred()));
      links.putIfAbsent(nic, sameSocket ? Distance.NODE : Distance.SYS);
    }
    return new Gpu(null, null, new Gpu.Links(links));
  }

  private static Entry entry(String key, JsonNode lists) {
    if (lists.size() != 2 || !lists.path(0).isArray() || !lists.path(1).isArray()) {
      throw invalid(
          "'%s' in the Mooncake topology is not two lists of NICs. Write it as [[preferred], [others]]",
          key);
    }
    return new Entry(names(lists.get(0)), names(lists.get(1)));
  }

  private static Set<String> names(JsonNode list) {
    Set<String> names = new LinkedHashSet<>();
    list.forEach(name -> names.add(name.isTextual() ? name.asText() : ""));
    return names;
  }
}
