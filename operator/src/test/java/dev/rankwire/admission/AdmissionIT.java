package dev.rankwire.admission;

import static dev.rankwire.admission.Samples.*;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.exec.Report;
import dev.rankwire.inject.Names;
import dev.rankwire.inject.Wrapping;
import dev.rankwire.manifest.Json;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.Requests;
import dev.rankwire.support.Shell;
import dev.rankwire.support.Space;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What new pods get from the webhook, and what their reports can change. */
class AdmissionIT {
  private static Installation rankwire;
  private Space space;

  @BeforeAll
  static void install() throws IOException {
    rankwire = new Installation();
    rankwire.start(1);
  }

  @AfterAll
  static void remove() throws IOException {
    rankwire.close();
  }

  @BeforeEach
  void createNamespace() {
    space = new Space(rankwire.cluster);
  }

  private void select(String name, String app, String spec) {
    space.apply(selector(name, app, spec));
    space.await(name, "Injected", Reason.Injected);
  }

  private JsonNode create(JsonNode pod) {
    JsonNode created = rankwire.create(space, pod);
    assertThat(created.path("kind").asText()).as("%s", created).isEqualTo("Pod");
    return created;
  }

  private static void assertWrapped(JsonNode pod) {
    assertThat(initContainers(pod)).containsExactly(Names.INSTALL_CONTAINER);
    assertThat(pod.at("/spec/initContainers/0/image").asText()).isEqualTo(IMAGE);
    assertThat(Json.strings(engine(pod).path("command"))).startsWith(Wrapping.PROGRAM, "python3");
  }

  @Test
  void aTargetsNewPodsGetTheLastAppliedSettingsWhateverBecomesOfTheResource() {
    ObjectNode set = Fixtures.statefulSet("a", 0, 2);
    set.withObject("/spec").set("template", template("a", 2));
    select("everything", "a", "fabric: {gidIndex: 9}");
    space.apply(set, Fixtures.resource("a", 2, "deletionPolicy: Retain, fabric: {gidIndex: 5}"));
    space.await("a", "Injected", Reason.Injected);
    space.patch("statefulset", "a", "spec: {replicas: 1}");
    JsonNode first = rankwire.awaitPod(space, "a-0", "");
    assertWrapped(first);
    String settings = annotation(first, Names.SETTINGS);
    assertThat(settings).contains("\"gidIndex\":5");
    assertThat(annotation(first, Names.SELECTED_BY)).isEmpty();

    space.patch("itopo", "a", "spec: {topology: {preset: null, nodeTopologies: [missing]}}");
    space.awaitRefusal("a", Reason.NodeTopologyNotFound);
    assertThat(annotation(rankwire.replacePod(space, "a"), Names.SETTINGS)).isEqualTo(settings);

    space.delete("itopo", "a");
    JsonNode last = rankwire.replacePod(space, "a");
    assertWrapped(last);
    assertThat(annotation(last, Names.SETTINGS)).isEqualTo(settings);
  }

  @Test
  void aPodOfATemplateFromTheFirstReleaseStartsOnTheWrapper() throws IOException {
    List<ObjectNode> stored = firstRelease();
    ObjectNode set = stored.get(3);
    set.withObject("/metadata").remove("namespace");
    withAccount(set.at("/spec/template"));
    ObjectNode resource = stored.get(1);
    String applied = Json.write(resource.path("spec"));
    // In Preview the reconciler leaves the workload as 0.1.0 wrote it, with no settings on it.
    resource.withObject("/spec").put("mode", "Preview").putObject("fabric").put("gidIndex", 7);
    space.apply(stored.get(0), resource);
    space.await("per-pod", "Ready", Reason.TargetNotFound);
    ObjectNode status = Json.object();
    status.putObject("status").put("appliedSpec", applied);
    rankwire.requests.require(
        "PATCH",
        "apis/rankwire.dev/v1alpha1/namespaces/"
            + space.name
            + "/inferencetopologies/per-pod/status",
        Requests.MERGE,
        status);
    select("other", "other", "");
    space.kubectl(Fixtures.stream(set), "create", "-f", "-").succeeded();

    JsonNode pod = rankwire.awaitPod(space, "per-pod-0", "");
    assertWrapped(pod);
    assertThat(annotation(pod, Names.SETTINGS)).contains("small").doesNotContain("gidIndex");
  }

