package dev.rankwire.bench;

import dev.rankwire.api.Api;

/** The kinds of object that the benchmarks read and write, and their paths in the API. */
enum Kind {
  POD("api/v1", "pods"),
  EVENT("api/v1", "events"),
  STATEFUL_SET("apis/apps/v1", "statefulsets"),
  DEPLOYMENT("apis/apps/v1", "deployments"),
  INFERENCE_TOPOLOGY("apis/" + Api.API_VERSION, "inferencetopologies"),
  NODE_TOPOLOGY("apis/" + Api.API_VERSION, "nodetopologies");

  private final String api;
  private final String plural;

  Kind(String api, String plural) {
    this.api = api;
    this.plural = plural;
  }

  /** A null namespace is the cluster's scope, and an empty name is the whole collection. */
  String path(String namespace, String name) {
    return api
        + (namespace == null ? "" : "/namespaces/" + namespace)
        + "/"
        + plural
        + (name.isEmpty() ? "" : "/" + name);
  }
}
