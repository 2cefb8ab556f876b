/**
 * Reads a container's command: the engine, its sizes, its GPUs and its flags. No Kubernetes types.
 */
@NullMarked
package dev.rankwire.launch;

import org.jspecify.annotations.NullMarked;