  @Test
  void aSelectorCoversItsOwnNamespacesGpuPodsAsSoonAsItSaysSo() {
    select("a", "a", "");
    assertWrapped(create(pod("a", 2)));
    assertThat(Fixtures.env(engine(create(pod("a", 8)))))
        .containsEntry("RANKWIRE_NICS", Fixtures.DGX_NICS);

    Space other = new Space(rankwire.cluster);
    for (JsonNode untouched :
        List.of(
            rankwire.create(other, pod("a", 2)),
            create(pod("b", 2)),
            create(pod("a", 0)),
            create(labelled(pod("a", 2), "app.kubernetes.io/name", "rankwire")))) {
      assertThat(untouched.path("kind").asText()).isEqualTo("Pod");
      assertThat(untouched.at("/metadata/annotations")).isEmpty();
    }
  }

  @Test
  void theOlderSelectorWinsAndOneInPreviewCoversNothing() {
    space.apply(selector("a-preview", "a", "mode: Preview"));
    space.await("a-preview", "Ready", Reason.Preview);
    select("b-older", "a", "");
    space.apply(selector("c-newer", "a", ""));
    Eventually.holds(
        () -> assertThat(rankwire.get(Installation.CONFIGURATION).toString()).contains("c-newer"));
    assertThat(annotation(create(pod("a", 2)), Names.SELECTED_BY)).isEqualTo("b-older");

    space.delete("itopo", "b-older");
    Eventually.holds(
        () -> assertThat(annotation(create(pod("a", 2)), Names.SELECTED_BY)).isEqualTo("c-newer"));
    Eventually.holds(
        () ->
            assertThat(rankwire.get(Installation.CONFIGURATION).toString())
                .doesNotContain("b-older", "a-preview"));
  }

  @Test
  void aPodThatCannotBeInjectedIsAdmittedUnchangedWithAWarning() {
    select("a", "a", "");
    for (ObjectNode pod :
        List.of(pod("a", 16), labelled(pod("b", 2), Names.WRAP, Names.WRAP_REQUIRED))) {
      Shell created = space.kubectl(Fixtures.stream(pod), "create", "-f", "-", "-o", "json");
      assertThat(initContainers(Json.parse(created.succeeded()).orElseThrow())).isEmpty();
      assertThat(created.err()).containsPattern("Warning: Rankwire: \\w+: pod not injected");
    }
  }

  /** Appends a variable to the engine each time that it is called. */
  private HttpsListener otherWebhook(String name, String variable) throws Exception {
    InetSocketAddress address = Tls.freeAddress();
    HttpsListener listener =
        new HttpsListener(
            address,
            new Routes(
                review -> {
                  ObjectNode pod = review.object().deepCopy();
                  engine(pod).withArray("env").addObject().put("name", variable).put("value", name);
                  return review.allow(Mutation.to(pod));
                },
                (token, body) -> {}));
    Authority authority = Authority.create(Instant.now());
    listener.start();
    listener.use(authority.issue(List.of(Tls.HOST), Instant.now()));
    ObjectNode configuration =
        Fixtures.yaml(
            """
            apiVersion: admissionregistration.k8s.io/v1
            kind: MutatingWebhookConfiguration
            metadata: {name: %s}
            webhooks:
              - name: other.example.test
                admissionReviewVersions: [v1]
                sideEffects: None
                clientConfig: {url: "https://%s:%d/pods"}
                namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
                rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
            """
                .formatted(name, Tls.HOST, address.getPort(), space.name));
    configuration
        .withObject("/webhooks/0/clientConfig")
        .put("caBundle", authority.bundle().getBytes(US_ASCII));
    space.apply(configuration);
    Eventually.holds(
        () -> assertThat(Fixtures.env(engine(create(pod("none", 0))))).containsKey(variable));
    return listener;
  }

  /** With Mooncake in use, something is left to inject when others set NCCL's list. */
  private static ObjectNode withStore(ObjectNode pod) {
    engine(pod)
        .withArray("command")
        .add("--enable-hierarchical-cache")
        .add("--hicache-storage-backend=mooncake");
    return pod;
  }

  @Test
  void theVariablesOfWebhooksBeforeAndAfterItWinAndNothingIsAddedTwice() throws Exception {
    select("a", "a", "");
    ObjectNode wholeNode = withStore(pod("a", 8));
    assertThat(Fixtures.env(engine(create(wholeNode)))).containsKeys("NCCL_IB_HCA", "UCC_TLS");
    HttpsListener before = otherWebhook("before", "NCCL_IB_HCA");
    HttpsListener after = otherWebhook("zzz-after", "UCC_TLS");
    try {
      JsonNode literal = engine(create(wholeNode));
      assertThat(literal.path("env")).extracting(Json::name).doesNotHaveDuplicates();
      assertThat(Fixtures.env(literal))
          .containsEntry("NCCL_IB_HCA", "before")
          .containsEntry("UCC_TLS", "zzz-after")
          .containsEntry("RANKWIRE_NICS", Fixtures.DGX_NICS);
      JsonNode wrapped = create(withStore(pod("a", 2)));
      assertWrapped(wrapped);
      assertThat(engine(wrapped).path("env")).extracting(Json::name).doesNotHaveDuplicates();
    } finally {
      before.stop();
      after.stop();
    }
  }

