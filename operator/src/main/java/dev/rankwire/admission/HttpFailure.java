package dev.rankwire.admission;

/** Ends a request with this status, and the message as its body. */
final class HttpFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final int status;

  HttpFailure(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }
}
