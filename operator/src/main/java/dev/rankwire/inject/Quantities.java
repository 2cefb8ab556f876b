package dev.rankwire.inject;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;

/** Amounts of a resource, such as {@code 500m} or {@code 2Gi}. */
public final class Quantities {
  private Quantities() {}

  /** The same number however it is spelt, since the API server respells amounts. */
  public static BigDecimal amount(JsonNode quantity) {
    try {
      return Quantity.getAmountInBytes(new Quantity(quantity.asText())).stripTrailingZeros();
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw new Refusal(
          Reason.InvalidInput, "the resource amount " + quantity + " is not a quantity");
    }
  }
}
