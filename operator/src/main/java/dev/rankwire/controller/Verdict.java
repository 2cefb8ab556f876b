package dev.rankwire.controller;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.kube.ClusterUnavailable;

/** A condition's status, with its reason and message. */
record Verdict(boolean holds, Finding why) {
  static Verdict yes(Reason reason, String message) {
    return new Verdict(true, new Finding(reason, message));
  }

  static Verdict failed(Throwable error) {
    return no(
        Reason.ReconcileFailed,
        ClusterUnavailable.rootCause(error) + "; the operator keeps trying");
  }

  static Verdict no(Reason reason, String message) {
    return new Verdict(false, new Finding(reason, message));
  }
}
