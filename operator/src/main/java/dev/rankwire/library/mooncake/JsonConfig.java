package dev.rankwire.library.mooncake;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Edits a JSON config in place. */
final class JsonConfig {
  private JsonConfig() {}

  static String set(String contents, String field, String value) {
    try (JsonParser parser = new JsonFactory().createParser(contents.toCharArray())) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw notOneObject("it does not start with {");
      }
      int afterBrace = startOfToken(parser) + 1;
      StringBuilder filled = new StringBuilder();
      int copied = 0;
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        boolean wanted = parser.currentName().equals(field);
        parser.nextToken();
        int start = startOfToken(parser);
        parser.skipChildren().finishToken();
        if (wanted) {
          filled.append(contents, copied, start).append(value);
          copied = (int) parser.currentLocation().getCharOffset();
        }
      }
      if (parser.nextToken() != null) {
        throw notOneObject("there is more after its closing }");
      }
      return copied > 0
          ? filled + contents.substring(copied)
          : withFirstField(contents, afterBrace, ConfigFormat.JSON.line(field, value));
    } catch (JsonProcessingException e) {
      throw notOneObject(e.getOriginalMessage());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String withFirstField(String contents, int afterBrace, String line) {
    String body = contents.substring(afterBrace);
    String fields = body.stripLeading();
    return contents.substring(0, afterBrace)
        + body.substring(0, body.length() - fields.length())
        + line
        + (fields.startsWith("}") ? "" : ",")
        + body;
  }

  private static int startOfToken(JsonParser parser) {
    return (int) parser.currentTokenLocation().getCharOffset();
  }

  private static Refusal notOneObject(String why) {
    return new Refusal(Reason.InvalidInput, "it must be one JSON object: " + why);
  }
}
