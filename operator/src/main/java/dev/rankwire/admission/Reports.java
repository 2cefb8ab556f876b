package dev.rankwire.admission;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Refusal;
import dev.rankwire.exec.Report;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.WrappedContainer;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.authentication.TokenReview;
import io.fabric8.kubernetes.api.model.authentication.TokenReviewSpec;
import io.fabric8.kubernetes.api.model.authentication.TokenReviewStatus;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.micrometer.core.instrument.Counter;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.eclipse.jetty.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/**
 * Stores a wrapper's report in its pod's annotations. The token alone says which pod that is, so a
 * pod can speak only for itself.
 */
final class Reports {
  static final String PATH = "/report";

  private static final String BEARER = "Bearer ";
  private static final String SERVICE_ACCOUNT = "system:serviceaccount:";

  /** Each write goes to etcd and wakes the reconciler. A wrapper needs one for each start. */
  private static final int WRITES_A_MINUTE = 30;

  private final KubernetesClient client;
  private final Admission.Host host;
  private final Quota writes = new Quota(WRITES_A_MINUTE);
  private final AtomicLong minute = new AtomicLong();
  private final Counter accepted;
  private final Counter rejected;

  Reports(KubernetesClient client, Admission.Host host) {
    this.client = client;
    this.host = host;
    accepted = counter("accepted");
    rejected = counter("rejected");
  }

  private Counter counter(String result) {
    return Counter.builder("rankwire.reports")
        .description("Reports from wrappers")
        .tag("result", result)
        .register(host.metrics());
  }

  /** Throws {@link HttpFailure}, having changed nothing, unless all is in order. */
  void receive(@Nullable String authorization, byte[] body) {
    try {
      if (authorization == null || !authorization.startsWith(BEARER)) {
        throw unauthorized();
      }
      Report report = parse(body);
      store(senderOf(authorization.substring(BEARER.length())), report);
      accepted.increment();
    } catch (HttpFailure failure) {
      rejected.increment();
      throw failure;
    }
  }

  private static Report parse(byte[] body) {
    try {
      return Report.parse(new String(body, UTF_8));
    } catch (Refusal refusal) {
      throw new HttpFailure(HttpStatus.BAD_REQUEST_400, refusal.finding().message());
    }
  }

  /** The namespace, name and UID of the pod that the token is bound to. */
  private ObjectMeta senderOf(String token) {
    TokenReview review = new TokenReview();
    review.setSpec(new TokenReviewSpec(List.of(Wrapping.TOKEN_AUDIENCE), token));
    TokenReviewStatus status = client.tokenReviews().create(review).getStatus();
    if (!Boolean.TRUE.equals(status.getAuthenticated())
        || !status.getAudiences().contains(Wrapping.TOKEN_AUDIENCE)
        || !status.getUser().getUsername().startsWith(SERVICE_ACCOUNT)) {
      throw unauthorized();
    }
    ObjectMeta sender = new ObjectMeta();
    sender.setNamespace(status.getUser().getUsername().split(":", -1)[2]);
    sender.setName(claim(status, "pod-name"));
    sender.setUid(claim(status, "pod-uid"));
    return sender;
  }

  private static String claim(TokenReviewStatus status, String name) {
    return status
        .getUser()
        .getExtra()
        .getOrDefault("authentication.kubernetes.io/" + name, List.of())
        .stream()
        .findFirst()
        .orElseThrow(Reports::unauthorized);
  }

  private void store(ObjectMeta sender, Report report) {
    Pod pod =
        read(sender)
            .filter(found -> isWrapped(found, report.container()))
            .orElseThrow(
                () ->
                    new HttpFailure(
                        HttpStatus.FORBIDDEN_403,
                        "the token's pod has no wrapped container "
                            + report.container()
                            + " that this operator serves"));
    String key = Names.REPORT_PREFIX + report.container();
    String text = report.toJson();
    if (text.equals(pod.getMetadata().getAnnotations().get(key))) {
      return;
    }
    long now = Instant.now().getEpochSecond() / 60;
    if (minute.getAndSet(now) != now) {
      writes.reset();
    }
    if (!writes.take(sender.getUid(), 1)) {
      throw new HttpFailure(
          HttpStatus.TOO_MANY_REQUESTS_429,
          "a pod may change its reports " + WRITES_A_MINUTE + " times a minute");
    }
    // A UID cannot change, so the patch fails on a later pod of the same name.
    ObjectNode patch = Json.object();
    patch.putObject("metadata").put("uid", sender.getUid()).putObject("annotations").put(key, text);
    client.resource(pod).patch(PatchContext.of(PatchType.JSON_MERGE), Json.write(patch));
  }

  private Optional<Pod> read(ObjectMeta sender) {
    return Optional.of(sender.getNamespace())
        .filter(host::serves)
        .map(namespace -> client.pods().inNamespace(namespace).withName(sender.getName()).get())
        .filter(pod -> pod.getMetadata().getUid().equals(sender.getUid()));
  }

  /** By its variable, since another webhook may have put its own program before the wrapper. */
  private static boolean isWrapped(Pod pod, String name) {
    return pod.getSpec().getContainers().stream()
        .filter(container -> container.getName().equals(name))
        .flatMap(container -> container.getEnv().stream())
        .anyMatch(variable -> variable.getName().equals(WrappedContainer.VARIABLE));
  }

  private static HttpFailure unauthorized() {
    return new HttpFailure(
        HttpStatus.UNAUTHORIZED_401,
        "a report needs its pod's token for the audience " + Wrapping.TOKEN_AUDIENCE);
  }
}
