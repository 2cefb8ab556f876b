package dev.rankwire.admission;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Finding;
import java.util.List;

/** An object as the webhook admits it, and what its creator is told. */
record Mutation(ObjectNode result, List<Finding> warnings) {
  static Mutation to(ObjectNode result) {
    return new Mutation(result, List.of());
  }
}
