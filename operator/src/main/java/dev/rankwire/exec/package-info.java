/** The wrapper: plans inside the engine's own container, then replaces itself with the engine. */
@NullMarked
package dev.rankwire.exec;

import org.jspecify.annotations.NullMarked;
