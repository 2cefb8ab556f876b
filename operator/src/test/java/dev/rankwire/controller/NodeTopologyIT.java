package dev.rankwire.controller;

import static dev.rankwire.support.Fixtures.engine;
import static dev.rankwire.support.Fixtures.env;
import static dev.rankwire.support.Fixtures.resource;
import static dev.rankwire.support.Fixtures.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rankwire.Reason;
import dev.rankwire.api.NodeTopology;
import dev.rankwire.support.Eventually;
import dev.rankwire.support.Fixtures;
import dev.rankwire.support.OperatorTestBase;
import dev.rankwire.support.Requests;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Hardware that is described once for many workloads. */
class NodeTopologyIT extends OperatorTestBase {

  private ObjectNode nodeTopology(String spec) {
    return Fixtures.yaml(
        "{apiVersion: rankwire.dev/v1alpha1, kind: NodeTopology, metadata: {name: %s}, spec: {%s}}"
            .formatted(space.name, spec));
  }

  private JsonNode status() {
    return space
        .cluster
        .get(Requests.path(NodeTopology.class, null, space.name))
        .orElseThrow()
        .path("status");
  }

  private String nicsOf(String set) {
    return env(engine(space.statefulSet(set))).get("RANKWIRE_NICS");
  }

  @Test
  void anEditReachesItsUsersAndADeletionLeavesThem() {
    String topology = "topology: {nodeTopologies: [" + space.name + "]}";
    space.apply(
        statefulSet("a", 0, 2),
        statefulSet("b", 0, 2),
        resource("a", 2, topology),
        resource("b", 2, topology));
    assertThat(space.awaitRefusal("a", Reason.NodeTopologyNotFound)).contains(space.name);

    space.apply(nodeTopology("gpus: [{nics: [ib0]}, {nics: [ib1]}]"));
    Eventually.holds(
        () -> assertThat(List.of(nicsOf("a") + "", nicsOf("b") + "")).containsOnly("ib0,ib1"));
    space.apply(nodeTopology("gpus: [{nics: [ib2]}, {nics: [ib3]}]"));
    Eventually.holds(() -> assertThat(List.of(nicsOf("a"), nicsOf("b"))).containsOnly("ib2,ib3"));
    Eventually.holds(() -> assertThat(status().at("/gpus/1/nics/0").asText()).isEqualTo("ib3"));

    space.delete("ntopo", space.name);
    space.awaitRefusal("a", Reason.NodeTopologyNotFound);
    assertThat(nicsOf("a")).isEqualTo("ib2,ib3");
  }

  @Test
  void anAmbiguousOneSaysSoAndAUserCanSettleIt() {
    space.apply(
        nodeTopology("gpus: [{links: {ib0: SYS, ib1: SYS}}]"),
        statefulSet("a", 0, 1),
        resource("a", 1, "topology: {nodeTopologies: [" + space.name + "]}"));
    Eventually.holds(
        () -> assertThat(status().at("/conditions/0/reason").asText()).isEqualTo("AmbiguousNics"));
    assertThat(space.awaitRefusal("a", Reason.AmbiguousNics))
        .contains("NodeTopology " + space.name, "ib0", "includeNics");
    space.patch("itopo", "a", "spec: {topology: {includeNics: [ib1]}}");
    space.awaitReady("a");
    assertThat(nicsOf("a")).isEqualTo("ib1");
  }
}
