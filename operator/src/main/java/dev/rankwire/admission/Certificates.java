package dev.rankwire.admission;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.manifest.Json;
import io.fabric8.kubernetes.api.model.Secret;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the {@link Authority} in the Secret, and this replica's serving certificate in step with
 * it. Any replica may write: the first wins, and the others get a conflict and read the result.
 */
final class Certificates {
  /** An administrator adds this entry to the Secret to have the key replaced now. */
  private static final String RENEW = "renew";

  private static final Logger LOG = LoggerFactory.getLogger(Certificates.class);

  private final NamedObject<Secret> secret;
  private final Consumer<SSLContext> server;
  private @Nullable InUse inUse;

  private record InUse(
      Authority authority,
      Map<String, String> files,
      String bundle,
      List<String> hosts,
      Instant reissue) {}

  Certificates(NamedObject<Secret> secret, Consumer<SSLContext> server) {
    this.secret = secret;
    this.server = server;
  }

  /** Returns what clients must trust, as PEM. It writes nothing while all is in order. */
  String sync(List<String> hosts, Instant now) throws GeneralSecurityException, IOException {
    Secret read = secret.get();
    Map<String, String> files = new HashMap<>();
    read.getData()
        .forEach(
            (name, data) ->
                files.put(name, new String(Base64.getDecoder().decode(data), US_ASCII)));
    InUse before = inUse;
    if (before != null
        && before.files.equals(files)
        && before.hosts.equals(hosts)
        && now.isBefore(before.reissue)) {
      return before.bundle;
    }
    Authority authority = Authority.fromFiles(files).orElse(null);
    if (authority == null) {
      // A forced upgrade empties the Secret. Putting the same key back interrupts nothing.
      authority = before == null ? Authority.create(now) : before.authority;
      store(read, authority);
      LOG.info("stored the webhook's certificate authority in {}", secret);
    } else if (authority.isDue(now) || files.containsKey(RENEW)) {
      authority = authority.renewed(now);
      store(read, authority);
      LOG.info("renewed the webhook's certificate authority in {}", secret);
    }
    server.accept(authority.issue(hosts, now));
    files.putAll(authority.toFiles());
    files.remove(RENEW);
    Instant reissue = now.plus(Authority.SERVING_LIFETIME.dividedBy(2));
    inUse = new InUse(authority, files, authority.bundle(), hosts, reissue);
    return inUse.bundle;
  }

  private void store(Secret read, Authority authority)
      throws GeneralSecurityException, IOException {
    ObjectNode fields = Json.object();
    ObjectNode data = fields.putObject("data").putNull(RENEW);
    authority.toFiles().forEach((name, text) -> data.put(name, text.getBytes(US_ASCII)));
    secret.patch(read, fields);
  }
}
