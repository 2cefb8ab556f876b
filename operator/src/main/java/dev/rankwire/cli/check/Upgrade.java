package dev.rankwire.cli.check;

import dev.rankwire.Finding;
import dev.rankwire.Reason;
import dev.rankwire.inject.WrapperSource;
import dev.rankwire.launch.EngineContainer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Says whether an engine that 0.1.0 injected per pod can move to the wrapper. */
final class Upgrade {
  private static final String SUBJECT = "Rankwire 0.1.0 injected this per pod. ";

  private Upgrade() {}

  static Verdict addTo(Verdict verdict, EngineContainer engine, WrapperSource wrapper) {
    List<Finding> faults = new ArrayList<>();
    if (engine.command().isEmpty()) {
      faults.add(
          new Finding(
              Reason.NoCommand,
              SUBJECT
                  + "Its new pods cannot move to the wrapper, since container "
                  + engine.name()
                  + " has no command; before you upgrade, write its image's entrypoint as command"));
    }
    if (wrapper instanceof WrapperSource.None) {
      faults.add(
          new Finding(
              Reason.AdmissionUnavailable,
              SUBJECT
                  + "With admission off, its new pods cannot move to the wrapper; upgrade with admission on, or apply the output of rankwire render --image"));
    }
    if (!faults.isEmpty()) {
      Set<Reason> said = faults.stream().map(Finding::reason).collect(Collectors.toSet());
      return verdict
          .withFindings(without(verdict.faults(), said), without(verdict.warnings(), said))
          .plus(faults, List.of());
    }
    return verdict.plus(
        List.of(),
        List.of(
            new Finding(
                Reason.UpgradePending,
                SUBJECT
                    + "Its new pods move to the wrapper, which needs admission on; with watchNamespaces, the chart turns it off unless you say otherwise")));
  }

  private static List<Finding> without(List<Finding> findings, Set<Reason> reasons) {
    return findings.stream().filter(finding -> !reasons.contains(finding.reason())).toList();
  }
}
