package dev.rankwire.admission;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.api.Api;
import dev.rankwire.manifest.Json;
import io.fabric8.zjsonpatch.DiffFlags;
import io.fabric8.zjsonpatch.JsonDiff;
import java.io.IOException;
import org.eclipse.jetty.http.HttpStatus;

/** The request in an AdmissionReview. Anyone who can reach the port can send one. */
record Review(String uid, String namespace, ObjectNode object) {
  /** The API server takes objects of up to 3 MiB. */
  static final int MAX_BYTES = 4 * 1024 * 1024;

  /** A large pod has some thousands. Millions would fit the bytes, but not the heap as a tree. */
  private static final int MAX_TOKENS = 100_000;

  private static final int MAX_DEPTH = 100;
  private static final int MAX_WARNING = 1024;
  private static final String API_VERSION = "admission.k8s.io/v1";
  private static final String KIND = "AdmissionReview";

  private static final ObjectReader READER =
      Json.mapper()
          .reader()
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .with(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxTokenCount(MAX_TOKENS)
                          .maxNestingDepth(MAX_DEPTH)
                          .build())
                  .build());

  /** Throws {@link HttpFailure} unless it asks to create an object of this kind. */
  static Review parse(byte[] body, String kind) {
    JsonNode review;
    try {
      review = READER.readTree(body);
    } catch (StreamConstraintsException e) {
      throw new HttpFailure(
          HttpStatus.PAYLOAD_TOO_LARGE_413,
          "the limits are " + MAX_TOKENS + " JSON tokens and " + MAX_DEPTH + " levels");
    } catch (IOException e) {
      throw new HttpFailure(HttpStatus.BAD_REQUEST_400, "the body is not JSON");
    }
    JsonNode request = review.path("request");
    String uid = request.path("uid").asText("");
    String namespace = request.path("namespace").asText("");
    if (!review.path("apiVersion").asText().equals(API_VERSION)
        || !review.path("kind").asText().equals(KIND)
        || uid.isEmpty()
        || !namespace.matches(Api.OBJECT_NAME)
        || !request.path("operation").asText().equals("CREATE")
        || !request.at("/kind/kind").asText().equals(kind)
        || !(request.path("object") instanceof ObjectNode object)
        || !object.at("/metadata").isObject()) {
      throw new HttpFailure(
          HttpStatus.BAD_REQUEST_400,
          "expected an %s %s that creates a %s, with request.uid, request.namespace and request.object"
              .formatted(API_VERSION, KIND, kind));
    }
    return new Review(uid, namespace, object);
  }

  /** The reply. No object is ever denied. */
  String allow(Mutation mutation) {
    ObjectNode review = Json.object().put("apiVersion", API_VERSION).put("kind", KIND);
    ObjectNode response = review.putObject("response").put("uid", uid).put("allowed", true);
    JsonNode patch =
        JsonDiff.asJson(object, mutation.result(), DiffFlags.dontNormalizeOpIntoMoveAndCopy());
    if (!patch.isEmpty()) {
      response.put("patchType", "JSONPatch").put("patch", Json.write(patch).getBytes(UTF_8));
    }
    mutation
        .warnings()
        .forEach(
            warning -> response.withArrayProperty("warnings").add(oneLine("Rankwire: " + warning)));
    return Json.write(review);
  }

  /** The API server drops a warning that has a control character. */
  static String oneLine(String text) {
    return text.substring(0, Math.min(text.length(), MAX_WARNING)).replaceAll("\\p{C}", " ");
  }
}
