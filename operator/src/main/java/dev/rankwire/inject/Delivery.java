package dev.rankwire.inject;

/** How values reach the pods. */
public enum Delivery {
  /** One value is right for every pod, so it is written in the pod spec. */
  Template,
  /** The wrapper reads the node from inside the engine's container, each time that it starts. */
  PerPod
}
