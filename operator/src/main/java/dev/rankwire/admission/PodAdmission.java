package dev.rankwire.admission;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import dev.rankwire.kube.Cluster;
import dev.rankwire.kube.ClusterUnavailable;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Replies to the API server about one new pod. */
final class PodAdmission {
  private static final Logger LOG = LoggerFactory.getLogger(PodAdmission.class);

  private final Cluster cluster;
  private final Admission.Host host;
  private final Timer admitted;
  private final Timer skipped;

  PodAdmission(Cluster cluster, Admission.Host host) {
    this.cluster = cluster;
    this.host = host;
    admitted = timer("admitted");
    skipped = timer("skipped");
  }

  private Timer timer(String result) {
    return Timer.builder("rankwire.admission")
        .description("Time to admit one pod; skipped means that it could not be injected")
        .tag("result", result)
        .serviceLevelObjectives(
            IntStream.of(1, 5, 25, 100, 1000).mapToObj(Duration::ofMillis).toArray(Duration[]::new))
        .register(host.metrics());
  }

  /**
   * Throws if the API server cannot be read. The pod's creator then tries again, which is better
   * than an engine that starts with no NICs.
   */
  String reply(Review review, String operator) {
    if (!host.serves(review.namespace())) {
      return review.allow(Mutation.to(review.object()));
    }
    Timer.Sample sample = Timer.start();
    Finding cause;
    try {
      String reply =
          review.allow(
              new PodMutation(host.image(), operator)
                  .apply(
                      review.object(),
                      new AppliedSettings(
                          cluster, host.cache(), review.namespace(), review.object())));
      sample.stop(admitted);
      return reply;
    } catch (Refusal refusal) {
      cause = refusal.finding();
      LOG.warn(Review.oneLine("admitted " + nameOf(review) + " unchanged: " + cause));
    } catch (KubernetesClientException | ClusterUnavailable e) {
      throw e;
    } catch (RuntimeException e) {
      cause = new Finding(Reason.ReconcileFailed, "an internal error; see the operator's log");
      LOG.error("admitted {} unchanged", Review.oneLine(nameOf(review)), e);
    }
    sample.stop(skipped);
    return review.allow(new Mutation(review.object(), List.of(cause.about("pod not injected"))));
  }

  private static String nameOf(Review review) {
    JsonNode metadata = review.object().path("metadata");
    return "pod "
        + review.namespace()
        + "/"
        + metadata.path("name").asText(metadata.path("generateName").asText());
  }
}
