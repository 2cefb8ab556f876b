/** Mooncake: where each engine takes its devices from, and the values and files that give them. */
@NullMarked
package dev.rankwire.library.mooncake;

import org.jspecify.annotations.NullMarked;
