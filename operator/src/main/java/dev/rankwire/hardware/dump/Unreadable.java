package dev.rankwire.hardware.dump;

import dev.rankwire.Refusal;
import java.util.List;
import java.util.regex.Pattern;

/** Says what a text is when no reader can use it, and what to give instead. */
final class Unreadable {
  private static final String ANY_DUMP =
      "Give the output of nvidia-smi topo -m, of lstopo --whole-io --of xml, or the file that NCCL_TOPO_DUMP_FILE writes";
  private static final String AMD_DUMP =
      "Give the output of lstopo --whole-io --of xml, or the file that RCCL writes to NCCL_TOPO_DUMP_FILE";

  private record Kind(String sign, String what, String instead) {}

  private static final List<Kind> KINDS =
      List.of(
          new Kind("\\A\\s*+\\z", "is empty", ANY_DUMP),
          new Kind("\\x00", "is binary or UTF-16, not UTF-8 text", "Save it as UTF-8"),
          otherVendor("npu-smi", "Huawei Ascend", "NPU0\\h++X|\\bHCCS\\b"),
          otherVendor("ppu-smi", "T-Head", "PPU0\\h++X"),
          otherVendor("mx-smi", "MetaX", "MetaXLink"),
          otherVendor("mthreads-gmi", "Moore Threads", "MTLink"),
          otherVendor("cnmon", "Cambricon", "MLU-?Link"),
          otherVendor("hl-smi", "Intel Gaudi", "HL-SMI"),
          otherVendor("xpu-smi", "Intel or Kunlun", "XPU0\\h++X|Xe ?Link"),
          new Kind(
              "ROCm System Management Interface|Weight between two GPUs",
              "is rocm-smi output, which shows no NICs",
              AMD_DUMP),
          new Kind(
              "(?:ACCESS|WEIGHT|HOPS|LINK[ _]TYPE|NUMA)[ _]TABLE|\\bX_NUMA\\b|\\bamd-smi\\b",
              "is amd-smi output, which has no RDMA device names",
              AMD_DUMP),
          new Kind(
              "\"(?:cpu|cuda|hip):\\d++\"",
              "is a Mooncake topology that is cut off or damaged",
              "Give the whole JSON file"),
          new Kind(
              "DEV\\h++PORT\\h++INDEX\\h++GID",
              "is show_gids output, which shows no GPUs (its index goes in fabric.gidIndex)",
              ANY_DUMP),
          new Kind(
              "\\p{XDigit}{2}\\.[0-7] [\\w ]{0,30}(?:controller|accelerators|bridge)|-\\[0000:\\p{XDigit}{2}\\]-",
              "is lspci output, which has no RDMA device names", ANY_DUMP),
          new Kind("<graphs[ >]", "is NCCL's graph file, not its topology", ANY_DUMP),
          new Kind(
              "<(?:system|topology|cpu|pci|object)[ >]|</(?:system|topology)>",
              "is topology XML that is cut off or damaged",
              "Give the whole file"),
          new Kind(
              "Chipset not supported",
              "is nvidia-smi topo -p2p output, which shows no NICs",
              ANY_DUMP),
          new Kind(
              "\\\\nGPU0",
              "is an nvidia-smi matrix inside a quoted string, with \\n for its line breaks",
              "Give the text itself, as jq -r prints it"),
          new Kind(
              "CPU Affinity|NIC Legend|(?:GPU|NIC)\\d++\\h++(?:NV\\d|PIX|PXB|PHB|NODE|SYS)",
              "is an nvidia-smi matrix whose GPU0 row is cut off or damaged",
              "Paste the whole output of nvidia-smi topo -m"),
          new Kind("NVIDIA-SMI \\d", "is nvidia-smi's status table, which shows no NICs", ANY_DUMP),
          new Kind(
              "pci\\.bus_id|\\A(?:index|name|uuid), ",
              "is nvidia-smi --query-gpu output with no comma-separated PCI addresses",
              "Give the output of nvidia-smi --query-gpu=index,pci.bus_id --format=csv"),
          new Kind(
              "Machine \\(\\d",
              "is lstopo's text form",
              "Give the output of lstopo --whole-io --of xml"),
          new Kind("NCCL INFO", "is NCCL's log, not its topology", ANY_DUMP),
          new Kind("Memory domain: ", "is ucx_info output, which shows no distances", ANY_DUMP),
          new Kind(
              "device\\h++node GUID", "is ibv_devices output, which has names alone", ANY_DUMP),
          new Kind("apiVersion:", "is a Kubernetes manifest, not a hardware dump", ANY_DUMP));

  private Unreadable() {}

  private static Kind otherVendor(String tool, String vendor, String sign) {
    return new Kind(
        "\\b" + tool + "\\b|" + sign,
        "is " + tool + " output, for " + vendor + " accelerators",
        "Rankwire plans for NVIDIA and AMD GPUs only");
  }

  static Refusal refusal(String name, String text) {
    for (Kind kind : KINDS) {
      if (Pattern.compile(kind.sign()).matcher(text).find()) {
        return Dumps.invalid("%s %s. %s", name, kind.what(), kind.instead());
      }
    }
    return Dumps.invalid("%s is in no format that Rankwire reads. %s", name, ANY_DUMP);
  }

  static Refusal companionAlone(boolean gpuList) {
    String what =
        gpuList
            ? "nvidia-smi --query-gpu output"
            : "a list of RDMA devices (ibstat, ibv_devinfo or ibdev2netdev)";
    return Dumps.invalid(
        "%s alone has no distances between GPUs and NICs. %s, together with it", what, ANY_DUMP);
  }
}
