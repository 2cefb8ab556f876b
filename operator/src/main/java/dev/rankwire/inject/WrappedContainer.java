package dev.rankwire.inject;

import org.jspecify.annotations.Nullable;

/**
 * What the wrapper cannot see for itself of its container's spec. It comes as JSON in a variable.
 *
 * @param gpuLimit the GPUs asked of a device plugin; null when they come another way
 * @param verifyOnly whether the variables are set already, so that it only checks the node
 * @param terminationMessagePath null when it is the default
 */
public record WrappedContainer(
    String name,
    @Nullable Integer gpuLimit,
    boolean verifyOnly,
    @Nullable String terminationMessagePath) {
  public static final String VARIABLE = "RANKWIRE_CONTAINER";

  /** The variable with the pod's address, which a host with several cannot tell by itself. */
  public static final String ADDRESS_VARIABLE = "RANKWIRE_ADDRESS";

  public static final String DEFAULT_TERMINATION_MESSAGE_PATH = "/dev/termination-log";
}
