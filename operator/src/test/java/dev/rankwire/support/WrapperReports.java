package dev.rankwire.support;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.exec.Report;
import dev.rankwire.exec.ReportedHost;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.inject.Names;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a wrapper in the container "engine" would report, for tests with no kubelet. */
public final class WrapperReports {
  public static final String ANNOTATION = Names.REPORT_PREFIX + "engine";
  public static final Finding CAUSE = new Finding(Reason.NoNics, "every port is down");

  private WrapperReports() {}

  /** From a pod that has the first of a node's two GPUs, each beside its own NIC. */
  public static Report started(JsonNode pod, int mtu) {
    List<ReportedHost.HostNic> nics =
        Stream.of(0, 1)
            .map(
                index ->
                    new ReportedHost.HostNic(
                        "mlx5_" + index, 1, LinkLayer.InfiniBand, 400, null, index, false, true))
            .toList();
    return new Report(
        "engine",
        digest(pod),
        Report.Outcome.Started,
        null,
        List.of(),
        List.of(),
        0,
        List.of(new Report.Rank(0, 0, 0, 0, 0, List.of("mlx5_0"), Distance.PIX)),
        Map.of(),
        List.of(new Report.UsedNic("mlx5_0", LinkLayer.InfiniBand, mtu, 0)),
        new ReportedHost(
            Vendor.NVIDIA,
            null,
            List.of(
                new ReportedHost.HostGpu(null, 0, "04"), new ReportedHost.HostGpu(null, 1, "40")),
            nics,
            List.of(0),
            false,
            List.of()));
  }

  public static Report failed(JsonNode pod, Report.Outcome outcome) {
    return Report.failed("engine", digest(pod), outcome, CAUSE);
  }

  /** Stores it as the operator does when it arrives. */
  public static void store(Space space, JsonNode pod, Report report) {
    new Requests(space.cluster)
        .require(
            "PATCH",
            Requests.path(Pod.class, space.name, Json.name(pod.path("metadata"))),
            Requests.MERGE,
            Map.of("metadata", Map.of("annotations", Map.of(ANNOTATION, report.toJson()))));
  }

  private static String digest(JsonNode pod) {
    return Report.digestOf(pod.at("/metadata/annotations").path(Names.SETTINGS).asText());
  }
}
