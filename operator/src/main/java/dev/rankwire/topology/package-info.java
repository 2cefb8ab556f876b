/**
 * Resolves the hardware fields of a resource into node types, and compares them with real nodes.
 */
@NullMarked
package dev.rankwire.topology;

import org.jspecify.annotations.NullMarked;
