package dev.rankwire.controller;

import dev.rankwire.kube.Caches;
import dev.rankwire.kube.Cluster;

/** What the parts of the InferenceTopology reconciler share. */
record Services(
    Cluster cluster,
    Caches caches,
    Events events,
    Telemetry telemetry,
    Webhook webhook,
    Turns turns,
    Throttle throttle) {}