  private JsonNode createWithAccount(String app) {
    Eventually.holds(() -> space.kubectl("", "get", "serviceaccount", "default").succeeded());
    return create(pod(app, 2));
  }

  private String token(String audience, JsonNode pod) {
    ObjectNode request = Fixtures.yaml("spec: {audiences: [%s]}".formatted(audience));
    if (pod != null) {
      request
          .withObject("/spec/boundObjectRef")
          .put("apiVersion", "v1")
          .put("kind", "Pod")
          .put("name", Json.name(pod.path("metadata")));
    }
    return rankwire
        .requests
        .require(
            "POST",
            "api/v1/namespaces/" + space.name + "/serviceaccounts/default/token",
            Requests.JSON,
            request)
        .at("/status/token")
        .asText();
  }

  private static String report(String container, String message) {
    return Report.failed(
            container,
            Report.digestOf(""),
            Report.Outcome.Refused,
            new Finding(Reason.NoNics, message))
        .toJson();
  }

  /** To where the pod's annotation says, trusting only what it says. */
  private static int send(JsonNode pod, String token, String body) throws Exception {
    JsonNode operator = Json.parse(annotation(pod, Names.OPERATOR)).orElseThrow();
    return Tls.post(operator.path("ca").asText(), operator.path("url").asText(), token, body)
        .statusCode();
  }

  private List<String> storedReports() {
    return rankwire.pods(space).stream()
        .flatMap(
            pod ->
                pod.at("/metadata/annotations")
                    .propertyStream()
                    .filter(entry -> entry.getKey().startsWith(Names.REPORT_PREFIX))
                    .map(
                        entry -> Json.name(pod.path("metadata")) + " " + entry.getValue().asText()))
        .toList();
  }

  private long podWrites() {
    return space.operatorWrites().stream().filter(write -> write.startsWith("patch pods")).count();
  }

  @Test
  void aReportIsStoredOnItsOwnPodOnceAndOnlyAtALimitedRate() throws Exception {
    select("a", "a", "");
    JsonNode pod = createWithAccount("a");
    createWithAccount("a");
    String token = token(Wrapping.TOKEN_AUDIENCE, pod);
    String report = report("engine", "no NIC");
    assertThat(send(pod, token, "  " + report + "\n")).isEqualTo(204);
    assertThat(send(pod, token, report)).isEqualTo(204);
    assertThat(storedReports()).containsExactly(Json.name(pod.path("metadata")) + " " + report);
    assertThat(Eventually.steady(this::podWrites)).isEqualTo(1);

    AtomicInteger sent = new AtomicInteger();
    Eventually.holds(
        () ->
            assertThat(send(pod, token, report("engine", "try " + sent.incrementAndGet())))
                .isEqualTo(429));
  }

  @Test
  void aForgedOrMalformedReportChangesNothing() throws Exception {
    select("a", "a", "");
    JsonNode pod = createWithAccount("a");
    String good = report("engine", "no NIC");
    String token = token(Wrapping.TOKEN_AUDIENCE, pod);
    assertThat(send(pod, "", good)).isEqualTo(401);
    assertThat(send(pod, "made-up", good)).isEqualTo(401);
    assertThat(send(pod, token("https://kubernetes.default.svc", pod), good)).isEqualTo(401);
    assertThat(send(pod, token(Wrapping.TOKEN_AUDIENCE, null), good)).isEqualTo(401);
    assertThat(send(pod, token(Wrapping.TOKEN_AUDIENCE, createWithAccount("b")), good))
        .isEqualTo(403);
    assertThat(send(pod, token, report("exporter", "no NIC"))).isEqualTo(403);
    assertThat(send(pod, token, "{\"container\":\"engine\"}")).isEqualTo(400);
    assertThat(send(pod, token, good + " ".repeat(Report.MAX_BYTES))).isEqualTo(413);

    // The API server remembers a good token for some seconds, so it may outlive its pod.
    String name = Json.name(pod.path("metadata"));
    space.delete("pod", name);
    ObjectNode successor = pod("a", 2);
    successor.withObject("/metadata").put("name", name);
    assertWrapped(create(successor));
    assertThat(send(pod, token, good)).isIn(401, 403);
    assertThat(storedReports()).isEmpty();
  }
}
