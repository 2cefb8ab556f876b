package dev.rankwire.inject;

import org.jspecify.annotations.Nullable;

/**
 * What the wrapper cannot see for itself of its container's spec. It comes as JSON in a variable.
 *
 * @param gpuLimit the GPUs asked of a device plugin; null when they come another way
 * @param verifyOnly whether the variables are set already, so that it only checks the node
 */
public record WrappedContainer(String name, @Nullable Integer gpuLimit, boolean verifyOnly) {
  public static final String VARIABLE = "RANKWIRE_CONTAINER";
}
