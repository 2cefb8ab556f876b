package dev.rankwire.target;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Decides between several resources that name one workload. */
public final class Claims {
  private Claims() {}

  /** {@code created} is a creation timestamp, which sorts as text; empty before it is applied. */
  public record Claimant(String name, String created) {}

  /**
   * The oldest wins. Timestamps have whole seconds, so a tie goes to the one that has already
   * injected, {@code injectedFor}, and else to the first name.
   */
  public static Optional<String> winner(List<Claimant> claimants, String injectedFor) {
    return claimants.stream()
        .min(
            Comparator.comparing(Claimant::created)
                .thenComparing(claimant -> !claimant.name().equals(injectedFor))
                .thenComparing(Claimant::name))
        .map(Claimant::name);
  }

  public static void requireWinner(
      String name, List<Claimant> claimants, String injectedFor, Target target) {
    String winner = winner(claimants, injectedFor).orElse(name);
    if (!winner.equals(name)) {
      throw new Refusal(
          Reason.TargetClaimed,
          "InferenceTopology " + winner + " already targets " + target + "; delete one of the two");
    }
  }
}
