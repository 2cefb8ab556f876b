package dev.rankwire.api;

/** The names and bounds that the resource types share. */
public final class Api {
  public static final String GROUP = "rankwire.dev";
  public static final String VERSION = "v1alpha1";
  public static final String API_VERSION = GROUP + "/" + VERSION;

  public static final String OBJECT_NAME = "^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$";
  static final String CONTAINER_NAME = "^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$";
  static final String CONTAINERS =
      "The engine containers. By default those with GPUs that start an engine, else the only one with GPUs.";
  static final String LABEL_VALUE = "^[A-Za-z0-9_.-]{0,63}$";
  static final String NIC_GLOB = "^[A-Za-z0-9_.*?-]{1,63}$";
  static final String ARCHITECTURE = "^[a-z0-9_]{1,32}$";
  static final String PRESET = "^[a-z0-9][a-z0-9.-]{0,62}$";

  private Api() {}
}
