package dev.rankwire.admission;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;
import org.bouncycastle.util.io.pem.PemWriter;

/**
 * The certificate authority that the replicas share through the Secret.
 *
 * <p>A renewal needs no order among the replicas, the API server and the pods. The old key signs
 * the new one, so a client that knows only the old root accepts a replica that has the new key. The
 * old root stays in the bundle, so a client that has the new bundle accepts a replica that lags.
 *
 * @param roots what clients trust: the current root, then the one before it
 * @param links each key's certificate from the key before it, newest first
 */
record Authority(PrivateKey key, List<X509Certificate> roots, List<X509Certificate> links) {
  /** Long, since a pod keeps the bundle that it was created with. */
  static final Duration LIFETIME = Duration.ofDays(3650);

  static final Duration SERVING_LIFETIME = Duration.ofDays(30);

  private static final Duration CLOCK_SKEW = Duration.ofDays(1);
  private static final int MAX_LINKS = 3;
  private static final String KEY = "ca.key";
  private static final String ROOTS = "ca.crt";
  private static final String LINKS = "chain.crt";
  private static final SecureRandom RANDOM = new SecureRandom();

  static Authority create(Instant now) throws GeneralSecurityException, IOException {
    KeyPair pair = newKeys();
    X500Principal name = new X500Principal("CN=rankwire-ca-" + serial().toString(36));
    X509Certificate root = signAuthority(name, pair.getPublic(), new Issuer(name, pair), now);
    return new Authority(pair.getPrivate(), List.of(root), List.of());
  }

  Authority renewed(Instant now) throws GeneralSecurityException, IOException {
    Authority next = create(now);
    X509Certificate link = signAuthority(next.name(), next.root().getPublicKey(), issuer(), now);
    return new Authority(
        next.key,
        List.of(next.root(), root()),
        Stream.concat(Stream.of(link), links.stream()).limit(MAX_LINKS).toList());
  }

  /** Whether less than a third of its life is left. */
  boolean isDue(Instant now) {
    return now.plus(LIFETIME.dividedBy(3)).isAfter(root().getNotAfter().toInstant());
  }

  /** A server's identity for these names and addresses. Its key never leaves the process. */
  SSLContext issue(List<String> hosts, Instant now) throws GeneralSecurityException, IOException {
    KeyPair pair = newKeys();
    GeneralName[] names =
        hosts.stream()
            .map(
                host ->
                    new GeneralName(
                        IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName,
                        host))
            .toArray(GeneralName[]::new);
    X509Certificate serving =
        sign(
            builder(
                    new X500Principal("CN=rankwire"),
                    pair.getPublic(),
                    issuer(),
                    now,
                    SERVING_LIFETIME)
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                .addExtension(
                    Extension.extendedKeyUsage,
                    false,
                    new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names)),
            issuer());
    char[] noPassword = {};
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    store.setKeyEntry(
        "serving",
        pair.getPrivate(),
        noPassword,
        Stream.concat(Stream.of(serving), links.stream()).toArray(X509Certificate[]::new));
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, noPassword);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), null, null);
    return context;
  }

  String bundle() throws GeneralSecurityException, IOException {
    return pem(roots);
  }

  /** The Secret's entries, as text. */
  Map<String, String> toFiles() throws GeneralSecurityException, IOException {
    return Map.of(KEY, pem("PRIVATE KEY", key.getEncoded()), ROOTS, bundle(), LINKS, pem(links));
  }

  /** Empty when they are missing or damaged, or the key is not the root's. */
  static Optional<Authority> fromFiles(Map<String, String> files) {
    try (PemReader reader = new PemReader(new StringReader(files.getOrDefault(KEY, "")))) {
      PemObject key = reader.readPemObject();
      List<X509Certificate> roots = certificates(files.getOrDefault(ROOTS, ""));
      if (key == null || roots.isEmpty()) {
        return Optional.empty();
      }
      Authority read =
          new Authority(
              KeyFactory.getInstance("EC")
                  .generatePrivate(new PKCS8EncodedKeySpec(key.getContent())),
              roots,
              certificates(files.getOrDefault(LINKS, "")));
      PublicKey rootKey = read.root().getPublicKey();
      signAuthority(read.name(), rootKey, read.issuer(), Instant.EPOCH).verify(rootKey);
      return Optional.of(read);
    } catch (GeneralSecurityException | IOException | IllegalStateException e) {
      return Optional.empty();
    }
  }

  private record Issuer(X500Principal name, KeyPair keys) {}

  private Issuer issuer() {
    return new Issuer(name(), new KeyPair(root().getPublicKey(), key));
  }

  private X509Certificate root() {
    return roots.get(0);
  }

  private X500Principal name() {
    return root().getSubjectX500Principal();
  }

  private static KeyPair newKeys() throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("secp256r1"), RANDOM);
    return generator.generateKeyPair();
  }

  private static BigInteger serial() {
    return new BigInteger(64, RANDOM).add(BigInteger.ONE);
  }

  private static X509v3CertificateBuilder builder(
      X500Principal subject, PublicKey key, Issuer issuer, Instant now, Duration lifetime) {
    return new JcaX509v3CertificateBuilder(
        issuer.name,
        serial(),
        Date.from(now.minus(CLOCK_SKEW)),
        Date.from(now.plus(lifetime)),
        subject,
        key);
  }

  private static X509Certificate signAuthority(
      X500Principal subject, PublicKey key, Issuer issuer, Instant now)
      throws GeneralSecurityException, IOException {
    return sign(
        builder(subject, key, issuer, now, LIFETIME)
            .addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
            .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign))
            .addExtension(
                Extension.subjectKeyIdentifier,
                false,
                new JcaX509ExtensionUtils().createSubjectKeyIdentifier(key)),
        issuer);
  }

  private static X509Certificate sign(X509v3CertificateBuilder certificate, Issuer issuer)
      throws GeneralSecurityException, IOException {
    certificate.addExtension(
        Extension.authorityKeyIdentifier,
        false,
        new JcaX509ExtensionUtils().createAuthorityKeyIdentifier(issuer.keys.getPublic()));
    try {
      return new JcaX509CertificateConverter()
          .getCertificate(
              certificate.build(
                  new JcaContentSignerBuilder("SHA256withECDSA").build(issuer.keys.getPrivate())));
    } catch (OperatorCreationException e) {
      throw new GeneralSecurityException(e);
    }
  }

  private static List<X509Certificate> certificates(String pem) throws GeneralSecurityException {
    return CertificateFactory.getInstance("X.509")
        .generateCertificates(new ByteArrayInputStream(pem.getBytes(US_ASCII)))
        .stream()
        .map(X509Certificate.class::cast)
        .toList();
  }

  private static String pem(List<X509Certificate> certificates)
      throws GeneralSecurityException, IOException {
    StringBuilder text = new StringBuilder();
    for (X509Certificate certificate : certificates) {
      text.append(pem("CERTIFICATE", certificate.getEncoded()));
    }
    return text.toString();
  }

  private static String pem(String type, byte[] content) throws IOException {
    StringWriter text = new StringWriter();
    try (PemWriter writer = new PemWriter(text)) {
      writer.writeObject(new PemObject(type, content));
    }
    return text.toString();
  }
}
